"""Judges whether a relation was meant to have one row for a key.

A join to a relation that repeats its key is either at fault itself, or the victim of a fault further up.
The data alone cannot say which, so this looks at what the project declares, then at its conventions.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product, takewhile

from sqlglot import exp

from minidbt.analysis.keys import as_key, declared_keys
from minidbt.analysis.rowsets import Block, Stored
from minidbt.analysis.select import Source
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import TRUE, count, exists
from minidbt.debugger.tracing.suspect_rows import Suspects, flag
from minidbt.errors import DatabaseError
from minidbt.resources.nodes import Node

_KEY_ENDINGS = ("_id", "_key", "_pk", "_sk", "_uuid")
_PERIODS = {"daily": "day", "date": "day", "weekly": "week", "monthly": "month", "yearly": "year"}


def is_declared_unique(finding: Finding) -> bool:
    return any(map(declares_key, same_key(finding)))


def declares_key(fault: Fault) -> bool:
    return any(key <= _lowered(fault.focus) for key in _keys_of(fault.block))


def was_meant_to_be_unique(finding: Finding, needs_sign: bool) -> bool:
    """Of the block where `finding.path` starts. With `needs_sign`, a lack of doubt is not enough."""
    if is_declared_unique(finding):
        return True
    path = same_key(finding)
    if any(map(has_other_key, path)) or _is_grain_intended(finding, path):
        return False
    if finding.cause == "input" and len(path) == len(finding.path):
        return looks_like_key(path[-1])
    return not needs_sign


def forgotten_key(rows: Suspects, keys: list[exp.Expr], source: Source, upstream: Finding) -> str | None:
    """A column that both sides of a join have, and that would have picked one of the source's rows."""
    others = [(other, name) for other in rows.select.sources if other is not source for name in other.columns]
    for own, (other, name) in product(filter(source.block.column, upstream.finer_by), others):
        if _subject(name) == _subject(own):
            equal = f"{rows.write(other.column(name))} = {rows.write(source.column(own))}"
            with suppress(DatabaseError):
                picked, _ = rows.where([flag(equal)], TRUE).read(keys)
                if picked and len(set(picked)) == len(picked):
                    return own
    return None


def _subject(column: str) -> str:
    """The same for order_date and date_day, and for month and budget_month."""
    last = "".join(name_words(column)[-1:])
    return _PERIODS.get(last, last)


def name_words(name: str) -> list[str]:
    """Those that say what a column or table is about: "order" for both orders and order_id."""
    words = re.findall(r"[^\W_]+", name.lower())
    return [word.removesuffix("s") for word in words if f"_{word}" not in _KEY_ENDINGS]


def _is_grain_intended(finding: Finding, path: list[Fault]) -> bool:
    """Whether a model's name or documentation says that it has a row for each of these columns."""
    node = finding.block.node
    is_stored = any(isinstance(fault.block, Stored) and fault.block.node is node for fault in path)
    if finding.cause != "grouping" or not is_stored:
        return False
    named = {_PERIODS.get(word, word) for word in name_words(node.name)}
    return any(name.lower() in _lowered(node.columns) or _subject(name) in named for name in finding.finer_by)


def same_key(finding: Finding) -> list[Fault]:
    """The start of its path, before the trace turned to the key of something that is joined or grouped."""
    return [finding.path[0], *takewhile(lambda fault: not fault.rekeyed, finding.path[1:])]


def _keys_of(block: Block) -> Iterator[frozenset[str]]:
    node, manifest = block.node, block.catalog.inspector.manifest
    if not isinstance(block, Stored) and not (node.is_ephemeral and block is block.catalog.body(node)):
        return
    yield from map(frozenset, declared_keys(manifest, node))


def has_other_key(fault: Fault) -> bool:
    """Whether each row is something in its own right, as a payment is among those of its order."""
    block = fault.block
    if isinstance(block, Stored) and block.node.kind == "snapshot":
        return True
    candidates = set(_keys_of(block))
    first = block.columns[0].lower()
    if is_named_as_key(first) and first not in _lowered(fault.focus):
        candidates.add(frozenset([first]))
    for key in candidates:
        names = [name for name in map(block.column, key) if name]
        if len(names) == len(key) and not exists(block, _repeated(block, fault.quoted(names))):
            return True
    return False


def looks_like_key(fault: Fault) -> bool:
    block, focus = fault.block, _lowered(fault.focus)
    if focus == {"id"}:
        return True
    keys = fault.quoted(fault.focus)
    every = count(block, f"select distinct {', '.join(keys)} from {block.from_sql}")
    if count(block, _repeated(block, keys)) * 2 > every:
        return False
    if len(focus) == 1 and (name := next(iter(focus))).endswith(_KEY_ENDINGS):
        if names_key_of(name, block.node):
            return True
    elif focus == _lowered(block.columns[: len(focus)]):
        return True
    return are_copies(fault) and len(block.columns) > len(focus) + 1


def are_copies(fault: Fault) -> bool:
    """Whether the rows of each repeated key are alike in every column."""
    keys = {row[: len(fault.focus)] for row in fault.values.rows}
    return count(fault.block, f"select distinct * from ({fault.sql}) as copies") == len(keys)


def is_named_as_key(column: str) -> bool:
    return f"_{column.lower()}".endswith(_KEY_ENDINGS)


def names_key_of(column: str, table: Node) -> bool:
    """customer_id names the key of raw_customers, and not that of customer_phones."""
    thing = column.lower().rpartition("_")[0].rpartition("_")[2].removesuffix("y")
    is_key = bool(thing) and column.lower().endswith(_KEY_ENDINGS)
    return is_key and table.name.lower().rpartition("_")[2].startswith(thing)


def _repeated(block: Block, keys: list[str]) -> str:
    return f"select 1 as one from {block.from_sql} group by {', '.join(keys)} having count(*) > 1"


def _lowered(names: Iterable[str]) -> frozenset[str]:
    return frozenset(as_key(names))
