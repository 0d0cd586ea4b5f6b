"""How each kind of node reaches the warehouse."""
