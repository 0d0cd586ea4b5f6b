"""Follows offending rows into the branch of a union that they come from."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from minidbt.analysis.rowsets import NotUnderstood, Stack
from minidbt.analysis.select import Select
from minidbt.debugger.explanations import show_list, show_values
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import Row, Values, read, untyped


def trace_union(fault: Fault, stack: Stack) -> Fault | Finding:
    width = len(fault.focus)
    found: dict[int, tuple[Fault, list[Row]]] = {}
    lacking: int | None = None
    for at in stack.suppliers:
        branch = stack.branches[at]
        names = [stack.column_in(branch, name) for name in fault.columns]
        if None in names[:width]:
            lacking = at
            continue
        inner = fault.renamed(branch, names)
        # A plain UNION further on removes the copies within this branch too.
        merges = any(op.startswith("union") and "all" not in op for op in stack.operators[max(at, 1) :])
        rows = f"select {'distinct ' * merges}* from {branch.from_sql} where {inner.condition}"
        columns = ", ".join(inner.quoted(inner.columns))
        order = f" order by {', '.join(inner.quoted(inner.focus))}"
        if seen := read(branch, f"select {columns} from ({rows}) as branch{order}")[0]:
            found[at] = inner, seen
    if fault.kind == "duplicate":
        return _duplicates(fault, stack, found)
    if found:
        inner, seen = max(found.values(), key=lambda branch: len(branch[1]))
        return _misaligned(fault, inner) or replace(inner, values=Values.of(seen, fault.values.sampled))
    if lacking is not None and fault.kind == "null":
        sentence = f"In {stack.place}, the branch {_label(stack, lacking)} has no column {fault.focus[0]}"
        return Finding("expression", stack, sentence, stack.branches[lacking].line, fault.whole_sql)
    raise NotUnderstood("the offending rows cannot be found in any of its branches")


def _misaligned(fault: Fault, inner: Fault) -> Finding | None:
    """The branch to blame, if it has a column of the right name in another position."""
    branch, name, own = inner.block, fault.focus[0], inner.focus[0]
    if name.lower() == own.lower() or not (branch.column(name) and fault.block.column(own)):
        return None
    sentence = (
        f"The union in {fault.block.place} pairs columns by position, and the branch on line {branch.line} "
        f"has {own} where the first has {name}"
    )
    return Finding("expression", fault.block, sentence, branch.line, fault.whole_sql)


def _duplicates(fault: Fault, stack: Stack, found: dict[int, tuple[Fault, list[Row]]]) -> Fault | Finding:
    width = len(fault.focus)

    def key_of(row: Row) -> Row:
        return tuple(map(untyped, row[:width]))

    tallies = {at: Counter(map(key_of, seen)) for at, (_, seen) in found.items()}
    within = {at: {key for key, times in tally.items() if times > 1} for at, tally in tallies.items()}
    spread = Counter(key for tally in tallies.values() for key in tally)
    shared = {key for key, branches in spread.items() if branches > 1}.difference(*within.values())
    worst = max(within, key=lambda at: len(within[at]), default=None)
    if worst is not None and within[worst] and len(within[worst]) >= len(shared):
        inner, seen = found[worst]
        rows = (row for row in seen if key_of(row) in within[worst])
        return replace(inner, values=Values.of(rows, fault.values.sampled))
    if not shared:
        raise NotUnderstood("the repeated rows cannot be found in its branches")
    involved = [at for at, tally in tallies.items() if not shared.isdisjoint(tally)]
    examples = show_values(row[:width] for _, seen in found.values() for row in seen if key_of(row) in shared)
    sentence = (
        f"The branches of the union in {stack.place} overlap: {show_list(fault.focus)} {examples} comes "
        f"{show_list(_label(stack, at) for at in involved[:4])}"
    )
    return Finding("union_overlap", stack, sentence, stack.operator_lines[involved[1]], fault.whole_sql)


def _label(stack: Stack, at: int) -> str:
    branch = stack.branches[at]
    reads = isinstance(branch, Select) and branch.sources and not branch.sources[0].item.query
    name = f"{branch.sources[0].label} " if reads and isinstance(branch, Select) else ""
    return f"from {name}(line {branch.line})" if name else f"from line {branch.line}"
