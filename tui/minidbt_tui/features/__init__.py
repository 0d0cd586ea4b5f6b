"""One folder for each feature. A feature imports no other, and no widget or screen."""

from __future__ import annotations

from importlib import import_module

from minidbt_tui.feature import Feature

# This order is that of the tabs, of the actions within a group of the help, and of a message's handlers.
FOLDERS = [
    "project",
    "cursor",
    "runs",
    "building",
    "cancel",
    "staleness",
    "failures",
    "status",
    "preview",
    "why",
    "stepping",
    "ctes",
    "diff",
    "lineage",
    "timeline",
    "query",
    "log",
    "code",
    "rows",
    "navigation",
    "filter",
    "layout",
    "command",
    "command_palette",
    "target_switch",
    "connection",
    "theme",
    "help",
    "quit",
]


def load_features() -> list[type[Feature]]:
    """Each folder's `__init__.py` gives its class as `FEATURE`."""
    return [import_module(f"{__name__}.{folder}").FEATURE for folder in FOLDERS]
