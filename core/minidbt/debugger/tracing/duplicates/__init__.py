"""Follows a repeated key."""
