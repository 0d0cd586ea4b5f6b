"""Undefined names. Jinja prints one as nothing, which must not decide where or how a node is built."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from jinja2 import Undefined
from jinja2.utils import missing

from minidbt.errors import MinidbtError, TemplateError

_MARK = re.compile(r"⟦(\d+)⟧")


class _Watch(NamedTuple):
    printed: list[str]  # the names, in order
    marks: bool  # each prints as a mark with its position, and not as nothing


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


class Watched(Undefined):
    """Jinja's undefined value, which also tells `watching` when an unknown name is turned into text.

    A missing attribute or key is not told: printing one as nothing is how a part is made optional.
    """

    def __str__(self) -> str:
        watch = _watch.get()
        if watch is None or self._undefined_obj is not missing:
            return ""
        watch.printed.append(str(self._undefined_name))
        return f"⟦{len(watch.printed) - 1}⟧" if watch.marks else ""


class Absorbing(Watched):
    """An undefined value that allows any call or look-up, for parsing: the name may be known at run time."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def _itself(self, *args: Any, **kwargs: Any) -> Any:
        return self

    __call__ = __getitem__ = _itself


@contextmanager
def watching(marks: bool = False) -> Iterator[list[str]]:
    """Gives the undefined names that templates print meanwhile."""
    watch = _Watch([], marks)
    token = _watch.set(watch)
    try:
        yield watch.printed
    finally:
        _watch.reset(token)


def undefined_name_in(result: Any, render: Callable[[], Any]) -> str | None:
    """The first undefined name that `render` printed into its `result`, as in `'sales_' ~ regoin`.

    Printing one elsewhere, as in a log line or a comparison, is harmless. To tell which it was, this
    renders again with a mark in place of each, so call it only after `watching` has seen one.
    """
    with watching(marks=True) as printed, suppress(MinidbtError):
        marked = str(render())
        mark = _MARK.search(marked)
        # If anything else differs, a mark has only sent the template down another branch.
        if mark and _MARK.sub("", marked) == str(result):
            return printed[int(mark[1])]
    return None


def undefined_error(name: object) -> TemplateError:
    return TemplateError(f"'{name}' is undefined.", hint=f"If it is text, put it in quotes: '{name}'.")
