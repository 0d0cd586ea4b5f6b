"""Lines of literal text, measured in terminal cells.

Nothing here is markup, so users' names and values show as they are. rich measures text that is not ASCII,
and is imported only when there is some.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

# Text, and its roles, such as "bold error". Each front end gives the roles their colours.
Span = tuple[str, str]
Line = list[Span]

# Control characters but the tab, and the marks that reorder or break a line.
_CONTROLS = "\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_UNSAFE_IN_STREAM = f"[{_CONTROLS}]"
_UNSAFE_ON_SCREEN = f"[{_CONTROLS}\t\ud800-\udfff]"  # with halves of surrogate pairs
_CONTROL_PICTURES = 0x2400
_LEAST_ROOM_FOR_TWO_PARTS = 8


def escaped(text: str) -> str:
    """For a stream: the text with a backslash escape for each control character."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE_IN_STREAM, lambda found: found[0].encode("unicode_escape").decode(), text)


def visible(text: str) -> str:
    """For a screen: the text with a symbol, one cell wide, for each control character."""
    return text if text.isprintable() else re.sub(_UNSAFE_ON_SCREEN, _picture, text)


def _picture(match: re.Match[str]) -> str:
    if match[0] == "\n":
        return "↵"
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 32 else "�"


def width(text: str) -> int:
    """The terminal cells that `text` takes."""
    return len(text) if text.isascii() else _measured(text)


@lru_cache(4096)
def _measured(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(visible(text))


def line_width(line: Line) -> int:
    return sum([width(text) for text, _ in line])


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)


def paragraph(text: str, indent: str = "", roles: str = "") -> list[Line]:
    """The text split at its newlines, with `indent` before each line."""
    return [[(indent, ""), (line.removesuffix("\r"), roles)] for line in text.split("\n")]


def cut(text: str, room: int) -> str:
    """The longest beginning that fits, of text that is too wide for `room`."""
    if text.isascii():
        return text[:room]
    from rich.cells import set_cell_size

    fitted = set_cell_size(text, room)
    # rich fills the cell that half a wide character would take.
    return fitted if text.startswith(fitted) else fitted[:-1]


def clip(text: str, room: int) -> str:
    """The text made `visible`, ending in "…" if it does not fit."""
    text = visible(text)
    if width(text) <= room:
        return text
    if room <= 0:
        return ""
    return cut(text, room - 1).rstrip() + "…"


def clip_middle(text: str, room: int) -> str:
    """Like `clip`, with the "…" in the middle: names and paths often differ only at their ends."""
    text = visible(text)
    if width(text) <= room or room < _LEAST_ROOM_FOR_TWO_PARTS:
        return clip(text, room)
    tail = cut(text[::-1], room // 2).rstrip()[::-1]
    return clip(text, room - width(tail)) + tail


def shorten(name: str, room: int, peers: Iterable[str]) -> str:
    """Fit a name to `room`, keeping a part that none of its `peers` has. A prefix like `int_` goes first."""
    if width(name) <= room or room < _LEAST_ROOM_FOR_TWO_PARTS:
        return clip(name, room)
    others = [each for each in peers if each != name]
    word_starts = [match.end() for match in re.finditer(r"[_.]+(?=.)", name)]
    longest_tail = next((start for start in range(len(name)) if width(name[start:]) < room), 0)
    starts = [0, *word_starts, longest_tail]
    if word_starts:
        prefix = name[: word_starts[0]]
        if len(prefix) <= 4 or any(each.startswith(prefix) for each in others):
            starts.insert(0, len(prefix))
    for start in starts:
        short = clip(f"…{name[start:]}" if start else name, room)
        is_cut_twice = start and short.endswith("…")
        if not is_cut_twice and not any(short.strip("…") in each for each in others):
            return short
    return clip_middle(name, room)


def align(text: str, room: int, right: bool = False) -> str:
    """The text, with spaces up to `room`. Longer text stays whole."""
    space = " " * (room - width(text))
    return space + text if right else text + space


def pad(text: str, room: int, right: bool = False) -> str:
    """Exactly `room` cells: the text is clipped or aligned."""
    return align(clip(text, room), room, right)


def clip_line(line: Line, room: int) -> Line:
    """The line, ending in "…" if it is wider than `room`."""
    if line_width(line) <= room:
        return line
    kept: Line = []
    for text, roles in line:
        if width(text) >= room:
            return [*kept, (clip(text + " ", room), roles)]
        kept.append((text, roles))
        room -= width(text)
    return kept


def spread(left: Line, right: Line, room: int) -> Line:
    """`left` and `right` at the two ends of a line. If they do not both fit, `left` is clipped."""
    room -= line_width(right)
    left = clip_line(left, room)
    return [*left, (" " * (room - line_width(left)), ""), *right]


def wrap(line: Line, room: int, indent: int = 0) -> list[Line]:
    """Break at spaces where there are any, and at every newline. Later lines start at `indent`."""
    from rich.cells import cell_len, chop_cells

    indent = min(indent, room // 2)
    lines: list[Line] = [[]]
    used = 0
    for text, roles in line:
        for word in re.findall(r"\n|[^\S\n]+|\S+", text.expandtabs(4).replace("\r\n", "\n")):
            pieces = [word] if word == "\n" else chop_cells(visible(word), max(room - indent, 2))
            for piece in pieces:
                if piece == "\n" or used + cell_len(piece) > room:
                    lines.append([(" " * indent, "")])
                    used = indent
                    if piece.isspace():
                        continue
                lines[-1].append((piece, roles))
                used += cell_len(piece)
    return lines
