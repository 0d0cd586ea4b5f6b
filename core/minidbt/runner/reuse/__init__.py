"""Reuse: skips a node when executing it would give what is already there.

`rules.py` says when that is, and `decisions.py` applies the rules during a run. They compare the `record` of
earlier runs with the node's `fingerprints`, and with the `ledger` of what its inputs are now.
"""
