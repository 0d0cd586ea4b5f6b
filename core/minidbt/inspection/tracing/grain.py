"""Judges whether a relation was meant to have one row for a key.

A join to a relation that repeats its key is either at fault itself, or the victim of a fault further up.
The data alone cannot say which, so this looks at what the project declares, then at its conventions.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from minidbt.inspection.blocks import Block, Stored
from minidbt.inspection.keys import as_key, declared_keys
from minidbt.inspection.select_block import Select
from minidbt.inspection.tracing.faults import Fault, Finding
from minidbt.inspection.tracing.samples import count, exists
from minidbt.resources.nodes import Node

_KEY_ENDINGS = ("_id", "_key", "_pk", "_sk", "_uuid")


def is_declared_unique(finding: Finding) -> bool:
    return any(key <= _lowered(fault.focus) for fault in _same_key(finding) for key in _declared(fault.block))


def was_meant_to_be_unique(finding: Finding, needs_sign: bool) -> bool:
    """Of the block where `finding.path` starts. With `needs_sign`, a lack of doubt is not enough."""
    if is_declared_unique(finding):
        return True
    path = _same_key(finding)
    if any(map(_has_other_key, path)):
        return False
    if finding.cause == "input" and len(path) == len(finding.path):
        return _looks_like_key(path[-1])
    return not needs_sign


def reconsider_input(finding: Finding) -> Finding:
    """A table with a key of its own may repeat another column: look for who took that for a key."""
    last = finding.path[-1]
    if finding.cause != "input" or len(last.focus) > 1 or len(_same_key(finding)) < len(finding.path):
        return finding
    if any(key <= _lowered(last.focus) for key in _declared(last.block)) or not _has_other_key(last):
        return finding
    table, column = last.block, last.focus[0]
    named = [at for at, fault in enumerate(finding.path) if _names_key_of(fault.focus[0], table.node)]
    renaming = finding.path[named[-1]] if named else last
    if isinstance(renaming.block, Select) and not _looks_like_key(last):
        output = renaming.block.output(renaming.focus[0])
        sentence = (
            f"In {renaming.block.place}, {output.name} is {column} of {table.place}, which is not its key"
        )
        path = finding.path[: named[-1] + 1]
        return Finding("expression", renaming.block, sentence, output.line, last.whole_sql, path)
    remark = f"; {table.place} has another key, so a model may be missing a grouping"
    return replace(finding, sentence=finding.sentence + remark)


def _same_key(finding: Finding) -> list[Fault]:
    return [finding.path[0], *takewhile(lambda fault: not fault.rekeyed, finding.path[1:])]


def _declared(block: Block) -> Iterator[frozenset[str]]:
    node, manifest = block.node, block.catalog.viewer.manifest
    if not isinstance(block, Stored) and not (node.is_ephemeral and block is block.catalog.body(node)):
        return
    yield from map(frozenset, declared_keys(manifest, node))


def _has_other_key(fault: Fault) -> bool:
    """Whether each row is something in its own right, as a payment is among those of its order."""
    block = fault.block
    if isinstance(block, Stored) and block.node.kind == "snapshot":
        return True
    candidates = set(_declared(block))
    first = block.columns[0].lower()
    if (first == "id" or first.endswith(_KEY_ENDINGS)) and first not in _lowered(fault.focus):
        candidates.add(frozenset([first]))
    for key in candidates:
        names = [name for name in map(block.column, key) if name]
        if len(names) == len(key) and not exists(block, _repeated(block, fault.quoted(names))):
            return True
    return False


def _looks_like_key(fault: Fault) -> bool:
    block, focus = fault.block, _lowered(fault.focus)
    if focus == {"id"}:
        return True
    keys = fault.quoted(fault.focus)
    every = count(block, f"select distinct {', '.join(keys)} from {block.from_sql}")
    if count(block, _repeated(block, keys)) * 2 > every:
        return False
    if len(focus) == 1 and (name := next(iter(focus))).endswith(_KEY_ENDINGS):
        if _names_key_of(name, block.node):
            return True
    elif focus == _lowered(block.columns[: len(focus)]):
        return True
    copies_only = count(block, f"select distinct * from ({fault.sql}) as copies") == len(
        {row[: len(focus)] for row in fault.values.rows}
    )
    return copies_only and len(block.columns) > len(focus) + 1


def _names_key_of(column: str, table: Node) -> bool:
    """customer_id names the key of raw_customers, and not that of customer_phones."""
    thing = column.lower().rpartition("_")[0].rpartition("_")[2].removesuffix("y")
    is_key = bool(thing) and column.lower().endswith(_KEY_ENDINGS)
    return is_key and table.name.lower().rpartition("_")[2].startswith(thing)


def _repeated(block: Block, keys: list[str]) -> str:
    return f"select 1 as one from {block.from_sql} group by {', '.join(keys)} having count(*) > 1"


def _lowered(names: Iterable[str]) -> frozenset[str]:
    return frozenset(as_key(names))
