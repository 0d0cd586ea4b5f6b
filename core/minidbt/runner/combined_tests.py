"""One scan of a relation that shows several of its tests to pass.

It only ever proves a pass. If it finds a row, or fails, each test runs by itself and has its own result.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minidbt.resources.nodes import Node

_COLUMN = r'(?P<column>[^\W\d]\w*|"[^"\n]+")'
_UNIQUE = re.compile(
    rf"select {_COLUMN} as unique_field, count\(\*\) as n_records\nfrom (?P<model>[^\n]+)\n"
    r"where (?P=column) is not null\ngroup by (?P=column)\nhaving count\(\*\) > 1"
)
_NOT_NULL = re.compile(rf"select {_COLUMN}\nfrom (?P<model>[^\n]+)\nwhere (?P=column) is null")
_ACCEPTED = re.compile(
    rf"select \*\nfrom \(select {_COLUMN} as value_field, count\(\*\) as n_records from (?P<model>[^\n]+)"
    r" group by (?P=column)\) as all_values\n"
    r"where value_field not in (?P<values>\((?:'[^']*'|[\d., -])+\))"
)
_OWN_VERDICT = ("fail_calc", "warn_if", "error_if", "limit")


class Check(NamedTuple):
    source: str  # what follows `from`
    column: str
    fault: str | None  # true of a row that fails; None for a test of uniqueness


def may_be_screened(node: Node) -> bool:
    return (
        node.test is not None
        and node.test.name in ("unique", "not_null", "accepted_values")
        and not any(key in node.raw_config for key in _OWN_VERDICT)
    )


def check_of(sql: str) -> Check | None:
    """Read from the SQL, so that a project's own version of a test is never mistaken for ours."""
    if found := _UNIQUE.fullmatch(sql):
        return Check(found["model"], found["column"], None)
    if found := _NOT_NULL.fullmatch(sql):
        return Check(found["model"], found["column"], f"{found['column']} is null")
    if found := _ACCEPTED.fullmatch(sql):
        return Check(found["model"], found["column"], f"{found['column']} not in {found['values']}")
    return None


def screens(checks: Sequence[Check | None]) -> Iterator[tuple[str, list[int]]]:
    """Queries that give no row if the checks at those positions all pass."""
    by_source: dict[str, list[tuple[int, Check]]] = {}
    for index, check in enumerate(checks):
        if check:
            by_source.setdefault(check.source, []).append((index, check))
    for source, listed in by_source.items():
        covered = [index for index, check in listed if check.fault]
        faults = " or ".join(check.fault for _, check in listed if check.fault)
        unique = next(((index, check.column) for index, check in listed if not check.fault), None)
        if unique and covered:
            index, key = unique
            if faults == f"{key} is null":
                having = f"count(*) > 1 or {faults}"
            else:
                having = f"count({key}) > 1 or count(case when {faults} then 1 end) > 0"
            yield f"select 1 from {source}\ngroup by {key} having {having}", [index, *covered]
        elif len(covered) > 1:
            yield f"select 1 from {source}\nwhere {faults}", covered
