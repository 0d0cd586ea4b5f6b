"""The debugger's tabs: a trace, a model's CTEs, a diff, and a column's lineage."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from minidbt.resources.findings import ColumnLineage, CteStep, Diff, Hop, Trace
from minidbt.resources.nodes import Node
from minidbt.resources.words import counted
from minidbt_tui.content import FileLine, GridData, Link, Paragraph, TabContent, remark
from minidbt_tui.state.app_state import AppState
from minidbt_tui.text import Line, Span, clip_middle, pad, width


def trace_sheet(trace: Trace) -> TabContent:
    origin = next((hop for hop in reversed(trace.hops) if hop.place == trace.origin), None)
    name = trace.origin or "unknown"
    cause = trace.explanation
    if cause.startswith(lead := f"In {name}, the "):  # the line above says where
        cause = "The " + cause.removeprefix(lead)
    heading = [("origin: ", "muted"), (name, "bold warning" if trace.origin else "bold"), (f"\n{cause}", "")]
    if trace.evidence is None:
        return TabContent([Paragraph(heading), *_hop_entries(trace, origin)])
    column = trace.hops[-1].column if trace.hops else None
    shown = origin or next((hop for hop in reversed(trace.hops) if hop.file == trace.file), None)
    place = FileLine(trace.file, trace.line) if trace.file else None
    back = Link(
        shown.unique_id if shown else None, place, title="evidence", column=column, rows=trace.evidence
    )
    return TabContent(
        [Paragraph(heading, back), *_hop_entries(trace, origin)], GridData(trace.evidence, "evidence", column)
    )


def _hop_entries(trace: Trace, origin: Hop | None) -> Iterator[Paragraph]:
    """From the origin down, so that a short pane shows the end that matters."""

    def place(hop: Hop) -> FileLine:
        is_at_fault = hop is origin and trace.file == hop.file and trace.line
        return FileLine(hop.file, trace.line if is_at_fault else hop.line)

    def name(hop: Hop) -> str:
        return f"{hop.place}.{hop.column}" if hop.column else hop.place

    def rows(hop: Hop) -> str:
        return hop.amount + " " * (hop.count == 1)

    def file(hop: Hop) -> str:
        return hop.file.rpartition("/")[2] + (f":{place(hop).line}" if place(hop).line else "")

    def number(hop: Hop) -> str:
        return f"line {place(hop).line}" if place(hop).line else ""

    widest = {part: max(map(width, map(part, trace.hops)), default=0) for part in (name, rows, file, number)}

    def line(hop: Hop, room: int) -> Line:
        room -= widest[rows] + 6
        where = file if widest[name] + widest[file] <= room else number  # the name tells the file
        room = min(widest[name], room - widest[where])
        mark = "▶ " if hop is origin else "✗ " if hop is trace.hops[0] else "↓ "
        return [
            (mark, "bold warning" if hop is origin else "muted"),
            (pad(clip_middle(name(hop), room), room), "bold warning" if hop is origin else ""),
            (f"  {rows(hop):>{widest[rows]}}  ", ""),
            (where(hop), "muted"),
        ]

    for hop in reversed(trace.hops):
        link = Link(hop.unique_id, place(hop), hop.sql, hop.place, hop.column)
        yield Paragraph(partial(line, hop), link, wraps=False)


def cte_note(step: CteStep) -> Line:
    if step.row_count is None:
        return [("✗ fails", "bold error")]
    if step.effect and step.input_count is not None:
        mark = "▲" if step.effect == "multiplied" else "▼"
        return [(f"{step.input_count:,} → {counted(step.row_count, 'row')} {mark}", "bold warning")]
    changed = step.input_count not in (None, step.row_count)
    return [((f"{step.input_count:,} → " if changed else "") + counted(step.row_count, "row"), "muted")]


def cte_sheet(node: Node, steps: Sequence[CteStep]) -> TabContent:
    room = min(max((width(step.name) for step in steps), default=0), 40)
    notes = {step.source_line: cte_note(step) for step in steps}
    entries = []
    for number, step in enumerate(steps, 1):
        line: Line = [(f"{number:>2} ", "faint"), (pad(step.name, room) + "  ", ""), *cte_note(step)]
        if step.error or step.effect:
            line.append(
                (f"  {step.error or f'a join {step.effect} rows'}", "error" if step.error else "warning")
            )
        place = FileLine(node.file, step.source_line, bool(step.error))
        link = Link(None, place, step.sql, step.name, notes=notes, eager=True)
        entries.append(Paragraph(line, link, wraps=False))
    return TabContent(entries)


def diff_sheet(diff: Diff) -> TabContent:
    if diff.unavailable:
        return TabContent([remark(diff.unavailable)])
    counts: Line = [
        (f"+{diff.added:,} added", "success" if diff.added else "muted"),
        (f"  −{diff.removed:,} removed", "error" if diff.removed else "muted"),
        (f"  ~{diff.changed:,} changed" if diff.key else "", "warning" if diff.changed else "muted"),
        (f"  by {', '.join(diff.key)}" if diff.key else "  by whole rows", "muted"),
    ]
    unchanged = not (diff.added or diff.removed or diff.changed)
    entries = [remark("The last rebuild changed no rows.") if unchanged else Paragraph(counts)]
    if diff.changed_columns:
        entries.append(
            Paragraph([("~ values of ", "muted"), (", ".join(diff.changed_columns), "warning")], wraps=False)
        )
    if not diff.key and diff.added and diff.removed:
        entries.append(remark("A `unique` test on a column gives a diff by key, which pairs changed rows."))
    entries += [Paragraph([(f"+ column {name}", "success")]) for name in diff.added_columns]
    entries += [Paragraph([(f"− column {name}", "error")]) for name in diff.removed_columns]
    entries += [
        Paragraph([(f"~ column {name}: {before} → {after}", "warning")])
        for name, before, after in diff.retyped_columns
    ]
    return TabContent(entries, GridData(diff.rows, compares=True) if diff.rows.data else None)


def lineage_sheet(state: AppState, node: Node, column: str, lineage: ColumnLineage) -> TabContent:
    title = [(f"{node.label}.", "bold"), (column, "bold warning"), _formula(lineage.expression)]
    entries = [Paragraph(title, Link(node.unique_id), indent=2)]
    for side, arrow, links in (("Comes from", "←", lineage.upstream), ("Goes to", "→", lineage.downstream)):
        gaps = lineage.gaps if arrow == "←" else ()
        entries.append(remark(side if links or gaps else f"{side} no other node."))
        for link in links:
            line: Line = [("  " * min(link.depth, 12) + f"{arrow} ", "faint")]
            line += [(f"{state.label(link.unique_id)}.", ""), (link.column, "primary")]
            line.append(_formula(link.expression))
            entries.append(Paragraph(line, Link(link.unique_id), indent=width(line[0][0]) + 2))
        entries += [remark(f"  ? It stops at {gap}.") for gap in gaps]
    return TabContent(entries)


def _formula(expression: str) -> Span:
    return f"  = {' '.join(expression.split())}" if expression else "", "muted"
