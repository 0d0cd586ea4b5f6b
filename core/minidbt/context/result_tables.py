"""Query results as agate tables, whose interface packages call directly. agate is slow to import."""

from __future__ import annotations

import datetime
import io
import json
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import agate

from minidbt.resources.rows import Rows


class _Integer(agate.DataType):  # type: ignore[misc]
    """Not a subclass of `Number`, as in dbt, since agate would turn its values into decimals."""

    def cast(self, d: Any) -> Any:
        if type(d) is not int and d is not None:
            raise agate.CastError(f"{d!r} is not a whole number.")
        return d

    def jsonify(self, d: Any) -> Any:
        return d


class _Printing(agate.Table):  # type: ignore[misc]
    """A table whose `print_` methods write to the run's events, and never to a file or the terminal."""

    _say: Callable[[str], None]

    def _fork(
        self, rows: Any, column_names: Any = None, column_types: Any = None, row_names: Any = None
    ) -> Any:
        forked = super()._fork(rows, column_names, column_types, row_names)
        forked.__class__ = _Printing
        forked._say = self._say
        return forked

    def _printed(self, write: Any, keyword: str, *args: Any, **kwargs: Any) -> str:
        output = io.StringIO()
        write(self, *args, **kwargs | {keyword: output})
        self._say(output.getvalue().rstrip("\n"))
        return ""

    def print_table(self, *args: Any, **kwargs: Any) -> str:
        return self._printed(agate.Table.print_table, "output", *args, **kwargs)

    def print_structure(self, **kwargs: Any) -> str:
        return self._printed(agate.Table.print_structure, "output", **kwargs)

    def print_html(self, *args: Any, **kwargs: Any) -> str:
        return self._printed(agate.Table.print_html, "output", *args, **kwargs)

    def print_csv(self, **kwargs: Any) -> str:
        return self._printed(agate.Table.to_csv, "path", **kwargs)

    def print_json(self, **kwargs: Any) -> str:
        return self._printed(agate.Table.to_json, "path", **kwargs)

    def __repr__(self) -> str:
        return f"<table: {len(self)} rows of {', '.join(self.column_names)}>"


def as_table(rows: Rows, say: Callable[[str], None]) -> Any:
    """The rows as an agate table. `say` gets the text that the table's `print_` methods write."""
    columns = [_typed([row[index] for row in rows.data]) for index in range(len(rows.columns))]
    names = agate.utils.deduplicate(_distinct(rows.columns), column_names=True)
    value_lists = [values for _, values in columns]
    data = [agate.Row(values, names) for values in zip(*value_lists, strict=True)]
    table = _Printing(data, names, [kind for kind, _ in columns], _is_fork=True)
    table._say = say
    return table


def _distinct(names: Sequence[str]) -> list[str]:
    """With repeated names numbered: `a`, `a_2`, `a_3`."""
    counts = [names[:index].count(name) for index, name in enumerate(names)]
    return [f"{name}_{count + 1}" if count else name for name, count in zip(names, counts, strict=True)]


def _typed(values: list[Any]) -> tuple[Any, list[Any]]:
    """A column's agate type, and its values converted to that."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {int}:
        return _Integer(), values
    if kinds <= {int, float, Decimal}:
        return agate.Number(), [None if value is None else Decimal(str(value)) for value in values]
    for kind, agate_type in (
        (bool, agate.Boolean),
        (datetime.date, agate.Date),
        (datetime.datetime, agate.DateTime),
    ):
        if kinds == {kind}:
            return agate_type(), values
    return agate.Text(null_values=()), [_text(value) for value in values]


def _text(value: Any) -> str | None:
    if isinstance(value, list | dict | tuple):
        return json.dumps(value, default=lambda item: float(item) if isinstance(item, Decimal) else str(item))
    return None if value is None else str(value)
