"""The app on a warehouse that does not answer."""

import yaml

from tests.tui.driver import opened

ASKS = "select {{ run_query('select 3 + 4')[0][0] if execute else 0 }} as n"


def project_on(make_project, output):
    profile = yaml.safe_dump({"shop": {"target": "dev", "outputs": {"dev": output}}})
    return make_project({"profiles.yml": profile, "models/asks.sql": ASKS})


async def test_a_warehouse_without_an_adapter_opens_for_looking(make_project):
    async with opened(project_on(make_project, {"type": "databricks", "schema": "s"})) as ui:
        assert "(databricks) offline" in ui.header
        assert "select __unknown__ as n" in ui.text("sql")
        assert "offline: parts are unknown" in ui.text("sql")
        await ui.press("B")
        assert "no adapter that connects to databricks" in ui.text()


async def test_offline_lasts_until_the_key_that_connects(make_project, tmp_path):
    folder = tmp_path / "mounted later"
    output = {"type": "tiny", "path": str(folder / "w.duckdb"), "database": "w", "schema": "s"}
    async with opened(project_on(make_project, output)) as ui:
        assert "offline" not in ui.header
        await ui.press("3")
        assert "offline" in ui.header and "O connects" in ui.footer
        folder.mkdir()
        await ui.press("]", "[")
        assert "select __unknown__ as n" in ui.text("sql")
        await ui.press("O")
        assert "offline" not in ui.header
        assert "select 7 as n" in ui.text("sql")
