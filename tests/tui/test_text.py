"""Text is cut and wrapped by the cells that it takes, and nothing in it reaches the terminal as a command."""

import random

from rich.cells import cell_len

from minidbt.report.text import clip, clip_middle, line_width, pad, plain, visible, wrap
from minidbt_tui.features.code.highlight import highlight

PIECES = [
    "a",
    "order_id",
    " ",
    "顧客",
    "é",
    "\n",
    "\t",
    "\x1b[2J",
    "\x9b",
    "\u202e",
    "[red]",
    "🙂",
    "'",
    "{{",
    "/*",
]


def samples():
    chance = random.Random(0)
    for _ in range(500):
        yield "".join(chance.choices(PIECES, k=chance.randint(0, 30))), chance.randint(2, 40)


def test_nothing_overflows_its_room_or_keeps_a_control_character():
    for text, room in samples():
        assert visible(text).isprintable()
        assert cell_len(clip(text, room)) <= room
        assert cell_len(clip_middle(text, room)) <= room
        assert cell_len(pad(text, room)) == room
        assert all(line_width(line) <= room for line in wrap([(text, "")], room, indent=room // 3))


def test_wrapping_and_highlighting_lose_no_text():
    for text, room in samples():
        wrapped = "".join(map(plain, wrap([(text, "")], room)))
        assert wrapped.replace(" ", "") == visible("".join(text.split()))
        for language in ("sql", "yml", "py", "csv"):
            assert "\n".join(map(plain, highlight(text, language))) == text.expandtabs(4).rstrip()
