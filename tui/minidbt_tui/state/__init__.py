"""What the features change and the widgets draw."""
