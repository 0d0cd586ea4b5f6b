"""Screens that take their keys from the app, one at a time and in order."""

from __future__ import annotations

from textual import events
from textual.screen import Screen


class KeyedScreen(Screen[None], inherit_bindings=False):
    """Textual's bindings act only after a key has passed through the focused widget's queue. Keys that come
    in a burst would then reach the wrong place: the `r` of `/orders` would run a model."""

    ALLOW_SELECT = False

    async def press(self, key: str) -> bool:
        """False leaves the key to the focused widget."""
        raise NotImplementedError


def key_name(event: events.Key) -> str:
    return event.character if event.character and event.is_printable and event.key != "space" else event.key
