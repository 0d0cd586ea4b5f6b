"""Screens that take their keys from the app, one at a time and in order."""

from __future__ import annotations

from textual import events
from textual.screen import Screen


class KeyedScreen(Screen[None], inherit_bindings=False):
    """Textual's bindings act only after a key has passed through the focused widget's queue. Keys that come
    in a burst would then reach the wrong place: the `r` of `/orders` would run a model."""

    ALLOW_SELECT = False

    async def press(self, key: str) -> bool:
        """Handle a key. Return False to pass it on to the focused widget."""
        raise NotImplementedError


def key_name(event: events.Key) -> str:
    """The key as settings.toml spells it: `?` and not `question_mark`, but `space`."""
    if event.character and event.is_printable and event.key != "space":
        return event.character
    return event.key
