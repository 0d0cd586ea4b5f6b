"""What a project's SQL means: where its rows and columns come from, its keys, and column lineage.

`outline.py` cuts a query's text into parts. `resolver.py` turns those into the rowsets of `rowsets.py` and
`select.py`, in which each name is tied to what it stands for. `lineage.py` and the debugger walk the rowsets.
"""
