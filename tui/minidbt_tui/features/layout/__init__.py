"""The keys that choose a pane or a tab, and share out the room. `widgets/` carries them out."""

from __future__ import annotations

from minidbt_tui.feature import Feature, sends
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import (
    ChangeDagDepth,
    CyclePanes,
    CycleTabs,
    PaneId,
    ResizeTree,
    RevealPane,
    ToggleZoom,
)


class LayoutFeature(Feature):
    actions = (
        Action("models_pane", ("1",), "Models pane", Group.PANES, sends(RevealPane(PaneId.TREE))),
        Action("dag_pane", ("2",), "DAG pane", Group.PANES, sends(RevealPane(PaneId.DAG))),
        Action("sql_pane", ("3",), "SQL pane", Group.PANES, sends(RevealPane(PaneId.CODE))),
        Action("results_pane", ("4",), "Results pane", Group.PANES, sends(RevealPane(PaneId.RESULTS))),
        Action("next_pane", ("tab",), "Next pane", Group.PANES, sends(CyclePanes(1))),
        Action("previous_pane", ("shift+tab",), "Previous pane", Group.PANES, sends(CyclePanes(-1))),
        Action("next_tab", ("]",), "Next tab", Group.PANES, sends(CycleTabs(1))),
        Action("previous_tab", ("[",), "Previous tab", Group.PANES, sends(CycleTabs(-1))),
        Action("zoom", ("z",), "Zoom the pane", Group.PANES, sends(ToggleZoom())),
        Action("deeper", ("+",), "Show more of the DAG", Group.PANES, sends(ChangeDagDepth(1))),
        Action("shallower", ("-",), "Show less of the DAG", Group.PANES, sends(ChangeDagDepth(-1))),
        Action("fit", ("=",), "Fit the DAG to its pane", Group.PANES, sends(ChangeDagDepth(None))),
        Action("widen", (">",), "Widen the tree", Group.PANES, sends(ResizeTree(4))),
        Action("narrow", ("<",), "Narrow the tree", Group.PANES, sends(ResizeTree(-4))),
    )


FEATURE = LayoutFeature
