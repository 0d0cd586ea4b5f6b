"""What a template gets in place of the answer to a query, when there is no warehouse to ask."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, Self

from minidbt.resources.rows import Rows

UNKNOWN_TEXT = "__unknown__"


def _as_one(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda self, other: compare(1, other) if isinstance(other, int | float) else False


class Unknown(str):
    """Stands for a table, a row or a value, whichever the template takes it for.

    It prints as `__unknown__`, has one item and counts as 1. So a loop over it shows its body once.
    """

    __slots__ = ()

    def __getattr__(self, name: str) -> Self:
        if name.startswith(("_", "jinja_")):  # Python and Jinja ask for these to learn what an object is
            raise AttributeError(name)
        return self

    def _itself(self, *args: Any, **kwargs: Any) -> Self:
        return self

    __call__ = __getitem__ = __neg__ = __abs__ = __round__ = _itself
    __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = _itself
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = _itself
    __lt__, __le__, __gt__, __ge__ = map(_as_one, (operator.lt, operator.le, operator.gt, operator.ge))

    def __add__(self, other: Any) -> Any:
        if isinstance(other, list):
            return [self, *other]
        return f"{self}{other}" if isinstance(other, str) else self

    def __radd__(self, other: Any) -> Any:
        if isinstance(other, list):
            return [*other, self]
        return f"{other}{self}" if isinstance(other, str) else self

    def __iter__(self) -> Iterator[Self]:
        return iter((self,))

    def __contains__(self, item: object) -> bool:
        return False

    def __len__(self) -> int:
        return 1

    def __index__(self) -> int:
        return 1

    def __int__(self) -> int:
        return 1

    def __float__(self) -> float:
        return 1.0

    def items(self) -> list[tuple[Self, Self]]:
        return [(self, self)]


UNKNOWN = Unknown(UNKNOWN_TEXT)
UNANSWERED = Rows((UNKNOWN,), (), [(UNKNOWN,)])
