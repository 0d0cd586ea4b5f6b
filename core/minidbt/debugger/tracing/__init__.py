"""Follows a test's offending rows upstream, to the first place where they are wrong.

`start/` reads the rows from the test, as a `Fault`. `walk.py` hands the fault to the tracer for the SQL that
it is in: `duplicates/` or `values/` for a SELECT, `unions.py` for a union, `tables/` for a table. A tracer
gives back the same fault one step further up, or a `Finding` with its cause. `lost_keys.py` searches for rows
that should be there and are not, and `misread_inputs.py` has the last word when a trace ends in an input.
"""
