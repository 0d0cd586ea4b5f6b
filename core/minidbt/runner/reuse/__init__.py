"""Skipping a node on proof that executing it would give what is already there."""
