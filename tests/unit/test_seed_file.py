import pytest
import yaml

from minidbt.adapters.base.adapter import Adapter
from minidbt.errors import ProjectError
from minidbt.seeds.reader import read_seed


@pytest.fixture
def read(tmp_path):
    def read(content, delimiter=None, **typed):
        path = tmp_path / "s.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_seed(path, "seeds/s.csv", delimiter, typed)

    return read


def column_file(cells, delimiter):
    return f"id{delimiter}v\n" + "".join(f'1{delimiter}"{cell}"\n' for cell in cells)


SAME = object()
COLUMNS = [
    # cells, separator, kind, loaded, words of the notice
    (["1", "-5", "", "NULL"], ",", "integer", ["1", "-5", None, None], None),
    (["1.0", "2.00", "1e3", "+4"], ",", "integer", ["1", "2", "1000", "4"], None),
    ([" 1", "2 ", " "], ",", "integer", ["1", "2", None], None),
    (["", "null"], ",", "integer", [None, None], None),
    (["2147483647", "-2147483648"], ",", "integer", SAME, None),
    (["2147483648"], ",", "bigint", SAME, None),
    (["9223372036854775808"], ",", "decimal", SAME, None),
    (["1234567890123456.789", "0.125"], ",", "decimal", SAME, None),
    (["1" * 39], ",", "text", SAME, "all its digits"),
    (["0.30000000000000004", "0.10000000000000001", "1e300"], ",", "float", SAME, None),
    (["0", "0.5"], ",", "float", SAME, None),
    (["12", "007"], ",", "text", SAME, "leading zeros"),
    (["+46701234567"], ",", "text", SAME, "plus signs"),
    (["nan", "inf", "1_000", "١٢"], ",", "text", SAME, None),
    (["+46", "+1"], ",", "text", SAME, "plus signs"),
    (["46701234567", "+46701234568"], ",", "text", SAME, "plus signs"),
    (["+4", "-3"], ",", "integer", ["4", "-3"], None),
    (["12E3", "4100"], ",", "text", SAME, "code"),
    (["1e3"], ",", "text", SAME, "code"),
    (["1e3", "2.5e-2"], ",", "float", SAME, None),
    (["4.00638E+12", "5"], ",", "bigint", ["4006380000000", "5"], "spreadsheet"),
    (["0.5", "0.10", "0.15", "0.9"], ",", "float", SAME, None),
    (["101,102,103", "1,234.5"], ",", "text", SAME, "list"),
    (["555 123 456", "1 234.5"], ",", "text", SAME, "list"),
    (["9007199254740993", "1.5"], ",", "decimal", SAME, None),
    (["1.9", "1.10"], ",", "text", SAME, "version"),
    (["2", "2.2", "2.20"], ",", "text", SAME, "version"),
    (["1.10", "2.50", "3.5", "10", "1"], ",", "float", SAME, None),
    (["2.5", "2.50", "2.05"], ",", "float", SAME, None),
    (["52.520", "48.137"], ",", "float", SAME, None),
    (["52.520", "48.137"], "\t", "float", SAME, None),
    (["52.520", "48.137"], ";", "text", SAME, "fraction"),
    (["52.520", "8.5"], ";", "float", SAME, None),
    (["52.520", "8,5"], ";", "text", SAME, "points"),
    (["52.520", "48,137"], ";", "text", SAME, "fraction"),
    (["1,234", "7"], ",", "text", SAME, "fraction"),
    (["1,234", "7"], ";", "text", SAME, "fraction"),
    (["1,234"], "\t", "text", SAME, "fraction"),
    (["1,234", "7.5"], ",", "text", SAME, "separate items"),
    (["101,102,103", "204,305"], ",", "text", SAME, "separate items"),
    (["101,102,103", "204,305"], ";", "text", SAME, "separate items"),
    (["1,2", "5,10"], ",", "text", SAME, "separate items"),
    (["1,2", "5,10"], "|", "text", SAME, "separate items"),
    (["12,5", "0,75"], ",", "text", SAME, "separate items"),
    (["1,2,3"], ",", "text", SAME, None),
    (["1,5", "2.5"], ";", "text", SAME, "decimal mark"),
    (["1,234.50", "12,34,567"], ",", "float", ["1234.50", "1234567"], None),
    (["1.234,50", "2.000"], ",", "float", ["1234.50", "2000"], None),
    (["12,5", "0,75", "3"], ";", "float", ["12.5", "0.75", "3"], None),
    (["01,5", "2,5"], ";", "text", SAME, "leading zeros"),
    (["1.234,5", "1\u00a0000"], ";", "float", ["1234.5", "1000"], None),
    (["1 200", "12,5"], ";", "float", ["1200", "12.5"], None),
    (["1'200", "7"], ",", "integer", ["1200", "7"], None),
    (["555 123 456"], ",", "text", SAME, "spaces"),
    (["192.168.100.200"], ";", "text", SAME, "points"),
    (["$1,200", "-$3.50"], ",", "text", SAME, "sign $"),
    (["5%", "7.5%"], ",", "text", SAME, "sign %"),
    (["0.05", "5%"], ",", "text", SAME, "sign %"),
    (["5 €", "$5"], ",", "text", SAME, "sign €"),
    (["−5", "3"], ",", "integer", ["-5", "3"], None),
    (["1", "#N/A"], ",", "text", SAME, "#N/A"),
    (["True", " FALSE"], ",", "boolean", ["true", "false"], None),
    (["yes", "no", " lead", " "], ",", "text", SAME, None),
    (["2024-02-29", "2024-1-5"], ",", "date", ["2024-02-29", "2024-01-05"], None),
    (["2023-02-29"], ",", "text", SAME, None),
    (["03/04/2024", "25.12.2024"], ",", "text", SAME, "YYYY-MM-DD"),
    (["1", "2", "3", "(4.5)"], ",", "text", SAME, "(4.5)"),
    (["1", "x"], ",", "text", SAME, None),
    (["2024-01-01T10:00:00"], ",", "timestamp", ["2024-01-01 10:00:00"], None),
    (["2024-01-01 1:02:03"], ",", "timestamp", ["2024-01-01 01:02:03"], None),
    (["2024-01-01T10:00:00.5Z"], ",", "timestamp", ["2024-01-01 10:00:00.500000"], None),
    (["2024-01-01T10:00+02:00"], ",", "timestamp", ["2024-01-01 08:00:00"], "UTC"),
    (["2024-01-01", "2024-01-01 10:00:00"], ",", "text", SAME, None),
]


