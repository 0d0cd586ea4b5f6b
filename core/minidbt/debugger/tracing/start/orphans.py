"""Either the parent lost the keys on its way, or the child has keys that no parent matches."""

from __future__ import annotations

from dataclasses import replace

from msgspec import structs

from minidbt.analysis.rowsets import RowSet
from minidbt.analysis.select import Select
from minidbt.debugger import causes
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.lost_keys import where_lost
from minidbt.debugger.tracing.start.first_fault import breaking_rows
from minidbt.debugger.tracing.suspect_rows import SuspectRows
from minidbt.debugger.tracing.values.in_select import trace_value
from minidbt.debugger.tracing.walk import follow


def trace_orphans(child: RowSet, parent: RowSet) -> Finding:
    """Each rowset has one column, and both have the same name."""
    key = child.adapter.quote(child.columns[0])
    fault = breaking_rows(
        child,
        lambda sql: f"({sql}) not in (select {key} from {parent.from_sql} where {key} is not null)",
        f"select distinct child.{key} from ({child.sql}) as child left join ({parent.sql}) as parent\n"
        f"on child.{key} = parent.{key} where child.{key} is not null and parent.{key} is null order by 1",
    )
    search = where_lost(parent, parent.columns[0], fault.values)
    if search.finding is None:  # the parent never had the keys, so they are the child's fault
        found = follow(replace(fault, values=replace(search.keys, sampled=fault.values.sampled)))
        if isinstance(found.cause, causes.BadInput):
            return replace(found, cause=structs.replace(found.cause, lacking_parent=_parent_name(parent)))
        return found
    start = _at_model(fault)
    lacking = [replace(start, lacking_from=hop) for hop in search.path]
    return search.finding.after([start, *lacking])


def _parent_name(rowset: RowSet) -> str:
    while isinstance(rowset, Select) and rowset.node.is_test and rowset.sources:
        rowset = rowset.sources[0].rowset
    return rowset.place


def _at_model(fault: Fault) -> Fault:
    """The same rows in the tested model, outside the test's own SQL."""
    while isinstance(fault.rowset, Select) and fault.rowset.node.is_test:
        step = trace_value(SuspectRows(fault.rowset, fault), fault.rowset.output(fault.focus[0]), fault.rule)
        if isinstance(step, Finding):
            break
        fault = step
    return fault
