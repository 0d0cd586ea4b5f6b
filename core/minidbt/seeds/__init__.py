"""Reads a seed's CSV file.

`reader.py` is the way in. `layout.py` and `header.py` find the table in the file, and `column_types/`
decides each column's type.
"""
