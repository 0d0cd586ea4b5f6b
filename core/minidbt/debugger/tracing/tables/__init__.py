"""Follows rows from a table into the SQL, the earlier runs or the file that made it."""
