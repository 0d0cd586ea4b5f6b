"""Runs: for each node compile, decide reuse, materialize and record."""
