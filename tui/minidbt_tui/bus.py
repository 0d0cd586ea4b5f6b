"""Carries messages between the features, the widgets and the screen."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from minidbt_tui.messages import Message

M = TypeVar("M", bound=Message)


class Bus:
    """Delivers on the UI thread, at once, and in the order of subscribing.

    There is no queue: when `send` returns, every handler has run, and so has all that they sent. A key
    therefore has its whole effect before the next key is read. An exception in a handler reaches the sender.
    """

    def __init__(self) -> None:
        self._handlers: dict[type[Message], list[Callable[[Any], object]]] = {}

    def subscribe(self, kind: type[M], handler: Callable[[M], object]) -> None:
        self._handlers.setdefault(kind, []).append(handler)

    def send(self, message: Message) -> None:
        for handler in self._handlers.get(type(message), ()):
            handler(message)
