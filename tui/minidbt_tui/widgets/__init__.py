"""One widget for each part of the screen. They draw the state, and start no work."""
