"""From a node to SQL, with a map back to source lines."""
