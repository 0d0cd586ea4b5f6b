"""Why a test fails: the path that its offending rows took, and the first place where they were wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING

from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.resolver import ProjectResolver
from minidbt.analysis.rowsets import RowSet
from minidbt.debugger import causes
from minidbt.debugger.explanations import NOTHING_FAILS, explain, explain_no_start
from minidbt.debugger.failing_rows import failing_rows, require_data_test
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.misread_inputs import reconsider
from minidbt.debugger.tracing.samples import RowSample, count
from minidbt.debugger.tracing.start.by_name import trace_test
from minidbt.debugger.tracing.start.first_fault import NothingFails
from minidbt.errors import DatabaseError, UsageError
from minidbt.resources.findings import Hop, Trace
from minidbt.resources.nodes import Node, RefableNode

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector

_EVIDENCE_ROWS = 50


def why(inspector: Inspector, test: Node) -> Trace:
    """Traces a data test. A trace that names no cause has no origin, and says how far it got."""
    require_data_test(test)
    try:
        finding = reconsider(trace_test(ProjectResolver(inspector), test))
    except NothingFails:
        return _unknown(test, NOTHING_FAILS)
    except NotUnderstood as problem:
        return _unknown(test, explain_no_start(causes.CannotFollow(str(problem)), test))
    except DatabaseError as error:
        _require_built_parents(inspector, test)
        failing_rows(inspector, test, 1)  # if the test itself cannot run, that is the error to show
        return _unknown(test, explain_no_start(causes.QueryFailed(error.message), test))
    hops = tuple(_hops(finding))
    origin = finding.rowset
    explanation = explain(finding.cause, origin.node, origin.place)
    if origin.node.is_test or isinstance(finding.cause, causes.UnknownCause):
        return _unknown(test, explanation, hops)
    evidence = None
    if finding.evidence:
        with suppress(DatabaseError):  # the cause stands without it
            evidence = inspector.query(finding.evidence, _EVIDENCE_ROWS)
    return Trace(
        test_id=test.unique_id,
        hops=hops,
        origin=origin.place,
        cause=finding.cause.kind,
        explanation=explanation,
        file=origin.node.file,
        line=finding.line,
        evidence=evidence,
    )


def _require_built_parents(inspector: Inspector, test: Node) -> None:
    for parent_id in test.parents:
        parent = inspector.manifest.nodes[parent_id]
        if parent.relation_name and isinstance(parent, RefableNode) and not inspector.exists(parent):
            raise UsageError(f"'{parent.label}' has not been built.", hint="Build it first.") from None


def _unknown(test: Node, explanation: str, hops: tuple[Hop, ...] = ()) -> Trace:
    return Trace(test_id=test.unique_id, hops=hops, origin=None, cause="unknown", explanation=explanation)


def _hops(finding: Finding) -> Iterator[Hop]:
    """One for each model and CTE, though a trace may take several steps within one."""
    visits = [list(steps) for _, steps in groupby(finding.path, key=_place)]
    counts: dict[RowSample, int] = {}  # rows that are only renamed keep their sample, and are counted once
    for steps in visits:
        fault = steps[0]
        rowset, column = _shown_at(fault)
        if rowset.node.is_test:
            continue
        sql = fault.whole_sql
        if fault.values not in counts:
            try:
                counts[fault.values] = count(rowset, sql)
            except DatabaseError:
                # The test's rule may not apply to the type that the column has here.
                sql = fault.sql
                counts[fault.values] = _count_or_zero(fault)
        lines = [_shown_at(step)[0].line for step in steps]
        if steps is visits[-1] and finding.rowset.place == rowset.place:
            lines.insert(0, finding.line)
        yield Hop(
            unique_id=rowset.node.unique_id,
            place=rowset.place,
            column=column,
            count=counts[fault.values],
            sql=sql,
            file=rowset.node.file,
            line=next(filter(None, lines), None),
            lacking=fault.lacking_from is not None,
        )


def _shown_at(fault: Fault) -> tuple[RowSet, str]:
    """The rowset and the column that a step's hop names."""
    return fault.lacking_from or (fault.rowset, ", ".join(fault.focus))


def _place(fault: Fault) -> tuple[str, bool]:
    rowset, _ = _shown_at(fault)
    return rowset.place, fault.lacking_from is None


def _count_or_zero(fault: Fault) -> int:
    try:
        return count(fault.rowset, fault.sql)
    except DatabaseError:
        return 0
