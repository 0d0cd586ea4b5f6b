"""Lines of literal text. Nothing here is markup, so users' names and values show as they are."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rich.cells import cell_len, chop_cells, set_cell_size

Span = tuple[str, str]  # text, and the palette's roles for it, such as "bold error"
Line = list[Span]

# Control characters, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400


def visible(text: str) -> str:
    """The text with a picture in place of each character that a terminal would obey."""
    return text if text.isprintable() else _UNSAFE.sub(_picture, text)


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return "↵" if code == 10 else chr(_CONTROL_PICTURES + code) if code < 32 else "�"


def width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(visible(text))


def line_width(line: Line) -> int:
    return sum([width(text) for text, _ in line])


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)


def clip(text: str, room: int) -> str:
    text = visible(text)
    if width(text) <= room:
        return text
    return set_cell_size(text, room - 1).rstrip() + "…" if room > 0 else ""


def clip_middle(text: str, room: int) -> str:
    """For names and paths, which often differ only at their ends."""
    text = visible(text)
    if width(text) <= room or room < 8:
        return clip(text, room)
    tail = set_cell_size(text[::-1], room // 2).rstrip()[::-1]
    return clip(text, room - cell_len(tail)) + tail


def shorten(name: str, room: int, peers: Iterable[str]) -> str:
    """Keep a part of the name that none of its peers has, and drop a prefix such as `int_` first."""
    if width(name) <= room or room < 8:
        return clip(name, room)
    others = [each for each in peers if each != name]
    words = [match.end() for match in re.finditer(r"[_.]+(?=.)", name)]
    is_prefixed = bool(words) and (words[0] <= 4 or any(each.startswith(name[: words[0]]) for each in others))
    tails = (start for start in range(len(name)) if width(name[start:]) < room)
    for start in [*words[:is_prefixed], 0, *words, next(tails, 0)]:
        short = clip("…" * bool(start) + name[start:], room)
        is_cut_twice = start and short.endswith("…")
        if not is_cut_twice and not any(short.strip("…") in each for each in others):
            return short
    return clip_middle(name, room)


def pad(text: str, room: int, right: bool = False) -> str:
    text = clip(text, room)
    space = " " * (room - width(text))
    return space + text if right else text + space


def clip_line(line: Line, room: int) -> Line:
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
    """`left` and `right` at the two ends of a line; `left` gives way."""
    room -= line_width(right)
    left = clip_line(left, room)
    return [*left, (" " * (room - line_width(left)), ""), *right]


def wrap(line: Line, room: int, indent: int = 0) -> list[Line]:
    """Break at spaces where there are any, and at every newline. Later lines start at `indent`."""
    indent = min(indent, room // 2)
    lines: list[Line] = [[]]
    used = 0
    for text, roles in line:
        for word in re.findall(r"\n|[^\S\n]+|\S+", text.expandtabs(4).replace("\r\n", "\n")):
            for piece in [word] if word == "\n" else chop_cells(visible(word), max(room - indent, 2)):
                if piece == "\n" or used + cell_len(piece) > room:
                    lines.append([(" " * indent, "")])
                    used = indent
                    if piece.isspace():
                        continue
                lines[-1].append((piece, roles))
                used += cell_len(piece)
    return lines


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    minutes, rest = divmod(round(seconds), 60)
    return f"{seconds:.1f} s" if minutes < 2 else f"{minutes} min {rest} s"


def byte_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"
