"""What the keys do. Each control asks the session, changes the state, and has the panes redrawn."""
