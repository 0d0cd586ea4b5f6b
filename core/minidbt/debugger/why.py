"""Why a test fails: the path that its offending rows took, and the first place where they were wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from minidbt.analysis.resolver import Catalog
from minidbt.analysis.rowsets import NotUnderstood
from minidbt.debugger.failing_rows import failing_rows, require_data_test
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import count
from minidbt.debugger.tracing.start.by_name import trace_test
from minidbt.debugger.tracing.start.first_fault import NothingFails
from minidbt.debugger.tracing.walk import refusal
from minidbt.errors import DatabaseError, UsageError
from minidbt.resources.findings import Hop, Trace
from minidbt.resources.nodes import Node

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector

_EVIDENCE_ROWS = 50


def why(inspector: Inspector, test: Node) -> Trace:
    require_data_test(test)
    try:
        finding = trace_test(Catalog(inspector), test)
    except NothingFails:
        return _unknown(test, "The test finds no failing rows now, so there is nothing to follow.")
    except NotUnderstood as problem:
        return _unknown(test, f"Nothing can be followed: {problem}.")
    except DatabaseError as error:
        for parent in map(inspector.manifest.nodes.__getitem__, test.parents):
            if parent.relation_name and parent.kind != "source" and not inspector.exists(parent):
                raise UsageError(f"'{parent.label}' has not been built.", hint="Build it first.") from None
        failing_rows(inspector, test, 1)  # if the test itself cannot run, that is the error to show
        return _unknown(test, f"Nothing can be followed: {refusal(error)}.")
    hops = tuple(_hops(finding))
    block = finding.block
    if block.node.is_test:
        reason = finding.sentence.replace(f"In {block.place},", "in the test itself,")
        return _unknown(test, f"Nothing can be followed into a model: {reason}.", hops)
    if finding.cause == "unknown":
        return _unknown(test, f"The trace stops at {block.place}: {finding.sentence}.", hops)
    evidence = None
    with suppress(DatabaseError):
        evidence = inspector.query(finding.evidence, _EVIDENCE_ROWS) if finding.evidence else None
    return Trace(
        test_id=test.unique_id, hops=hops, origin=block.place, cause=finding.cause,
        explanation=f"{finding.sentence}.", file=block.node.file, line=finding.line, evidence=evidence,
    )  # fmt: skip


def _unknown(test: Node, explanation: str, hops: tuple[Hop, ...] = ()) -> Trace:
    return Trace(test_id=test.unique_id, hops=hops, origin=None, cause="unknown", explanation=explanation)


def _hops(finding: Finding) -> Iterator[Hop]:
    """One for each model and CTE, though a trace may take several steps within one."""
    stays: list[list[Fault]] = []
    for fault in finding.path:
        if stays and _place(stays[-1][0]) == _place(fault):
            stays[-1].append(fault)
        else:
            stays.append([fault])
    counts: dict[int, int] = {}  # rows that are only renamed keep their `values`, and are counted once
    for stay in stays:
        fault = stay[0]
        block, column = fault.lacking_from or (fault.block, ", ".join(fault.focus))
        if block.node.is_test:
            continue
        sql = fault.whole_sql
        if id(fault.values) not in counts:
            try:
                counts[id(fault.values)] = count(block, sql)
            except DatabaseError:
                # The test's rule may not apply to the type that the column has here.
                sql = fault.sql
                counts[id(fault.values)] = _count_or_zero(fault)
        lines = ((step.lacking_from or (step.block,))[0].line for step in stay)
        is_origin = stay is stays[-1] and finding.line and finding.block.place == block.place
        yield Hop(
            unique_id=block.node.unique_id, place=block.place, column=column, count=counts[id(fault.values)],
            sql=sql, file=block.node.file, lacking=fault.lacking_from is not None,
            line=finding.line if is_origin else next(filter(None, lines), None),
        )  # fmt: skip


def _place(fault: Fault) -> tuple[str, bool]:
    return (fault.lacking_from or (fault.block,))[0].place, fault.lacking_from is None


def _count_or_zero(fault: Fault) -> int:
    try:
        return count(fault.block, fault.sql)
    except DatabaseError:
        return 0
