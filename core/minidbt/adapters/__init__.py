"""The warehouses, each as its differences from a common base."""
