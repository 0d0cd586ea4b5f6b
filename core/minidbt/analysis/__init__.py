"""What a project's SQL means: its blocks, columns, keys and lineage."""
