"""The `:` prompt's commands that print to the log."""

import subprocess

import pytest

from minidbt.adapters.duckdb.adapter import DuckDB
from tests.tui.driver import ENTER, opened
from tests.tui.shop import save
from tests.tui.test_building import assert_database_is_free

ENDLESS_QUERY = "select sum(hash(range)) from range(1000000000000)"


async def test_printing_commands_run_in_this_process_with_the_apps_settings(shop, monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("The app started a process.")

    save(shop, "models/number.sql", "select {{ var('number') }} as n")
    async with opened(shop, vars={"number": 77}) as ui:
        monkeypatch.setattr(subprocess, "Popen", refuse)
        await ui.press("4", "z")
        for line, printed in [
            ("ls -s tag:daily", "shop.marts.revenue"),
            ("compile -s number", "select 77 as n"),
            ("ls -s tga:daily", "'tga' is not a selector method."),
            ("clean --help", "Delete the folders in clean-targets."),
        ]:
            await ui.type(f":{line}", ENTER)
            assert printed in ui.text("results")
        await ui.type(":docs serve", ENTER)
        assert "does not end" in ui.footer


@pytest.fixture
def endless(make_project):
    """The cursor opens on `a`, so only the command compiles the other model."""
    sql = "select {{ run_query('" + ENDLESS_QUERY + "')[0][0] if execute else 0 }} as n"
    return make_project({"models/a.sql": "select 1 as n", "models/endless.sql": sql})


@pytest.mark.parametrize("key", ["x", "ctrl+c"])
async def test_a_printing_command_holds_off_runs_until_it_is_cancelled(endless, key, monkeypatch):
    connect = DuckDB.connect
    connections = []
    monkeypatch.setattr(DuckDB, "connect", lambda *a, **k: connections.append(a) or connect(*a, **k))
    async with opened(endless) as ui:
        await ui.press("r")
        connections.clear()
        ui.send(*":compile -s endless", "enter")
        await ui.until(lambda: "$ minidbt compile -s endless" in ui.text("results"))
        await ui.until(lambda: connections)
        ui.send("r")
        await ui.until(lambda: "A run is under way" in ui.footer)
        await ui.press(key)
        assert "Cancelled" in ui.text("results")
        assert_database_is_free(endless)
        await ui.press("r")
        assert ui.text("results").count("$ minidbt run --select a") == 2
