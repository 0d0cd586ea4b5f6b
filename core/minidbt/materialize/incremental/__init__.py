"""Incremental models: the first build, the strategies that add rows, and microbatches."""
