"""The engine's answers as sheets for the results pane: pure functions from values to lines."""
