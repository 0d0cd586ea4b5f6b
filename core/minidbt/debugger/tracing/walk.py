"""Takes a fault upstream, rowset by rowset, until one of them is its origin."""

from __future__ import annotations

from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.rowsets import NodeTable, SetOperation, UnresolvedRows
from minidbt.analysis.select import Select
from minidbt.debugger import causes
from minidbt.debugger.tracing.duplicates.in_select import trace_duplicates
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.suspect_rows import SuspectRows
from minidbt.debugger.tracing.tables.in_table import trace_table
from minidbt.debugger.tracing.unions import trace_union
from minidbt.debugger.tracing.values.comparisons import trace_comparison
from minidbt.debugger.tracing.values.in_select import trace_value
from minidbt.errors import DatabaseError


def follow(fault: Fault) -> Finding:
    """Always gives a finding: where the rows cannot be followed further, its cause says why."""
    path: list[Fault] = []
    passed: set[str] = set()
    step: Fault | Finding = fault
    while isinstance(step, Fault):
        path.append(step)
        rowset = step.rowset
        try:
            if isinstance(rowset, NodeTable):
                if rowset.node.unique_id in passed:
                    raise NotUnderstood("the rows come from what earlier runs stored in it")
                passed.add(rowset.node.unique_id)
            step = _step(step)
        except NotUnderstood as problem:
            step = Finding(causes.CannotFollow(str(problem)), rowset)
        except RecursionError:
            step = Finding(causes.CannotFollow("its SQL is nested too deeply"), rowset)
        except DatabaseError as error:
            step = Finding(causes.QueryFailed(error.message), rowset)
    return step.after(path)


def _step(fault: Fault) -> Fault | Finding:
    rowset = fault.rowset
    if isinstance(rowset, NodeTable):
        return trace_table(fault, rowset)
    if isinstance(rowset, SetOperation):
        return trace_union(fault, rowset)
    if isinstance(rowset, Select):
        return _trace_select(fault, rowset)
    assert isinstance(rowset, UnresolvedRows)
    if not rowset.is_values_list:
        raise NotUnderstood(rowset.reason)
    return Finding(causes.BadValuesList(fault.kind, fault.examples), rowset, rowset.line, fault.sql)


def _trace_select(fault: Fault, select: Select) -> Fault | Finding:
    columns = [select.plain_column(select.output(name).expression) for name in fault.columns]
    if select.passes_rows_through and all(columns):
        names = [name for _, name in filter(None, columns)]
        return fault.renamed(select.sources[0].rowset, names)
    if fault.kind == "duplicate":
        return trace_duplicates(fault, select, follow)
    outputs = [select.output(name) for name in fault.focus]
    if fault.rule and len(outputs) > 1:
        return trace_comparison(SuspectRows(select, fault), outputs, fault.rule)
    return trace_value(SuspectRows(select, fault), outputs[0], fault.rule)
