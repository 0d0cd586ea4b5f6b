"""What the keys do. Each control asks the session, changes the board, and has the panes redrawn."""
