"""The commands, one file for each, which both front ends run.

A file holds its command's flags, help and handler, as `COMMAND`. `shared/index.py` lists the names.
`--help` imports every file, so the engine is reached only through the session that a handler is given.
"""
