"""Selection and scheduling."""
