import random

from rich.cells import cell_len

from minidbt.cli.streams import render
from minidbt.report.tables import table
from minidbt.report.text import escaped
from minidbt.report.units import compact_duration
from minidbt.resources.rows import Rows


def drawn(rows, **options):
    return [render(line) for line in table(rows, **options)]


def test_control_characters_are_spelt_out():
    assert escaped("a\x1b[2J\r\n\x9b\u202eé山") == "a\\x1b[2J\\r\\n\\x9b\\u202eé山"
    assert render([("\x07", "error")], colour=True) == "\x1b[31m\\x07\x1b[0m"


def test_wide_characters_align_and_null_differs_from_text():
    rows = Rows(("name", "n"), data=[("山田 花", 5), (None, 120), ("", None), ("null", 1), ("e\u0301 ", 2)])
    assert drawn(rows) == [
        "name        n",
        "───────  ────",
        "山田 花     5",
        "null      120",
        "''       null",
        "'null'      1",
        "'e\u0301 '        2",
    ]


def test_a_table_fits_the_terminal():
    chance = random.Random(2)
    for _ in range(100):
        columns = tuple(f"c{i}" for i in range(chance.randint(1, 20)))
        row = tuple("".join(chance.choices("a山\n ", k=chance.randrange(60))) for _ in columns)
        room = chance.randint(30, 160)
        assert max(map(cell_len, drawn(Rows(columns, data=[row]), indent="  ", room=room))) <= room


def test_a_secret_is_hidden_before_its_cell_is_cut():
    secret = "s3cret" * 20
    rows = Rows(("a",), data=[(secret,)])
    assert drawn(rows, room=40, mask=lambda text: text.replace(secret, "*****"))[2] == "*****"


def test_durations():
    seconds = (0.004, 59.999, 125, 7500, 200_000)
    assert list(map(compact_duration, seconds)) == ["0.00s", "1m 00s", "2m 05s", "2h 05m", "2d 7h"]
