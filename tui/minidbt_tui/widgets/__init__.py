"""One widget for each part of the screen. They draw the board, and start no work."""
