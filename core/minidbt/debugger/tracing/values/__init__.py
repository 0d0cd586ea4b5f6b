"""Follows a null or an unwanted value."""
