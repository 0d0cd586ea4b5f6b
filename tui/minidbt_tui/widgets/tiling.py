"""Where the four panes go on a screen of a given size."""

from __future__ import annotations

from textual.geometry import Region

from minidbt_tui.messages import PaneId

_LEAST_TREE_PERCENT = 14
_MOST_TREE_PERCENT = 60
_NARROW = 110  # columns; below this the DAG, and the results when they have the focus, take the whole width
_SHORT = 38  # rows; below this the pane that has the focus grows
_LEAST_HEIGHT = 5


def clamp_tree_percent(percent: int) -> int:
    return max(_LEAST_TREE_PERCENT, min(percent, _MOST_TREE_PERCENT))


def tile(width: int, height: int, active: PaneId, tree_percent: int, wanted: int = 0) -> list[Region]:
    """The region of each pane, in the order of `PaneId`.

    A pane that has no room gets an empty region. The results grow towards a `wanted` height.
    """
    percent = clamp_tree_percent(tree_percent)
    extra = max(0, min((160 - width) // 6, 8))  # on a narrow screen, a percentage alone cuts names short
    left = min(width * percent // 100 + extra, width * 2 // 3)
    dag, code, results = _heights(height, active, wanted)
    if width >= _NARROW:
        tree = Region(0, 0, left, height)
        dag_left = left
    else:
        if not dag:  # the results have left only a few lines of SQL, which get the whole width
            left = 0
        tree_height = code if active == PaneId.RESULTS else code + results
        tree = Region(0, dag, left, tree_height)
        dag_left = 0
    results_left = left if tree.bottom == height else 0
    return [
        tree,
        Region(dag_left, 0, width - dag_left, dag),
        Region(left, dag, width - left, code),
        Region(results_left, dag + code, width - results_left, results),
    ]


def _heights(height: int, active: PaneId, wanted: int) -> tuple[int, int, int]:
    """The heights of the DAG, SQL and results panes, which add up to `height`."""
    shares = {PaneId.DAG: 5, PaneId.CODE: 7, PaneId.RESULTS: 8}
    if height < _SHORT and active in shares:
        shares[active] += 8
    total = sum(shares.values())
    least = min(_LEAST_HEIGHT, height // 3)
    dag = max(round(height * shares[PaneId.DAG] / total), least)
    code = max(round(height * shares[PaneId.CODE] / total), least)
    results = max(height - dag - code, least)
    if wanted > results:
        most = height - least if height < _SHORT else height * 3 // 5
        results = max(results, min(wanted, most))
        rest = height - results
        dag = max(min(dag, rest * 2 // 5), least) if rest >= 2 * least else 0
    return dag, height - dag - results, results
