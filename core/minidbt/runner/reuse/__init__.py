"""Skips a node when executing it would give what is already there. `rules.py` says when that is."""
