"""Differences between two versions of a relation."""
