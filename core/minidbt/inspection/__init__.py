"""Read-only answers about nodes: previews, CTEs, diffs, lineage and traces."""
