"""`why`, `lineage`, `timeline` and `plan`."""

from __future__ import annotations

import sys
import textwrap
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

import msgspec

from minidbt.cli.reporter import kind_word, quoted_line
from minidbt.cli.text import Line, Span, Style, duration, pad, paragraph, table, width
from minidbt.errors import UsageError
from minidbt.report.run_time import Load, covered, limit, measure
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.cli.job import Job
    from minidbt.resources.findings import LastRun, TimelineEntry, Trace
    from minidbt.resources.nodes import Node

_EVIDENCE_ROWS = 10
_LISTED = 10
_DEEPEST_INDENT = 20
_ACTION_STYLES: dict[str, Style] = {"execute": "yellow", "maybe": "cyan", "reuse": "dim"}


def why(job: Job) -> int:
    session, console = job.session, job.console
    console.results_only = True
    session.load(job.request())
    test = _test_meant(job)
    trace = job.signals.wait_for(lambda: session.why(test), session.cancel_queries)
    if _wants_json(job):
        console.document("Trace", trace)
    else:
        console.say(_trace_lines(job, trace), "result")
    return 0


def _wants_json(job: Job) -> bool:
    return job.flag("output") == "json" or job.console.json


def _test_meant(job: Job) -> str:
    """The test that is named; else the one that failed in the last run, on the named node if there is one."""
    manifest, name = job.session.manifest, job.flag("argument")
    node = manifest.find(name) if name else None
    if node and node.is_test:
        return node.unique_id
    run = job.session.last_run()
    failed = [
        test
        for result in (run.results if run else ())
        if result.status in ("fail", "warn") and (test := manifest.nodes.get(result.unique_id))
        if test.kind == "test" and (node is None or node.unique_id in test.parents)
    ]
    if len(failed) == 1:
        return failed[0].unique_id
    tests = f"of {node.label} " if node else ""
    if not failed:
        listing = f"ls --select {node.name}" if node else "ls --resource-type test"
        hint = f"Name a test: `minidbt {listing}` lists them."
        raise UsageError(f"No test {tests}failed in the last run.", hint=hint)
    hint = "\n".join(["Name one of them:", *(test.label for test in failed[:_LISTED])])
    raise UsageError(f"{len(failed):,} tests {tests}failed in the last run.", hint=hint)


def _place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or ""


def _trace_lines(job: Job, trace: Trace) -> list[Line]:
    console = job.console
    lines: list[Line] = [[(job.session.manifest.nodes[trace.test_id].label, "bold")], []]
    cells = [(hop.place, hop.column, hop.amount) for hop in trace.hops]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    room = console.room or sys.maxsize
    whole = [_place(hop.file, hop.line) for hop in trace.hops]
    forms = [whole, [file.rpartition("/")[2] for file in whole]]
    fitting = (form for form in forms if sum(widths) + 10 + max(map(width, form), default=0) <= room)
    files = next(fitting, [f"line {hop.line}" if hop.line else "" for hop in trace.hops])
    for index, (hop, (place, column, rows)) in enumerate(zip(trace.hops, cells, strict=True)):
        style: Style = "red" if hop.place == trace.origin else "plain"
        lines.append([
            ("  ← " if index else "    ", "dim"), (pad(place, widths[0]), style),
            f"  {pad(column, widths[1])}  {pad(rows, widths[2], right=True)}  ",
            (files[index], "dim"),
        ])  # fmt: skip
    lines += [[]] if trace.hops else []
    sentence = console.mask(trace.explanation)
    lines += paragraph(textwrap.fill(sentence, min(room, 100)) if console.terminal else sentence)
    if trace.file:
        lines.append(["  ", (_place(trace.file, trace.line), "cyan")])
        lines += quoted_line(job, trace.file, trace.line, "  ")
    if trace.evidence and trace.evidence.data:
        first = msgspec.structs.replace(trace.evidence, data=trace.evidence.data[:_EVIDENCE_ROWS])
        lines += [[], *table(first, "    ", console.room, console.mask)]
        if trace.evidence.truncated or len(trace.evidence.data) > _EVIDENCE_ROWS:
            lines.append([("    … and more", "dim")])
    return [*lines, [], [(f"origin: {trace.origin or 'unknown'}", "bold")]]


def lineage(job: Job) -> int:
    session, console = job.session, job.console
    console.results_only = True
    session.load(job.request())
    name, column = job.flag("argument"), job.flag("second_argument")
    known = {each for node in session.manifest.nodes.values() for each in (node.unique_id, node.label)}
    if column is None and name not in known and name.rpartition(".")[0] in known:
        name, _, column = name.rpartition(".")  # as the answer spells it
    node = session.manifest.find(name)
    if column is None:
        return _column_sources(job, node)
    found = job.signals.wait_for(lambda: session.lineage(node.unique_id, column), session.cancel_queries)
    if _wants_json(job):
        console.document("Lineage", found)
        return 0
    lines: list[Line] = [[(f"{node.label}.{column}", "bold"), _expression(job, found.expression)]]
    for title, arrow, links in (("Comes from", "←", found.upstream), ("Goes to", "→", found.downstream)):
        gaps = found.gaps if arrow == "←" else ()
        lines += [[], [title if links or gaps else f"{title} no other node."]]
        lines += [
            [
                (f"{'  ' * min(link.depth, _DEEPEST_INDENT)}{arrow} ", "dim"),
                f"{_label(job, link.unique_id)}.", (link.column, "cyan"), _expression(job, link.expression),
            ]
            for link in links
        ]  # fmt: skip
        lines += [[(f"  ? It stops at {console.mask(gap)}.", "dim")] for gap in gaps]
    console.say(lines, "result")
    return 0


