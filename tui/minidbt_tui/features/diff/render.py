"""The counts, columns and rows that a rebuild changed."""

from __future__ import annotations

from minidbt.report.text import Line
from minidbt.resources.findings import Diff
from minidbt_tui.content import GridData, Paragraph, TabContent, remark


def diff_content(diff: Diff) -> TabContent:
    if diff.unavailable:
        return TabContent([remark(diff.unavailable)])
    counts: Line = [
        (f"+{diff.added:,} added", "success" if diff.added else "muted"),
        (f"  −{diff.removed:,} removed", "error" if diff.removed else "muted"),
    ]
    if diff.key:
        counts.append((f"  ~{diff.changed:,} changed", "warning" if diff.changed else "muted"))
        counts.append((f"  by {', '.join(diff.key)}", "muted"))
    else:
        counts.append(("  by whole rows", "muted"))
    unchanged = not (diff.added or diff.removed or diff.changed)
    paragraphs = [remark("The last rebuild changed no rows.") if unchanged else Paragraph(counts)]
    if diff.changed_columns:
        paragraphs.append(
            Paragraph([("~ values of ", "muted"), (", ".join(diff.changed_columns), "warning")], wraps=False)
        )
    if not diff.key and diff.added and diff.removed:
        paragraphs.append(
            remark("A `unique` test on a column gives a diff by key, which pairs changed rows.")
        )
    paragraphs += [Paragraph([(f"+ column {name}", "success")]) for name in diff.added_columns]
    paragraphs += [Paragraph([(f"− column {name}", "error")]) for name in diff.removed_columns]
    paragraphs += [
        Paragraph([(f"~ column {name}: {before} → {after}", "warning")])
        for name, before, after in diff.retyped_columns
    ]
    return TabContent(paragraphs, GridData(diff.rows, compares=True) if diff.rows.data else None)
