"""SQL as text: tokens, statements, comments and quoted names."""
