"""Reading a seed's CSV file: its table, and the type of each column."""
