"""Why a test fails, and what each CTE of a model does.

`why.py` asks `tracing/` to follow a test's offending rows upstream. A trace ends with one of the values in
`causes.py`, which `explanations.py` puts into words.
"""
