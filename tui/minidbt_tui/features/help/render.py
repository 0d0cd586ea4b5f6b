"""The help's sections, in as many columns as fit."""

from __future__ import annotations

from itertools import zip_longest

from minidbt.report.text import Line, pad, spread
from minidbt_tui import marks
from minidbt_tui.keys import Group, Keymap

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
    columns: list[list[Line]] = [[] for _ in range(max(room // _COLUMN_WIDTH, 1))]
    for section in [*(_keys_section(keymap, group) for group in Group), _marks_section()]:
        min(columns, key=len).extend([*section, []])
    column_width = room // len(columns)
    lines = [
        [span for part in parts for span in spread(part or [], [], column_width)]
        for parts in zip_longest(*columns)
    ]
    return lines[:-1]  # without the gap below the last section


def _keys_section(keymap: Keymap, group: Group) -> list[Line]:
    lines: list[Line] = [[(group.value, "bold")]]
    for action in keymap.actions:
        if action.group is group and keymap.keys(action.name):
            lines.append([(pad(keymap.labels(action.name), 10), "bold primary"), (action.title, "")])
    return lines


def _marks_section() -> list[Line]:
    lines: list[Line] = [[("Marks", "bold")]]
    for (mark, roles), text in _LEGEND:
        lines.append([(pad(mark, 10), roles), (text, "")])
    return lines
