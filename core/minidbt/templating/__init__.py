"""Jinja set-up and macro look-up."""
