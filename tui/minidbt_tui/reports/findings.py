"""The debugger's tabs: a trace, a model's CTEs, a diff, and a column's lineage."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.resources.findings import ColumnLineage, CteStep, Diff, Trace
from minidbt.resources.nodes import Node
from minidbt.resources.words import counted
from minidbt_tui.board import Board
from minidbt_tui.reports.sheet import Entry, Link, Place, Sheet, Table, remark
from minidbt_tui.text import Line, clip_middle, pad, width


def trace_sheet(trace: Trace) -> Sheet:
    origin = trace.origin or "unknown"
    roles = "bold warning" if trace.origin else "bold"
    cause = trace.explanation
    if cause.startswith(lead := f"In {origin}, the "):  # the line above says where
        cause = "The " + cause.removeprefix(lead)
    entries = [Entry([("origin: ", "muted"), (origin, roles), (f"\n{cause}", "")])]
    places = [f"{hop.place}.{hop.column}" if hop.column else hop.place for hop in trace.hops]
    room = min(max(map(width, places), default=0), 48)
    digits = max((len(f"{hop.count:,}") for hop in trace.hops), default=0)
    # From the origin down, so that a short pane shows the end that matters.
    for index, hop in reversed(list(enumerate(trace.hops))):
        is_origin = hop.place == trace.origin and all(
            later.place != hop.place for later in trace.hops[index + 1 :]
        )
        number = trace.line if is_origin and trace.file == hop.file and trace.line else hop.line
        line: Line = [
            ("▶ " if is_origin else "↓ " if index else "✗ ", "bold warning" if is_origin else "muted"),
            (pad(clip_middle(places[index], room), room), "bold warning" if is_origin else ""),
            (f"  {hop.count:>{digits},} {'row ' if hop.count == 1 else 'rows'}  ", ""),
            (hop.file.rpartition("/")[2] + (f":{number}" if number else ""), "muted"),
        ]
        link = Link(hop.unique_id, Place(hop.file, number), hop.sql, hop.place, hop.column)
        entries.append(Entry(line, link, wraps=False))
    if trace.evidence is None:
        return Sheet(entries)
    column = trace.hops[-1].column if trace.hops else None
    place = Place(trace.file, trace.line) if trace.file else None
    back = Link(origin_node(trace), place, title="evidence", column=column, rows=trace.evidence)
    entries[0] = Entry(entries[0].line, back)
    return Sheet(entries, Table(trace.evidence, "evidence", column))


def origin_node(trace: Trace) -> str | None:
    hops = [hop for hop in trace.hops if hop.place == trace.origin] or [
        hop for hop in trace.hops if hop.file == trace.file
    ]
    return hops[-1].unique_id if hops else None


def cte_note(step: CteStep) -> Line:
    if step.row_count is None:
        return [("✗ fails", "bold error")]
    if step.effect and step.input_count is not None:
        mark = "▲" if step.effect == "multiplied" else "▼"
        return [(f"{step.input_count:,} → {counted(step.row_count, 'row')} {mark}", "bold warning")]
    changed = step.input_count not in (None, step.row_count)
    return [((f"{step.input_count:,} → " if changed else "") + counted(step.row_count, "row"), "muted")]


def cte_sheet(node: Node, steps: Sequence[CteStep]) -> Sheet:
    room = min(max((width(step.name) for step in steps), default=0), 40)
    notes = {step.source_line: cte_note(step) for step in steps}
    entries = []
    for number, step in enumerate(steps, 1):
        line: Line = [(f"{number:>2} ", "faint"), (pad(step.name, room) + "  ", ""), *cte_note(step)]
        if step.error or step.effect:
            line.append(
                (f"  {step.error or f'a join {step.effect} rows'}", "error" if step.error else "warning")
            )
        place = Place(node.file, step.source_line, bool(step.error))
        link = Link(None, place, step.sql, step.name, notes=notes, eager=True)
        entries.append(Entry(line, link, wraps=False))
    return Sheet(entries)


def diff_sheet(diff: Diff) -> Sheet:
    if diff.unavailable:
        return Sheet([remark(diff.unavailable)])
    counts: Line = [
        (f"+{diff.added:,} added", "success" if diff.added else "muted"),
        (f"  −{diff.removed:,} removed", "error" if diff.removed else "muted"),
        (f"  ~{diff.changed:,} changed" if diff.key else "", "warning" if diff.changed else "muted"),
        (f"  by {', '.join(diff.key)}" if diff.key else "  by whole rows", "muted"),
    ]
    unchanged = not (diff.added or diff.removed or diff.changed)
    entries = [remark("The last rebuild changed no rows.") if unchanged else Entry(counts)]
    if not diff.key and diff.added and diff.removed:
        entries.append(remark("A `unique` test on a column gives a diff by key, which pairs changed rows."))
    entries += [Entry([(f"+ column {name}", "success")]) for name in diff.added_columns]
    entries += [Entry([(f"− column {name}", "error")]) for name in diff.removed_columns]
    entries += [
        Entry([(f"~ column {name}: {before} → {after}", "warning")])
        for name, before, after in diff.retyped_columns
    ]
    return Sheet(entries, Table(diff.rows, compares=True) if diff.rows.data else None)


def lineage_sheet(board: Board, node: Node, column: str, lineage: ColumnLineage) -> Sheet:
    entries = [Entry([(f"{node.label}.", "bold"), (column, "bold warning")], Link(node.unique_id))]
    for title, arrow, links in (("Comes from", "←", lineage.upstream), ("Goes to", "→", lineage.downstream)):
        entries.append(remark(title if any(link.depth for link in links) else f"{title} no other node."))
        for link in links:
            line: Line = [("  " * min(link.depth, 12) + f"{arrow} ", "faint")]
            line += [(f"{board.label(link.unique_id)}.", ""), (link.column, "primary")]
            line.append((f"  = {' '.join(link.expression.split())}" if link.expression else "", "muted"))
            entries.append(Entry(line, Link(link.unique_id), indent=width(line[0][0]) + 2))
    return Sheet(entries)
