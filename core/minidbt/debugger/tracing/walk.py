"""Takes a fault upstream, block by block, until one of them is its origin."""

from __future__ import annotations

from minidbt.analysis.rowsets import NotUnderstood, Opaque, Stack, Stored
from minidbt.analysis.select import Select
from minidbt.debugger.explanations import show_list
from minidbt.debugger.tracing.duplicates.in_select import trace_duplicates
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.suspect_rows import Suspects
from minidbt.debugger.tracing.tables.in_table import trace_stored
from minidbt.debugger.tracing.unions import trace_union
from minidbt.debugger.tracing.values.comparisons import trace_comparison
from minidbt.debugger.tracing.values.in_select import trace_value
from minidbt.errors import DatabaseError


def follow(fault: Fault) -> Finding:
    path: list[Fault] = []
    passed: set[str] = set()
    step: Fault | Finding = fault
    while isinstance(step, Fault):
        path.append(step)
        block = step.block
        try:
            if isinstance(block, Stored):
                if block.node.unique_id in passed:
                    raise NotUnderstood("the rows come from what earlier runs stored in it")
                passed.add(block.node.unique_id)
            step = _step(step)
        except NotUnderstood as problem:
            step = Finding("unknown", block, str(problem))
        except RecursionError:
            step = Finding("unknown", block, "its SQL is nested too deeply")
        except DatabaseError as error:
            step = Finding("unknown", block, refusal(error))
    return step.after(path)


def refusal(error: DatabaseError) -> str:
    first_line = error.message.strip().partition("\n")[0]
    return f"a query on it failed ({first_line})"


def _step(fault: Fault) -> Fault | Finding:
    block = fault.block
    if isinstance(block, Stored):
        return trace_stored(fault, block)
    if isinstance(block, Stack):
        return trace_union(fault, block)
    if isinstance(block, Select):
        columns = [block.plain_column(block.output(name).expression) for name in fault.columns]
        if block.passes_rows_through and all(columns):
            return fault.renamed(block.sources[0].block, [column and column[1] for column in columns])
        if fault.kind == "duplicate":
            return trace_duplicates(fault, block, follow)
        outputs = list(map(block.output, fault.focus))
        if fault.rule and len(outputs) > 1:
            return trace_comparison(Suspects(block, fault), outputs, fault.rule)
        return trace_value(Suspects(block, fault), outputs[0], fault.rule)
    assert isinstance(block, Opaque)
    if not block.written_out:
        raise NotUnderstood(block.what)
    how = "more than once" if fault.kind == "duplicate" else "written out"
    sentence = f"The list of values in {block.place} has {show_list(fault.focus)} {fault.examples} {how}"
    return Finding("input", block, sentence, block.line, fault.sql)
