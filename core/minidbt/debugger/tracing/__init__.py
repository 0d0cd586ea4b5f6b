"""Follows the rows that fail a test upstream, one block of SQL at a time."""
