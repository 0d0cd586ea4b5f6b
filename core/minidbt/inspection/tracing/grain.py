"""Judges whether a relation was meant to have one row for a key.

A join to a relation that repeats its key is either at fault itself, or the victim of a fault further up.
The data alone cannot say which, so this looks at what the project declares, then at its conventions.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from minidbt.inspection.blocks import Block, Stored
from minidbt.inspection.select_block import Select
from minidbt.inspection.tracing.faults import Fault, Finding, count, exists
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Node

_KEY_ENDINGS = ("_id", "_key", "_pk", "_sk", "_uuid")
_COMPOUND_ARGUMENTS = ("combination_of_columns", "column_list", "column_names", "columns")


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


def compound_key(test: Node) -> list[str]:
    """The columns that a test of uniqueness lists."""
    if test.test is None or "unique" not in test.test.name:
        return []
    listed = (test.test.kwargs.get(argument) for argument in _COMPOUND_ARGUMENTS)
    return next((list(map(str, columns)) for columns in listed if isinstance(columns, list)), [])


def _same_key(finding: Finding) -> list[Fault]:
    return [finding.path[0], *takewhile(lambda fault: not fault.rekeyed, finding.path[1:])]


def _declared(block: Block) -> Iterator[frozenset[str]]:
    node, manifest = block.node, block.catalog.viewer.manifest
    if not isinstance(block, Stored) and not (node.is_ephemeral and block is block.catalog.body(node)):
        return
    keys = [as_list(node.config.get("unique_key"))] if node.kind == "model" else []
    for test in map(manifest.nodes.__getitem__, manifest.children[node.unique_id]):
        if test.test and (test.attached_node == node.unique_id or test.parents == (node.unique_id,)):
            if test.config.get("where"):
                continue
            single = test.test.kwargs.get("column_name") if test.test.name == "unique" else None
            keys.append(as_list(single) or compound_key(test))
    unique = ("unique", "primary_key")
    keys += [
        [c.name] for c in node.columns.values() if any(rule.get("type") in unique for rule in c.constraints)
    ]
    keys += [
        as_list(c.get("columns")) for c in node.details.get("constraints") or () if c.get("type") in unique
    ]
    yield from (_lowered(key) for key in keys if key)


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


def _lowered(names: tuple[str, ...] | list[str]) -> frozenset[str]:
    return frozenset(str(name).strip('"`').lower() for name in names)
