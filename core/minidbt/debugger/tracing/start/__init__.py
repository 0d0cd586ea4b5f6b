"""Reads from a test which rows offend, for a trace to start from."""
