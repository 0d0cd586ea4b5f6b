"""Materializations: how each kind of node is built or tested in the warehouse.

`execution.py` is the entry point, and `lifecycle.py` has the steps that they all share. A function in a
module's `MACROS` is a built-in macro: it has dbt's name and arguments, and a project may override it.
Call it with `context.call("name")` wherever an override has to take effect.
"""
