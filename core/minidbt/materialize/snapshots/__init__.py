"""Snapshots: how a change is detected, the queries that record it, and the order of those steps."""
