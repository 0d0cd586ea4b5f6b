"""Crosses from a table to what made it: a model's SQL, or the lines of a seed's file."""

from __future__ import annotations

from itertools import islice

from minidbt.analysis.rowsets import Block, NotUnderstood, Stored
from minidbt.debugger.explanations import show_list, show_values
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import Values, count
from minidbt.debugger.tracing.tables.history import in_history, keeps_history, still_offending
from minidbt.debugger.tracing.tables.seed_lines import SEED_CHANGED, seed_lines
from minidbt.errors import ProjectError, TemplateError

STALE = "its stored rows are not what its SQL selects now; build it again"
_LINES_SHOWN = 4


def behind(table: Stored) -> Block | None:
    """What a table is made from; None for a seed, or a source that the project does not build."""
    node, catalog = table.node, table.catalog
    if node.kind == "source":
        builder = catalog.builder_of(node)
        return catalog.stored(builder) if builder else None
    if node.kind == "seed":
        return None
    if node.language != "sql":
        raise NotUnderstood("it is a Python model")
    try:
        return catalog.body(node)
    except (ProjectError, TemplateError) as error:
        raise NotUnderstood(f"it does not compile ({error.message})") from None


def trace_stored(fault: Fault, table: Stored) -> Fault | Finding:
    inside = behind(table)
    if inside is None:
        return _bad_input(fault, table)
    inner = fault.renamed(inside, [inside.column(name) for name in fault.columns])
    if isinstance(inside, Stored):
        return inner
    if keeps_history(table.node):
        return still_offending(inner) or in_history(fault, inner)
    if table.node.unique_id in table.catalog.sample_lines and (remaining := still_offending(inner)):
        return remaining
    if count(inside, inner.sql) != count(table, fault.sql):
        raise NotUnderstood(STALE)
    return inner


def _bad_input(fault: Fault, table: Stored) -> Finding:
    node, names = table.node, show_list(fault.focus)
    if node.kind == "source":
        what = {
            "null": f"rows in which {names} is null",
            "value": f"{names} {fault.examples}",
            "duplicate": f"several rows for {names} {fault.examples}",
        }[fault.kind]
        return Finding("input", table, f"The source {node.label} has {what}", node.line, fault.whole_sql)
    width = len(fault.focus)
    first = fault.values.rows[0][:width]
    wanted = [row for row in fault.values.rows if row[:width] == first]
    lines = list(islice(seed_lines(table, fault.columns, wanted), _LINES_SHOWN + 1))
    if len(lines) < (2 if fault.kind == "duplicate" else 1):
        raise NotUnderstood(SEED_CHANGED)
    listed = show_list([*map(str, lines[:_LINES_SHOWN]), *["others"] * (len(lines) > _LINES_SHOWN)])
    subject = f"Lines {listed} of {node.file} have" if len(lines) > 1 else f"Line {listed} of {node.file} has"
    what = {
        "null": f"no {names}",
        "value": f"{names} {show_values([first])}",
        "duplicate": f"the same {names}, {show_values([first])}",
    }[fault.kind]
    if others := [row[:width] for row in fault.values.rows if row[:width] != first]:
        what += f" (and other lines have {show_values(others)})"
    line = lines[1] if fault.kind == "duplicate" else lines[0]
    return Finding("input", table, f"{subject} {what}", line, fault.whole_sql)


def in_seed_file(table: Stored, column: str, values: Values) -> bool:
    return table.node.kind == "seed" and any(seed_lines(table, [column], values.rows))