@pytest.mark.parametrize(("cells", "delimiter", "kind", "loaded", "notice"), COLUMNS)
def test_a_column_gets_a_type_that_keeps_its_values(read, cells, delimiter, kind, loaded, notice):
    table = read(column_file(cells, delimiter), delimiter)
    assert table.kinds[1] == kind
    assert [row[1] for row in table.rows] == (cells if loaded is SAME else loaded)
    assert [notice in warning.message for warning in table.warnings] == ([True] if notice else [])


@pytest.mark.parametrize(
    ("declared", "cells", "loaded"),
    [
        ("varchar", ["1.0", " x", "null"], ["1.0", " x", None]),
        ("integer", ["01", "1,200"], ["1", "1200"]),
        ("decimal(6, 2)", ["1,2", "3"], ["1.2", "3"]),
        ("decimal(8, 2)", ["$1,200", "7"], ["1200", "7"]),
        ("double", ["5%", "7.5%"], ["5", "7.5"]),
        ("double", ["1,5", "NaN"], ["1.5", "NaN"]),
        ("date", ["2024-01-02", "25/12/2024", "1/1/2024"], ["2024-01-02", "2024-12-25", "2024-01-01"]),
        ("date", ["1/1/2024"], ["2024-01-01"]),
        ("date", ["03/04/2024", "25/12/2024"], ["2024-04-03", "2024-12-25"]),
        ("date", ["3/4/2024", "12/25/2024"], ["2024-03-04", "2024-12-25"]),
    ],
)
def test_a_declared_column_is_read_for_its_type(read, declared, cells, loaded):
    table = read(column_file(cells, ","), v=declared)
    assert [row[1] for row in table.rows] == loaded
    assert table.sql_types(Adapter.seed_types) == ["integer", declared]


def test_rounding_to_a_declared_integer_is_announced(read):
    (warning,) = read("v\n1\n19.75\n", v="bigint").warnings
    assert (warning.location, "rounded" in warning.message) == ("seeds/s.csv:3", True)


def test_a_decimal_gets_the_scale_that_it_needs(read):
    assert read("v\n1234567890123456.789\n").sql_types(Adapter.seed_types) == ["decimal(38,3)"]


def test_another_column_may_show_a_fraction_but_never_thousands(read):
    assert read("a;b;c\n1,234;1.234;0,5\n").rows == [("1.234", "1.234", "0.5")]
    assert read("a;b;c\n1,234;1.234;0,5\n").kinds == ("float", "text", "float")
    assert read("a;b;c\n1,234;1.234;0.5\n").rows == [("1,234", "1.234", "0.5")]
    assert read("a;b;c\n1,234;1.234;0.5\n").kinds == ("text", "float", "float")


