"""Seeded properties of the seed reader: it never crashes, and what it loads is what was written."""

import csv
import io
import random
from decimal import Decimal

import duckdb
import pytest

from minidbt.adapters.base.adapter import Adapter
from minidbt.errors import ProjectError
from minidbt.seeds.reader import read_seed
from tests.support.projects import SAMPLE

PIECES = [
    *',;|\t"\\\n\r .-+$%e0159T:Z',
    "\r\n",
    '""',
    "null",
    "é",
    "\u00a0",
    "−",
    "\0",
    "1e999",
    "9" * 45,
    "sep=",
]
WORDS = [
    "tea",
    "a,b",
    "x;y",
    'say "hi"',
    "two\nlines",
    "雪",
    "it's",
    "NA",
    "c:\\dir\\",
    "=1+1",
    "a|b",
    "tab\t.",
]
DECLARED = ["integer", "decimal(12,2)", "date", "timestamp", "boolean", "varchar"]


def mutated(text, chance):
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice([0, 0, 1, 3, 30])
        text = text[:start] + chance.choice(["", *chance.choices(PIECES, k=3)]) + text[end:]
    return text


def test_a_mutated_file_loads_into_its_types_or_is_refused_with_a_line(tmp_path):
    chance, path = random.Random(1), tmp_path / "s.csv"
    samples = ["".join(seed.read_text().splitlines(True)[:5]) for seed in sorted(SAMPLE.glob("seeds/*.csv"))]
    samples += [
        'a;b;c\n1,5;"$1,200";2024-01-01T10:00:00+02:00\n1.234,5;$3;2024-01-01T10:00:00Z\n',
        "a\n1e5\n.5\n",
    ]
    cells, refused = {}, 0
    for _ in range(2000):
        text = mutated(chance.choice(samples), chance)
        path.write_bytes(text.encode())
        typed = {name: chance.choice(DECLARED) for name in ("a", "b", "id") if chance.random() < 0.2}
        try:
            table = read_seed(path, "s.csv", chance.choice([None, None, ",", ";"]), typed)
        except ProjectError as error:
            assert error.path == "s.csv" and error.line, text
            refused += 1
            continue
        assert {len(row) for row in table.rows} <= {len(table.columns)}, text
        assert len({name.lower() for name in table.columns}) == len(table.columns), text
        for place, sql_type in enumerate(table.sql_types(Adapter.seed_types)):
            if not table.declared[place]:
                cells.setdefault(sql_type, set()).update(row[place] for row in table.rows)
    assert 0 < refused < 1500
    with duckdb.connect() as database:
        for sql_type, values in cells.items():
            uncastable = f"select v from unnest(?::varchar[]) t(v) where try_cast(v as {sql_type}) is null"
            assert database.execute(uncastable, [sorted(values - {None})]).fetchall() == [], sql_type


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_what_a_csv_writer_wrote_comes_back(tmp_path, delimiter):
    chance, path = random.Random(delimiter), tmp_path / "s.csv"
    makers = [
        lambda: chance.choice(WORDS),
        lambda: f"0{chance.randrange(10**4)}",
        lambda: chance.randrange(-(10 ** chance.randint(1, 45)), 10**9),
        lambda: Decimal(chance.randrange(10 ** chance.randint(1, 25))).scaleb(-chance.randint(4, 6)),
    ]
    for _ in range(100):
        columns = chance.choices(makers, k=chance.randint(2, 5))
        rows = [[make() for make in columns] for _ in range(chance.randint(1, 6))]
        text = io.StringIO()
        writer = csv.writer(
            text, delimiter=delimiter, lineterminator=chance.choice(["\n", "\r\n"]),
            quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )  # fmt: skip
        writer.writerows([[f"c{place}" for place in range(len(columns))], *rows])
        path.write_bytes(text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig"])))
        loaded = read_seed(path, "s.csv", None, {}).rows
        back = [
            [type(v)(cell) for v, cell in zip(*pair, strict=True)] for pair in zip(rows, loaded, strict=True)
        ]
        assert back == rows, text.getvalue()