def _column_sources(job: Job, node: Node) -> int:
    session = job.session
    columns = job.signals.wait_for(lambda: session.column_sources(node.unique_id), session.cancel_queries)
    if not columns:
        raise UsageError(f"The columns of '{node.label}' are not known.", node.file, hint="Does it build?")
    if _wants_json(job):
        job.console.document("ColumnSources", {"columns": columns})
        return 0
    names = max(width(each.column) for each in columns)
    lines: list[Line] = [[(node.label, "bold")], []]
    for each in columns:
        sources = ", ".join(f"{_label(job, link.unique_id)}.{link.column}" for link in each.sources)
        origin = f"  ← {sources}" if sources else _expression(job, each.expression)
        lines.append(["  ", (pad(each.column, names), "cyan"), origin])
    job.console.say(lines, "result")
    return 0


def _expression(job: Job, sql: str) -> Span:
    return f"  = {job.console.mask(sql)}" if sql else "", "dim"


def _label(job: Job, unique_id: str) -> str:
    """A recorded node may have been deleted since."""
    node = job.session.manifest.nodes.get(unique_id)
    return node.label if node else unique_id


def timeline(job: Job) -> int:
    session, console = job.session, job.console
    console.results_only = True
    request = job.request()
    session.load(request)
    run = session.last_run(request.state)
    entries = session.timeline(run) if run else []
    if not (run and entries):
        raise UsageError("No run with timed nodes is recorded.", hint="`minidbt build` records one.")
    seconds = max(run.seconds, *(entry.start + entry.seconds for entry in entries), 1e-9)
    load = measure(entries)
    verdict = limit(entries, load, seconds, lambda unique_id: _label(job, unique_id))
    if _wants_json(job):
        nodes = [
            msgspec.structs.asdict(each) | {"own_seconds": load.shares[each.unique_id]} for each in entries
        ]
        facts = {"command": run.command, "seconds": seconds, "threads": load.most_at_once}
        console.document("Timeline", facts | {"explanation": verdict, "nodes": nodes})
        return 0
    console.say(_timeline_lines(job, run, entries, load, seconds, verdict), "result")
    return 0


def _timeline_lines(
    job: Job, run: LastRun, entries: list[TimelineEntry], load: Load, seconds: float, verdict: str
) -> list[Line]:
    heading = (
        f"{run.command}: {duration(seconds)}, {counted(len(entries), 'node')} "
        f"({sum(result.reused for result in run.results):,} reused), {counted(load.most_at_once, 'thread')}"
    )
    lines: list[Line] = [[heading], [(verdict, "bold")]]
    kinds = {each.unique_id: _kind(job, each.unique_id) for each in entries}
    by_kind: defaultdict[str, list[float]] = defaultdict(list)
    for unique_id, share in load.shares.items():
        by_kind[kinds[unique_id]].append(share)
    lines += [[], [("By kind", "bold"), (f"  {duration(sum(load.shares.values()))} on all threads", "dim")]]
    for kind, shares in sorted(by_kind.items(), key=lambda group: -sum(group[1])):
        lines.append([f"{duration(sum(shares)):>9}  {kind:<13}", (counted(len(shares), "node"), "dim")])

    def listed(title: str, note: str, among: list[TimelineEntry]) -> list[Line]:
        """The slowest of them, in the order given."""
        most = job.flag("limit", _LISTED)
        slowest = set(
            sorted(among, key=lambda each: -load.shares[each.unique_id])[: None if most < 0 else most]
        )
        rows: list[Line] = [
            [
                f"{duration(load.shares[each.unique_id]):>9}  ",
                (f"{kinds[each.unique_id]:<13}", "dim"),
                _label(job, each.unique_id),
            ]
            for each in among
            if each in slowest
        ]
        if faster := len(among) - len(rows):
            rows.append([(f"{'':11}… and {faster:,} faster", "dim")])
        return [[], [(title, "bold"), (note, "dim")], *rows]

    critical = [each for each in entries if each.critical]
    lines += listed("Slowest", "", sorted(entries, key=lambda each: -load.shares[each.unique_id]))
    lines += listed(
        "Critical path", f"  {duration(covered(critical))}, each waiting for the one before", critical
    )
    if load.is_shared:
        lines += [[], [("Nodes that shared a scan or a transaction split its time.", "dim")]]
    return lines


def _kind(job: Job, unique_id: str) -> str:
    node = job.session.manifest.nodes.get(unique_id)
    return kind_word(node) if node else unique_id.partition(".")[0]


def plan(job: Job) -> int:
    session, console = job.session, job.console
    console.results_only = True
    request = job.request("build")
    steps = job.signals.wait_for(lambda: session.plan(request), session.cancel_queries)
    if _wants_json(job):
        console.document("Plan", {"steps": steps})
        return 0
    nodes = session.manifest.nodes
    listed = [(s, nodes[s.unique_id]) for s in steps if s.action != "reuse" or console.shows("debug")]
    kinds = max((width(kind_word(node)) for _, node in listed), default=0)
    names = min(40, max((width(node.label) for _, node in listed), default=0))
    lines: list[Line] = [
        [
            (step.action.ljust(9), _ACTION_STYLES[step.action]), (pad(kind_word(node), kinds), "dim"),
            f"  {pad(node.label, names)}  ", (console.mask(step.reason), "dim"),
        ]
        for step, node in listed
    ]  # fmt: skip
    actions = Counter(step.action for step in steps)
    summary = f"A build would execute {counted(actions['execute'], 'node')} and reuse {actions['reuse']:,}"
    if actions["maybe"]:
        summary += f"; {actions['maybe']:,} more only if a parent's rows change"
    console.say([*lines, *([[]] if lines else []), [(f"{summary}.", "bold")]], "result")
    return 0