@pytest.mark.parametrize(
    ("text", "declared", "loaded"),
    [
        ("v;fee\n52.520;12,5\n", "decimal(9,6)", "52.520"),
        ("v;fee\n52.520;12,5\n", "integer", "52520"),
        ("v;fee\n1.000;12,5\n", "integer", "1000"),
        ("v;fee\n1,000;12,5\n", "integer", "1"),
        ("v;id\n52.520;1\n", "double", "52.520"),
        ("v;id\n52,520;1\n", "double", "52.520"),
        ("v;id\n2.450;1\n", "integer", "2450"),
        ("v,id\n1.000,1\n", "integer", "1"),
    ],
)
def test_a_declared_type_settles_two_readings(read, text, declared, loaded):
    table = read(text, text[1], v=declared)
    assert (table.rows[0][0], table.warnings) == (loaded, ())


def test_a_double_beside_decimal_commas_is_a_fraction_as_in_dbt(read):
    table = read("lat;fee\n52.520;12,5\n", ";", lat="double")
    assert table.rows == [("52.520", "12.5")]
    assert ["decimal(18,3)" in warning.hint for warning in table.warnings] == [True]


@pytest.mark.parametrize(
    ("cells", "delimiter", "declared", "says"),
    [
        (["7", "1,234"], ",", "double", "may be 1234 or 1.234"),
        (["7", "1,234"], ",", "decimal(18,4)", "may be 1234 or 1.234"),
        (["7", "$1,234"], ",", "double", "may be 1234 or 1.234"),
        (["7", "1.200"], ";", "decimal(8,2)", "may be 1200 or 1.200"),
        (["7", "1.000"], ";", "integer", "may be 1000 or 1.000"),
        (["8,5", "52.520"], ";", "double", "may be 52520 or 52.520"),
        (["48,137", "52.520"], ";", "double", "may be 52520 or 52.520"),
        (["7", "1,2"], ",", "integer", "not a whole number"),
        (["7", "1,2,3"], ",", "integer", "not a number"),
        (["7", "(4.5)"], ",", "double", "not a number"),
        (["1.5", "2,5"], ";", "double", "another decimal mark"),
        (["0.05", "5%"], ",", "double", "unit"),
        (["$5", "€5"], ",", "double", "unit"),
        (["2024-01-02", "03/04/2024"], ",", "date", "day or the month"),
    ],
)
def test_a_declared_cell_with_no_one_value_is_refused(read, cells, delimiter, declared, says):
    with pytest.raises(ProjectError, match=says) as caught:
        read(column_file(cells, delimiter), delimiter, v=declared)
    assert caught.value.problem.location == "seeds/s.csv:3"
    assert repr(cells[1]) in caught.value.message and "declare" in caught.value.hint.lower()


@pytest.mark.parametrize(
    ("cells", "delimiter"), [case[:2] for case in COLUMNS if case[2] == "text" and case[4]]
)
def test_each_line_that_a_notice_shows_does_what_it_says(read, cells, delimiter):
    text = column_file(cells, delimiter)
    (warning,) = read(text, delimiter).warnings
    for advice in warning.hint.splitlines():
        typed = yaml.safe_load(advice.split("`")[1])["column_types"]
        table = read(text, delimiter, **typed)
        loaded = table.rows[warning.line - 2][1]
        assert table.warnings == ()
        assert advice.startswith(f"To load it as {loaded},") or [row[1] for row in table.rows] == cells


