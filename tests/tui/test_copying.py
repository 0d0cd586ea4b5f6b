"""What is copied stays text in a spreadsheet."""

import pytest

from minidbt.resources.rows import Rows
from minidbt_tui.cells import as_tab_separated, copied_cell
from tests.tui.driver import opened


@pytest.mark.parametrize(
    ("value", "copied"),
    [
        (" =1+1", "' =1+1"), ("＝A1", "'＝A1"), ("-5", "-5"), (-5, "-5"), ("two\nlines", "two\nlines"),
        ("a\n=A1", '"a\n=A1"'), ('"=A1"', '"""=A1"""'), ('{"a": 1}', '{"a": 1}'),
    ],
)  # fmt: skip
def test_a_cell_is_changed_only_if_a_spreadsheet_would_run_it(value, copied):
    assert copied_cell(value) == copied


def test_rows_are_escaped_as_in_an_export():
    rows = Rows(("=a", "b"), (), [(" =1+1", "-5"), ("x\r=A1", None)])
    assert as_tab_separated(rows) == "'=a\tb\n' =1+1\t-5\n\"x\r=A1\"\t\n"


async def test_every_way_to_copy_a_value_escapes_it(make_project):
    async with opened(make_project({"models/a.sql": "select '=1+1' as sum"})) as ui:
        await ui.go_to("a")
        await ui.press("p", "4")
        for keys, copied in [(["y"], "'=1+1"), (["Y"], "sum\n'=1+1\n"), (["enter", "y"], "'=1+1")]:
            await ui.press(*keys)
            assert ui.app.clipboard == copied
