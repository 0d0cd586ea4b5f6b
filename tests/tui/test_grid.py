"""The results grid."""

import csv

from tests.tui.driver import ENTER, opened

NUMBERS = {"models/numbers.sql": "select range as n, 'row ' || range as word from range(1, 501) order by 1"}


async def test_paging_sorting_searching_profiling_and_export(make_project):
    project = make_project(NUMBERS)
    async with opened(project) as ui:
        await ui.press("p", "4")
        assert "1 of 500 rows" in ui.text("results")
        await ui.press("n", "end")
        assert "400 of 500 rows" in ui.text("results")
        await ui.press("G")
        assert "row 500" in ui.text("results")
        await ui.press("pageup")
        assert "row 500" not in ui.text("results")
        await ui.press("pagedown")
        assert "500 of 500 rows" in ui.text("results")
        await ui.press("home")
        assert "1 of 500 rows" in ui.text("results")

        await ui.press("o", "o")
        assert "n ↓" in ui.text("results")
        assert "row 500" in ui.text("results").splitlines()[2]

        await ui.type("/row 49", ENTER)
        assert "11 rows · with 'row 49'" in ui.text("results")
        await ui.press("right", "y")
        assert ui.app.clipboard == "row 499"
        await ui.press("Y")
        assert ui.app.clipboard.splitlines()[:2] == ["n\tword", "499\trow 499"]

        await ui.press("E", "enter")
        assert "Wrote 11 rows" in ui.footer
        with (project / "numbers.csv").open(encoding="utf-8-sig") as file:
            assert list(csv.reader(file))[-1] == ["49", "row 49"]
        await ui.press("escape", "E", "enter")
        assert "was left as it is" in " ".join(ui.footer.split())

        await ui.press("left", "P")
        assert "Profile of n" in ui.text()
        assert "500" in ui.line("distinct")
        assert "500" in ui.line("maximum")


async def test_values_stay_text(make_project):
    values = (
        "null::varchar as a, '' as b, 'null' as c, 'a[red]b' as \"x[/tmp]\", chr(27) || '[2J' as e, "
        "'東京' as 都市, repeat('long ', 30) || 'END' as g"
    )
    project = make_project({"models/[bold]顧客.sql": f"select {values}"})
    async with opened(project) as ui:
        await ui.press("p", "4")
        assert "[bold]顧客" in ui.selected
        assert "[bold]顧客" in ui.text("dag")
        assert "x[/tmp]" in ui.text("results")
        cells = ui.line("a[red]b", "results").strip("│ ").split()
        assert cells[:7] == ["∅", "null", "''", "null", "a[red]b", "␛[2J", "東京"]
        assert {strip.cell_length for strip in ui.strips()} == {140}

        await ui.press(*"lll", "enter")
        assert "x[/tmp] · VARCHAR" in ui.text()
        await ui.press("escape", *"lll")
        assert "END" not in ui.text("results")
        await ui.press("enter")
        assert "long END" in ui.text()