def test_a_notice_offers_each_reading(read):
    (warning,) = read("on;fee\n52.520;12,5\n", ";").warnings
    assert warning.hint.splitlines() == [
        'To keep it as written, give the seed `column_types: {"on": text}`.',
        'To load it as 52520, give it `column_types: {"on": bigint}`.',
        'To load it as 52.520, give it `column_types: {"on": "decimal(18,3)"}`.',
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffid,town\r\n1,Lund\r\n2,Porto",
        "id,town\r1,Lund\r2,Porto\r",
        "id;town\n1;Lund\n2;Porto\n",
        "id\ttown\n1\tLund\n2\tPorto\n",
        "id|town\n1|Lund\n2|Porto\n",
        "sep=;\nid;town\n1;Lund\n2;Porto\n",
        "\n\nid,town\n\n1,Lund\n  \n2,Porto\n\n",
        "id, town\n1, Lund\n2, Porto\n",
        'id, town\n1, "Lund"\n2, "Porto"\n',
        "id ,town \n1  ,Lund \n2  ,Porto\n",
        "'id','town'\n1,'Lund'\n2,'Porto'\n",
        "id,town\n1,Lund,\n2,Porto,,\n",
        "Towns,\n,\nid,town\n1,Lund\n2,Porto\n",
        "Our towns\nid,town\n1,Lund\n2,Porto\n",
        "Towns, by size;\n;\nid;town\n1;Lund\n2;Porto\n",
        ",\nid,town\n1,Lund\n2,Porto\n",
        "# exported today\n# by the office\nid,town\n1,Lund\n2,Porto\n",
    ],
)
def test_files_as_people_save_them(read, text):
    table = read(text)
    assert (table.columns, table.rows) == (("id", "town"), [("1", "Lund"), ("2", "Porto")])


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("tags\nred;green\nblue;grey\n", ("tags",), [("red;green",), ("blue;grey",)]),
        ("a\n1\n\n2\n", ("a",), [("1",), (None,), ("2",)]),
        ("a,b\n1,2\n,\n", ("a", "b"), [("1", "2"), (None, None)]),
        ("id,,id\n1,2,3\n", ("id", "b", "id_2"), [("1", "2", "3")]),
        (",town\n0,Lund\n", ("a", "town"), [("0", "Lund")]),
        ("town,\nLund,x\nGraz,y\n", ("town", "b"), [("Lund", "x"), ("Graz", "y")]),
        ("a,b\n", ("a", "b"), []),
        ("a,b\n'x',''\n", ("a", "b"), [("'x'", "''")]),
        ("a,b\nx,''\n", ("a", "b"), [("x", None)]),
        ("a,b,c\n1,x,y\n2,z\n", ("a", "b", "c"), [("1", "x", "y"), ("2", "z", None)]),
        ('a,b\n1,"x\r\ny"\n', ("a", "b"), [("1", "x\r\ny")]),
        ('a,b\n1,"say \\"hi\\", then"\n', ("a", "b"), [("1", 'say "hi", then')]),
        ('a,b\n1,"Ajax" brand\n', ("a", "b"), [("1", '"Ajax" brand')]),
        ('a,b\n1,"c:\\"\n', ("a", "b"), [("1", "c:\\")]),
    ],
)
def test_nothing_is_guessed_in_a_sound_file(read, text, columns, rows):
    table = read(text)
    assert (table.columns, table.rows) == (columns, rows)


@pytest.mark.parametrize(
    ("content", "line", "says"),
    [
        ("", 1, "no header"),
        ("a,b\n1,x\n2,Malmö\n".encode("cp1252"), 3, "UTF-8"),
        ("a,b\n".encode("utf-16-le"), 1, "UTF-8"),
        ('a,b\n1,"two\nlines"\n\n2,x,y\n', 5, "3 values"),
        ('a,b\n1,x\n2,"open\n3,y\n', 3, "not closed"),
        ("a,b,c\n1,x,5\n2,6\n", 3, "line up"),
        ("a,b\n1,x\n2 rows exported\n", 3, "line up"),
        ("a,b\nx,y\na,b\nz,w\n", 3, "repeats the header"),
        ("1,Lund\n2,Porto\n", 1, "looks like data"),
        ("Lund,94000\nPorto,230000\n", 1, "looks like data"),
        ("2024-01-01,n/a\n2024-01-02,5\n", 1, "looks like data"),
        ("10\n20\n", 1, "looks like data"),
        ("Staff,,\n,,\nIlse,Varg,Deck\nOmar,Tull,Galley\n", 1, "title or the header"),
        ("Full name\nVarg, Ilse, Deck\nTull, Omar, Galley\n", 2, "3 values"),
        ("name\nIlse,deck\nOmar,5\n", 2, "is a title, delete it"),
    ],
)
def test_a_refusal_names_the_file_the_line_and_the_cause(read, content, line, says):
    with pytest.raises(ProjectError) as caught:
        read(content)
    assert caught.value.problem.location == f"seeds/s.csv:{line}"
    assert says in str(caught.value)


def test_a_row_knows_its_line(read):
    table = read('Title,\n,\na,b\n1,"x\ny"\n\n2,z\n')
    assert [table.line_of(0), table.line_of(1)] == [4, 7]


