"""Runs a command over the selected nodes.

From the outside in: `run.py` is the caller's handle; `execution.py` orders the hooks, the graph and its
pauses; `worker.py` is what each thread does; and `node_runner.py` takes one node to its result.
"""
