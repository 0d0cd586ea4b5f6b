import pytest

from minidbt.adapters.base import Adapter
from minidbt.errors import ProjectError
from minidbt.materialize.seed_file import read_seed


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
    (["9223372036854775808"], ",", "decimal", SAME, "every digit"),
    (["1234567890123456.789", "0.125"], ",", "decimal", SAME, "every digit"),
    (["1" * 39], ",", "text", SAME, "all its digits"),
    (["0.30000000000000004", "0.10000000000000001", "1e300"], ",", "float", SAME, None),
    (["0", "0.5"], ",", "float", SAME, None),
    (["12", "007"], ",", "text", SAME, "leading zeros"),
    (["+46701234567"], ",", "text", SAME, "plus signs"),
    (["nan", "inf", "1_000", "١٢"], ",", "text", SAME, None),
    (["1,234", "7"], ",", "integer", ["1234", "7"], "commas between thousands"),
    (["1,234.50", "12,34,567"], ",", "float", ["1234.50", "1234567"], None),
    (["12,5", "0,75", "3"], ";", "float", ["12.5", "0.75", "3"], None),
    (["1.234,5", "1\u00a0000"], ";", "float", ["1234.5", "1000"], None),
    (["12,5", "0,75"], ",", "float", ["12.5", "0.75"], "decimal commas"),
    (["1,2", "3,4"], ",", "text", SAME, "separate items"),
    (["1,2,3"], ",", "text", SAME, None),
    (["1.234"], ";", "float", SAME, "thousands"),
    (["1,234"], "\t", "integer", ["1234"], "thousands"),
    (["555 123 456"], ",", "text", SAME, None),
    (["192.168.100.200"], ";", "text", SAME, None),
    (["$1,200", "-$3.50"], ",", "float", ["1200", "-3.50"], "sign $"),
    (["5%", "7.5%"], ",", "float", ["5", "7.5"], "sign %"),
    (["5%", "0.05"], ",", "text", SAME, "unit"),
    (["$5", "€5"], ",", "text", SAME, "unit"),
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


def test_one_column_settles_the_decimal_mark_of_another(read):
    assert read("a;b;c\n1,234;1.234;0,5\n").rows == [("1.234", "1234", "0.5")]
    assert read("a;b;c\n1,234;1.234;0.5\n").rows == [("1234", "1.234", "0.5")]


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
        "Towns\nid,town\n1,Lund\n2,Porto\n",
        "Towns, by size;\n;\nid;town\n1;Lund\n2;Porto\n",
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
        ("a;b\n1;7\n2;1,234\n", 3, "'1,234'"),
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
        ("Places,,Sizes\ntown,region,size\nLund,south,5\n", 2, "without a name"),
        ("a,b\nx,y\na,b\nz,w\n", 3, "repeats the header"),
        ("a,b\n1,2\n,\n,\n", 3, "empty cells"),
        ("a,b\n1,2\n3\n", 3, "fewer values"),
    ],
)
def test_doubtful_rows_are_loaded_with_a_notice(read, text, line, says):
    assert [(says in w.message, w.line, w.advisory) for w in read(text).warnings] == [(True, line, True)]


def test_points_that_only_another_column_makes_separators_get_a_notice(read):
    table = read("price;lat\n1,5;52.520\n", ";")
    assert table.rows == [("1.5", "52520")]
    assert ["points between thousands" in warning.message for warning in table.warnings] == [True]


@pytest.mark.parametrize(
    ("declared", "cell", "rounded"),
    [
        ("decimal(5, 1)", "1.25", True), ("decimal(5,1)", "1.20", False), ("numeric(9,2)", "19.999", True),
        ("integer", "1.05", True), ("double", "1.25", False), ("double", "12345678901234567.89", True),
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
        with pytest.raises(ProjectError, match="may be the year"):
            read(column_file(cells, ","), v="timestamp")
