"""Every action, with its default keys. The help, the palette, the footer and docs/keys.md follow this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Action(NamedTuple):
    name: str
    keys: tuple[str, ...]
    title: str


GROUPS: Mapping[str, tuple[Action, ...]] = {
    "Build": (
        Action("run", ("r",), "Run this node, or this folder"),
        Action("test", ("t",), "Test it"),
        Action("build", ("b",), "Build up to it"),
        Action("build_shown", ("B",), "Build everything shown"),
        Action("retry", ("R",), "Retry what failed"),
        Action("cancel", ("x",), "Cancel the run or the query"),
        Action("plan", ("S",), "Mark what is stale"),
        Action("build_on_save", ("W",), "Build on save: on or off"),
    ),
    "Debug": (
        Action("next_failure", ("f",), "Next failure"),
        Action("previous_failure", ("F",), "Previous failure"),
        Action("why", ("w",), "Why: trace the failure upstream"),
        Action("step", ("s",), "Step one node, or pause"),
        Action("resume", ("c",), "Continue"),
        Action("breakpoint", ("space",), "Breakpoint: on or off"),
        Action("pause_on_failure", ("!",), "Pause on failure: on or off"),
        Action("ctes", ("i",), "Step into the CTEs"),
    ),
    "Look": (
        Action("preview", ("p",), "Preview rows"),
        Action("diff", ("d",), "Diff against the previous build"),
        Action("lineage", ("L",), "Column lineage"),
        Action("timeline", ("T",), "Timeline of the last run"),
        Action("query", ("Q",), "Scratch query, with ref()"),
        Action("edit", ("e",), "Open $EDITOR at the line"),
        Action("copy", ("y",), "Copy the name, SQL or cell"),
    ),
    "Rows": (
        Action("sort", ("o",), "Order by this column"),
        Action("profile", ("P",), "Profile this column"),
        Action("next_page", ("n",), "Fetch the next page"),
        Action("copy_rows", ("Y",), "Copy the fetched rows"),
        Action("export", ("E",), "Export as CSV, JSON or Parquet"),
    ),
    "Move": (
        Action("up", ("up", "k"), "Up"),
        Action("down", ("down", "j"), "Down"),
        Action("left", ("left", "h"), "Left: fold, or to a parent"),
        Action("right", ("right", "l"), "Right: unfold, or to a child"),
        Action("first", ("g", "home"), "To the top"),
        Action("last", ("G", "end"), "To the bottom"),
        Action("page_up", ("pageup",), "A page up"),
        Action("page_down", ("pagedown",), "A page down"),
        Action("open", ("enter",), "Open the folder, hop, CTE or cell"),
        Action("back", ("escape",), "Back: unzoom, or clear the filter"),
        Action("filter", ("/",), "Filter nodes; in the grid, search"),
    ),
    "Panes": (
        Action("models_pane", ("1",), "Models pane"),
        Action("dag_pane", ("2",), "DAG pane"),
        Action("sql_pane", ("3",), "SQL pane"),
        Action("results_pane", ("4",), "Results pane"),
        Action("next_pane", ("tab",), "Next pane"),
        Action("previous_pane", ("shift+tab",), "Previous pane"),
        Action("next_tab", ("]",), "Next tab"),
        Action("previous_tab", ("[",), "Previous tab"),
        Action("zoom", ("z",), "Zoom the pane"),
        Action("deeper", ("+",), "Show more of the DAG"),
        Action("shallower", ("-",), "Show less of the DAG"),
        Action("fit", ("=",), "Fit the DAG to its pane"),
        Action("widen", (">",), "Widen the tree"),
        Action("narrow", ("<",), "Narrow the tree"),
    ),
    "App": (
        Action("command", (":",), "Any minidbt command"),
        Action("palette", ("ctrl+p",), "Palette of all actions"),
        Action("target", ("ctrl+t",), "Switch target"),
        Action("theme", (), "Change theme"),
        Action("help", ("?",), "Help"),
        Action("interrupt", ("ctrl+c",), "Cancel, or quit when idle"),
        Action("quit", ("q",), "Quit"),
    ),
}
ACTIONS: Mapping[str, Action] = {action.name: action for group in GROUPS.values() for action in group}

_LABELS = {
    "up": "↑", "down": "↓", "left": "←", "right": "→", "escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn",
}  # fmt: skip


class Keymap:
    """The default keys, under the user's. A key that the user gives to one action leaves any other."""

    def __init__(self, chosen: Mapping[str, Sequence[str]]) -> None:
        self._actions = {key: name for name, keys in chosen.items() for key in keys}
        for action in ACTIONS.values():
            for key in () if action.name in chosen else action.keys:
                self._actions.setdefault(key, action.name)
        self.displaced = [  # left with no key, though the user did not ask for that
            each
            for each in ACTIONS.values()
            if each.keys and each.name not in chosen and not self.keys(each.name)
        ]

    def action(self, key: str) -> str | None:
        return self._actions.get(key)

    def keys(self, action: str) -> list[str]:
        return [key for key, name in self._actions.items() if name == action]

    def labels(self, action: str) -> str:
        return " ".join(map(_label, self.keys(action)))

    def label(self, action: str) -> str:
        """Its first key, as people write it; empty if it has none."""
        return self.labels(action).partition(" ")[0]


def _label(key: str) -> str:
    return key if len(key) == 1 else _LABELS.get(key, key.title())
