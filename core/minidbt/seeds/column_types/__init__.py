"""The type of each column of a seed. `choose.py` decides it, with the help of the other files."""
