"""Actions and their keys. Features declare the actions; the help, the palette and the footer follow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from typing import Any

from msgspec import Struct

_LABELS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
}


class Group(Enum):
    """The sections of the help, in order."""

    BUILD = "Build"
    DEBUG = "Debug"
    LOOK = "Look"
    ROWS = "Rows"
    MOVE = "Move"
    PANES = "Panes"
    APP = "App"


class Action(Struct, frozen=True):
    name: str  # as in settings.toml
    keys: tuple[str, ...]  # by default
    title: str
    group: Group
    run: Callable[[Any], object]  # it is given the feature that declares the action
    repeats: bool = False  # its key is often held down, so it does not wait for the panes to follow the tree


class Keymap:
    """The default keys, overridden by the user's. A key that the user assigns loses its default action."""

    def __init__(self, actions: Iterable[Action], chosen: Mapping[str, Sequence[str]]) -> None:
        groups = list(Group)
        self.actions = sorted(actions, key=lambda action: groups.index(action.group))
        self._names = {key: name for name, keys in chosen.items() for key in keys}
        unchanged = [action for action in self.actions if action.name not in chosen]
        for action in unchanged:
            for key in action.keys:
                self._names.setdefault(key, action.name)
        self._keys: dict[str, list[str]] = {action.name: [] for action in self.actions}
        for key, name in self._names.items():
            self._keys[name].append(key)
        # Left with no key, though the user did not ask for that.
        self.displaced = [action for action in unchanged if action.keys and not self._keys[action.name]]

    def action(self, key: str) -> str | None:
        """The name of the action that this key starts, if any."""
        return self._names.get(key)

    def keys(self, action: str) -> list[str]:
        """The keys of an action. A name that no feature declares is a `KeyError`."""
        return self._keys[action]

    def labels(self, action: str) -> str:
        """All of an action's keys as people write them, separated by spaces."""
        return " ".join(map(_label, self.keys(action)))

    def label(self, action: str) -> str:
        """Its first key, as people write it; empty if it has none."""
        return self.labels(action).partition(" ")[0]


def _label(key: str) -> str:
    return key if len(key) == 1 else _LABELS.get(key, key.title())
