"""Either the parent lost the keys on its way, or the child has keys that no parent matches."""

from __future__ import annotations

from dataclasses import replace

from minidbt.analysis.rowsets import Block
from minidbt.analysis.select import Select
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.lost_keys import where_lost
from minidbt.debugger.tracing.start.first_fault import breaking_rows
from minidbt.debugger.tracing.suspect_rows import Suspects
from minidbt.debugger.tracing.values.in_select import trace_value
from minidbt.debugger.tracing.walk import follow


def trace_orphans(child: Block, parent: Block) -> Finding:
    """Each block has one column, and both have the same name."""
    key = child.catalog.adapter.quote(child.columns[0])
    fault = breaking_rows(
        child,
        lambda sql: f"({sql}) not in (select {key} from {parent.from_sql} where {key} is not null)",
        f"select distinct child.{key} from ({child.sql}) as child left join ({parent.sql}) as parent\n"
        f"on child.{key} = parent.{key} where child.{key} is not null and parent.{key} is null order by 1",
    )
    search = where_lost(parent, parent.columns[0], fault.values)
    if search.finding is None:
        found = follow(replace(fault, values=replace(search.keys, sampled=fault.values.sampled)))
        if found.cause != "input":
            return found
        return replace(found, sentence=f"{found.sentence}, for which {_parent_name(parent)} has no row")
    start = _at_model(fault)
    lacking = [replace(start, lacking_from=hop) for hop in search.path]
    return search.finding.after([start, *lacking])


def _parent_name(block: Block) -> str:
    while isinstance(block, Select) and block.node.is_test and block.sources:
        block = block.sources[0].block
    return block.place


def _at_model(fault: Fault) -> Fault:
    """The same rows in the tested model, outside the test's own SQL."""
    while isinstance(fault.block, Select) and fault.block.node.is_test:
        step = trace_value(Suspects(fault.block, fault), fault.block.output(fault.focus[0]), fault.rule)
        if isinstance(step, Finding):
            break
        fault = step
    return fault
