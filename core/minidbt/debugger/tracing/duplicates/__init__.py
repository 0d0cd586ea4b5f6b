"""Follows a repeated key to the join, grouping or ranking that repeats it. `in_select.py` is the way in."""
