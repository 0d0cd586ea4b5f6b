"""Values that psycopg's own conversions would alter or refuse. Importing this imports the driver."""

from __future__ import annotations

from datetime import UTC, date, datetime
from functools import cache
from typing import Any

from psycopg import pq
from psycopg.adapt import Loader
from psycopg.types.string import TextLoader

# A month is not 30 days, a JSON number is no double, and JSON's null is not SQL's.
_SHOWN_AS_TEXT = ("interval", "json", "jsonb")
_ENDS_OF_TIME: dict[str, tuple[date, date]] = {
    "date": (date.min, date.max),
    "timestamp": (datetime.min, datetime.max),
    "timestamptz": (datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)),
}


def keep_values_whole(cursor: Any, as_text: bool) -> None:
    """`as_text` is for rows that people see. Templates get Python's nearest value, as they do in dbt."""
    adapters = cursor.adapters
    if as_text:
        for name in _SHOWN_AS_TEXT:
            adapters.register_loader(name, TextLoader)
    for name, ends in _ENDS_OF_TIME.items():
        usual = adapters.get_loader(adapters.types[name].oid, pq.Format.TEXT)
        infinities = ("-infinity", "infinity") if as_text else ends
        adapters.register_loader(name, _with_infinities(usual, infinities))


@cache
def _with_infinities(usual: Any, ends: tuple[object, object]) -> type:
    known = {b"-infinity": ends[0], b"infinity": ends[1]}

    class Endless(Loader):  # type: ignore[misc]
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._usual = usual(oid, context)

        def load(self, data: Any) -> Any:
            return known.get(bytes(data)) or self._usual.load(data)

    return Endless
