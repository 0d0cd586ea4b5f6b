"""Where the four panes go on a screen of a given size."""

from __future__ import annotations

from textual.geometry import Region

TREE, DAG, CODE, RESULTS = range(4)
TREE_PERCENTS = range(14, 61)
_NARROW = 110  # columns; below this the DAG, and the results when they have the keys, take the whole width
_SHORT = 38  # rows; below this the pane that has the keys grows
_LEAST_HEIGHT = 5
_ONE_LINE = 3  # with its frame


def tile(width: int, height: int, active: int, tree_percent: int, wanted: int = 0) -> list[Region]:
    """The results grow towards a `wanted` height: first at the cost of the SQL, then of the DAG."""
    percent = max(TREE_PERCENTS[0], min(tree_percent, TREE_PERCENTS[-1]))
    left = min(width * percent // 100 + max(0, (130 - width) // 6), width * 2 // 3)
    shares = [share + 8 * (height < _SHORT and pane == active) for pane, share in enumerate((0, 5, 7, 8))]
    least = min(_LEAST_HEIGHT, height // 3)
    dag, code = (max(round(height * shares[pane] / sum(shares[DAG:])), least) for pane in (DAG, CODE))
    results = max(height - dag - code, least)
    if height < _SHORT and wanted > results:
        results = max(results, min(wanted, height - least - _ONE_LINE))
        dag = min(dag, height - results - least)
    code = height - dag - results
    dag_left = 0 if width < _NARROW else left
    results_left = 0 if width < _NARROW and active == RESULTS else left
    top, bottom = 0 if dag_left else dag, height if results_left else dag + code
    return [
        Region(0, top, left, bottom - top),
        Region(dag_left, 0, width - dag_left, dag),
        Region(left, dag, width - left, code),
        Region(results_left, dag + code, width - results_left, results),
    ]
