"""Incremental models and snapshots hold rows that their SQL no longer selects, and lack some that it does."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from minidbt.analysis.keys import configured_key
from minidbt.analysis.rowsets import NotUnderstood, Stored
from minidbt.debugger.explanations import show_list, show_values
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import Values, read
from minidbt.resources.nodes import Node

_REMEDY = "A build with --full-refresh mends the table"


def keeps_history(node: Node) -> bool:
    return node.kind == "snapshot" or node.materialized == "incremental"


def still_offending(fault: Fault) -> Fault | None:
    """The followed rows that have the fault in this block too, if there are any."""
    columns, width = ", ".join(fault.quoted(fault.columns)), len(fault.focus)
    order = ", ".join(fault.quoted(fault.focus))
    rows, _ = read(fault.block, f"select {columns} from ({fault.sql}) as kept order by {order}")
    if fault.kind == "duplicate":
        copies = Counter(row[:width] for row in rows)
        rows = [row for row in rows if copies[row[:width]] > 1]
    return replace(fault, values=Values.of(rows, fault.values.sampled)) if rows else None


def in_history(fault: Fault, selected: Fault) -> Finding:
    """`selected` is the same fault in the node's SQL, which does not have it."""
    node, names, width = fault.block.node, show_list(fault.focus), len(fault.focus)
    bare = Values.of(row[:width] for row in selected.values.rows)
    if len(selected.columns) > width and still_offending(
        replace(selected, columns=selected.focus, values=bare)
    ):
        raise NotUnderstood("its SQL selects such rows, but not those that earlier runs stored")
    what = {
        "null": f"rows with no {names}",
        "value": f"{names} {fault.examples}",
        "duplicate": f"several rows for {names} {fault.examples}",
    }[fault.kind]
    sentence = f"{node.label} has {what} from earlier runs, though its SQL selects no such rows now"
    if node.kind == "snapshot":
        return Finding("history", fault.block, f"The snapshot {sentence}", node.line, fault.whole_sql)
    line = _line_with(node, "materialized")
    if fault.kind == "duplicate" and configured_key(node):
        sentence += f"; a run replaces only rows with the same {show_list(configured_key(node))}"
        line = _line_with(node, "unique_key")
    elif fault.kind == "duplicate":
        sentence += "; without a unique_key, a run adds again each row that it selects again"
        line = _line_with(node, "is_incremental")
    return Finding("history", fault.block, f"{sentence}. {_REMEDY}", line, fault.whole_sql)


def skipped(table: Stored, keys: Values, evidence: str) -> Finding:
    """For keys that an incremental model selects only when it is built from nothing."""
    sentence = f"The incremental runs of {table.place} skip {show_values(keys.rows)}. {_REMEDY}"
    return Finding("history", table, sentence, _line_with(table.node, "is_incremental"), evidence)


def _line_with(node: Node, word: str) -> int:
    return node.line + node.raw_code.count("\n", 0, max(node.raw_code.find(word), 0))