def test_a_cell_may_be_long(read):
    assert read("a,b\n1," + "x" * 500_000).rows == [("1", "x" * 500_000)]


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("Places,,Sizes\ntown,region,size\nLund,south,5\n", 1, "without a name"),
        ("size,10,20\nS,1,2\n", 1, "looks like data"),
        ("a,b\n1,2\n,\n,\n", 3, "empty cells"),
        ("a,b\n1,2\n3\n", 3, "fewer values"),
    ],
)
def test_doubtful_rows_are_loaded_with_a_notice(read, text, line, says):
    assert [(says in w.message, w.line, w.name) for w in read(text).warnings] == [(True, line, "SeedNotice")]


@pytest.mark.parametrize(
    "text",
    [
        "Full name,,\nIlse,Varg,Deck\nOmar,Tull,Galley\n",
        "Full name,,\nIlse,absent,Deck\nOmar,5,Galley\n",
        "# of crew,,\nIlse,Varg,Deck\nOmar,Tull,Galley\n",
        "name,,\nilse,varg,deck\nOmar,Tull,Galley\n",
        ",,\nIlse,Varg,Deck\nOmar,Tull,Galley\n",
        "country,2023,2024\nSweden,1,2\nNorway,3,4\n",
        "region,2024-02-01,2024-01-01\nnorth,1,2\nsouth,3,4\n",
        "region,18-24,65+\nnorth,1,2\nsouth,3,4\n",
        "id,20,10\n1,1,2\n2,3,4\n",
        "0,1,2\n5,6,7\n8,9,10\n",
    ],
)
def test_the_first_line_is_the_header_and_no_row_is_lost(read, text):
    assert read(text).rows == [tuple(line.split(",")) for line in text.splitlines()[1:]]


def test_a_title_above_text_is_skipped_only_if_the_names_stand_out(read):
    assert read("Staff,\n,\nname,town\nIlse,Lund\n").rows == [("Ilse", "Lund")]
    assert read("Staff,\n,\nName,Town\nIlse,Lund\n", Town="text").rows == [("Ilse", "Lund")]


@pytest.mark.parametrize(
    ("text", "delimiter", "typed"),
    [
        ("20,10\n1,2\n", None, {"20": "integer"}),
        ("size,10,20\nS,1,2\n", None, {"10": "integer"}),
        ("en,de\nen,de\n", None, {"en": "text", "de": "text"}),
        ("a;b\n1;2\n", ",", {"a;b": "text"}),
    ],
)
def test_column_types_settles_a_doubt_about_the_header(read, text, delimiter, typed):
    table = read(text, delimiter, **typed)
    assert (len(table.rows), table.warnings) == (1, ())


def test_a_wrong_delimiter_is_refused(read):
    with pytest.raises(ProjectError, match="separated by ';'"):
        read("a;b\n1;2\n", ",")


def test_what_dbt_reads_alike_gets_no_notice(read):
    assert read("a,b\nx,''\n").warnings == read("country,2023\nSweden,1\n").warnings == ()


@pytest.mark.parametrize(
    ("declared", "cell", "rounded"),
    [
        ("decimal(5, 1)", "1.25", True), ("decimal(5,1)", "1.20", False), ("numeric(9,2)", "19.999", True),
        ("integer", "1.05", True), ("integer", "1.5e-3", True), ("decimal(5)", "1.5", True),
        ("double", "1.25", False), ("double", "12345678901234567.89", True),
        ("decimal(20,2)", "12345678901234567.89", False),
    ],
)  # fmt: skip
def test_a_declared_type_that_rounds_gets_a_notice(read, declared, cell, rounded):
    warnings = read(f"id,v\n1,{cell}\n", v=declared).warnings
    assert ["is rounded" in warning.message for warning in warnings] == [True] * rounded


@pytest.mark.parametrize(
    ("cells", "loaded"),
    [
        (["12/25/23", "03/04/99"], ["2023-12-25", "1999-03-04"]),
        (["31.12.99"], ["1999-12-31"]),
        (["12/25/2023 1:05:00 PM", "1/2/2024 12:30 am"], ["2023-12-25 13:05:00", "2024-01-02 00:30"]),
        (["24-01-02", "24-03-05"], None),
        (["25/12/23"], None),
        (["2024-01-02", "03/04/24"], None),
    ],
)
def test_a_declared_date_with_a_short_year_or_a_twelve_hour_clock(read, cells, loaded):
    if loaded:
        assert [row[1] for row in read(column_file(cells, ","), v="timestamp").rows] == loaded
    else:
        with pytest.raises(ProjectError, match="year first or last"):
            read(column_file(cells, ","), v="timestamp")
