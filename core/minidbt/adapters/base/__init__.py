"""What all warehouses share: the classes that an adapter extends."""
