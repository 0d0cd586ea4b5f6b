"""The help: every key, and what each mark means."""

from __future__ import annotations

from itertools import zip_longest

from minidbt_tui import marks
from minidbt_tui.keys import GROUPS, Keymap
from minidbt_tui.text import Line, pad, spread

_COLUMN_WIDTH = 48
_LEGEND = (
    (marks.PHASES["done"], "Built, or passed"),
    (marks.PHASES["reused"], "Reused: nothing it reads changed"),
    (marks.PHASES["warned"], "Warning"),
    (marks.PHASES["failed"], "Failed"),
    (marks.PHASES["skipped"], "Skipped"),
    (marks.PHASES["running"], "Running"),
    (marks.PHASES["queued"], "Waiting"),
    (marks.PHASES["next"], "Next to run"),
    (marks.PHASES["idle"], "Not run yet"),
    (marks.SOURCE, "Source: read, not built"),
    (marks.INLINED, "Ephemeral: inlined in its children"),
    (marks.NOTHING_TO_BUILD, "Nothing to build, as in a metric"),
    (("2· 2✓", "muted"), "Tests, or a folder: not run, passed"),
    (marks.BREAKPOINT, "Breakpoint"),
    (marks.STALE["execute"], "Stale: a build would execute it"),
    (marks.STALE["maybe"], "Stale if a parent changes"),
    (("2‹ ›3", "muted"), "Parents and children not drawn"),
)


def help_lines(keymap: Keymap, room: int) -> list[Line]:
    blocks: list[list[Line]] = [
        [[(title, "bold")]]
        + [
            [(pad(keymap.labels(each.name), 10), "bold primary"), (each.title, "")]
            for each in actions
            if keymap.keys(each.name)
        ]
        for title, actions in GROUPS.items()
    ]
    blocks.append(
        [[("Marks", "bold")]] + [[(pad(mark, 10), roles), (text, "")] for (mark, roles), text in _LEGEND]
    )
    columns: list[list[Line]] = [[] for _ in range(max(room // _COLUMN_WIDTH, 1))]
    for block in blocks:
        min(columns, key=len).extend([*block, []])
    each = room // len(columns)
    return [
        [span for line in lines for span in spread(line or [], [], each)] for lines in zip_longest(*columns)
    ][:-1]
