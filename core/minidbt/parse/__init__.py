"""From files to a frozen manifest."""
