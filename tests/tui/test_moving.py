"""The cursor, the panes, the mouse, the palette, and the settings."""

import os
import re

import pytest
from click.testing import CliRunner

from minidbt.session import Session
from minidbt_tui.app import MinidbtApp
from minidbt_tui.bridge import Options
from minidbt_tui.main import main
from minidbt_tui.messages import SelectNode
from minidbt_tui.screens.main_screen import MainScreen
from tests.tui.driver import ENTER, opened
from tests.tui.shop import save


async def test_one_cursor_drives_all_panes(shop):
    async with opened(shop) as ui:
        assert "stg_orders" in ui.selected
        await ui.press("G", "up")
        assert "○ orders" in ui.selected
        assert "orders" in ui.styled("resting", "dag")
        assert 'from "shop"."main"."stg_payments"' in ui.text("sql")
        assert "orders  table · not run yet" in ui.text("results")
        await ui.press("]")
        assert "ref('stg_payments')" in ui.text("sql")
        await ui.press("[", "[")
        assert "The order's number.  not_null, unique" in ui.text("sql")

        await ui.press("l", "j")
        assert "not_null order_id" in ui.selected
        await ui.press("h", "h", "h", "enter")
        assert "▸ marts" in ui.selected
        assert "revenue" not in ui.text("models")
        await ui.press("g", "y")
        assert ui.app.clipboard == "seeds"


async def test_the_dag_is_walked_along_its_edges(shop):
    async with opened(shop) as ui:
        await ui.press("2", "l")
        assert "○ orders" in ui.selected
        await ui.press("h", "j", "h")
        assert "raw_orders" in ui.selected
        assert "raw_orders" in ui.styled("cursor", "dag")

        await ui.press("-", "-", "-")
        assert "depth 1, fixed" in ui.text("dag")
        assert "stg_orders 1· ›1" in ui.text("dag")
        await ui.press("+")
        assert "○ orders" in ui.text("dag")
        assert "revenue" not in ui.text("dag")
        await ui.press("=")
        assert "revenue" in ui.text("dag")


async def test_neighbours_without_room_are_counted_and_can_be_reached(make_project):
    spokes = {f"models/spoke_{n:02}.sql": "select * from {{ ref('hub') }}" for n in range(30)}
    async with opened(make_project({"models/hub.sql": "select 1 as id", **spokes})) as ui:
        more = int(re.search(r"\+(\d+) more", ui.text("dag"))[1])
        assert ui.text("dag").count("spoke_") + more == 30
        await ui.click("more", "dag")
        await ui.type("29", ENTER)
        assert "spoke_29" in ui.selected


async def test_panes_tabs_and_the_mouse(shop):
    async with opened(shop) as ui:
        await ui.click("revenue", "models")
        assert "sum(amount) as total" in ui.text("sql")
        await ui.click("stg_payments", "dag")
        assert "stg_payments" in ui.selected
        await ui.click("Source", "sql")
        assert "ref('raw_payments')" in ui.text("sql")

        await ui.press("tab", "z")
        assert "4 Status" in ui.text()
        assert "1 Models" not in ui.text()
        await ui.press("shift+tab")
        assert "4 Status" not in ui.text()
        await ui.press("1", "3", "y", "escape", "1")
        assert ui.app.clipboard == "select * from {{ ref('raw_payments') }}"

        await ui.click("build all")
        assert "DONE" in ui.header
        await ui.click("Preview", "results")
        assert "voucher" in ui.text("results")


async def test_every_kind_of_node_is_listed_and_can_be_looked_at(sample):
    async with opened(sample, size=(160, 70)) as ui:
        for folder in ("sources", "seeds", "staging", "snapshots", "analyses", "exposures", "hooks"):
            assert f"▾ {folder}" in ui.text("models")
        for node in {node.kind: node for node in ui.state.index.nodes.values()}.values():
            ui.main_screen.bus.send(SelectNode(node.unique_id))
            await ui.press("]")
            assert node.label in ui.text("results")
            assert node.file[-20:] in ui.text("sql")


async def test_a_fault_in_an_action_is_a_message(shop, monkeypatch):
    def fail(*_):
        raise ZeroDivisionError("[/oops]")

    monkeypatch.setattr(Session, "preview", fail)
    monkeypatch.setattr(Session, "start", fail)
    monkeypatch.setattr("minidbt_tui.features.code.editor.editor_command", fail)
    async with opened(shop) as ui:
        for key in "pBe":
            await ui.press(key)
            assert "ZeroDivisionError: [/oops]" in (ui.text("results") if key == "p" else ui.footer)
        await ui.press("j")
        assert "stg_payments" in ui.selected


def test_a_crash_is_reported_without_local_variables_or_secrets(shop, monkeypatch, capfd):
    """This fails if Textual stops calling `MinidbtApp._fatal_error`, which is private."""
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "correct-horse")

    def crash(*_):
        password = "-".join(["battery", "staple"])
        raise ZeroDivisionError(os.environ["DBT_ENV_SECRET_KEY"] * bool(password))

    monkeypatch.setattr(MainScreen, "on_resize", crash)
    app = MinidbtApp(Options(shop))
    app.run(headless=True)
    report = capfd.readouterr().err
    assert app.return_code == 1
    assert "ZeroDivisionError" in report
    assert "This is a bug in minidbt" in report
    assert "battery-staple" not in report
    assert "correct-horse" not in report


async def test_the_layout_theme_and_cursor_are_remembered(shop):
    async with opened(shop) as ui:
        before = ui.find("2 DAG")
        await ui.press(">", ">", "<", "G", "]", "ctrl+p")
        await ui.type("theme", ENTER)
        await ui.type("minidbt-light", ENTER)
        after = ui.find("2 DAG")
        assert after[0] > before[0]
        await ui.press("q")
    async with opened(shop) as ui:
        assert ui.find("2 DAG") == after
        assert "revenue" in ui.selected
        assert "ref('orders')" in ui.text("sql")
        assert next(iter(ui.strips("sql")[3])).style.bgcolor.triplet.red > 200


async def test_the_settings_file_rebinds_keys(shop, settings_folder):
    save(settings_folder, "settings.toml", 'theme = "nord"\n[keys]\nbuild_shown = ["f5", "r"]\nrun = []')
    async with opened(shop) as ui:
        assert ui.app.theme == "nord"
        assert "F5 build all" in ui.footer
        assert "r run" not in ui.footer
        await ui.press("B")
        assert "DONE" not in ui.header
        await ui.press("f5", "?")
        assert "DONE" in ui.header
        assert "F5 r" in ui.line("Build everything shown")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[keys]\nbiuld = 'b'", "Did you mean 'build'?"),
        ("theme = 'nrod'", "'nord'?"),
        ("theme = ", "default"),
        ("them = 'nord'", "Did you mean 'theme'?"),
        ("[keys]\nbuild = 'ctl+b'", "Did you mean 'ctrl'?"),
        ("[keys]\nbuild = ['ctrl+slash', '+', 'pagdown']", "Did you mean 'pagedown'?"),
        ("[keys]\nbuild = 'q'", "leaves quit with no key"),
    ],
)
async def test_a_mistake_in_the_settings_is_named(shop, settings_folder, text, complaint):
    save(settings_folder, "settings.toml", text)
    save(settings_folder, "layout.json", "{damaged")
    async with opened(shop, size=(260, 30)) as ui:
        await ui.until(lambda: complaint in ui.footer)
        assert "stg_orders" in ui.selected


async def test_without_colour_the_cursor_and_statuses_still_show(shop, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened(shop) as ui:
        await ui.press("B", "f")
        segments = [segment for strip in ui.strips() for segment in strip if segment.style]
        colours = {colour for each in segments for colour in (each.style.color, each.style.bgcolor) if colour}
        assert not [colour for colour in colours if not colour.is_default]
        assert "! unique order_id" in "".join(each.text for each in segments if each.style.reverse)


async def test_outside_a_project_the_sample_is_offered(tmp_path):
    save(tmp_path, "empty/minidbt_sample/mine.txt", "mine")
    async with opened(tmp_path / "empty", size=(80, 24)) as ui:
        assert "This is not a dbt project." in ui.text()
        await ui.press("enter")
        assert "empty." in ui.text()
        await ui.type("2", ENTER)
        assert "spokeway" in ui.header
        assert "21 models" in ui.text("models")
        assert (tmp_path / "empty/minidbt_sample2/seeds/plans.csv").is_file()


async def test_vars_and_profiles_dir_reach_the_project(make_project, tmp_path):
    project = make_project({"models/a.sql": "select {{ var('number') }} as n"})
    save(tmp_path, "elsewhere/profiles.yml", "shop: {outputs: {far: {type: duckdb, path: far.duckdb}}}")
    options = {"vars": {"number": 77}, "profiles_dir": tmp_path / "elsewhere", "target": "far"}
    async with opened(project / "models", **options) as ui:
        assert "· far" in ui.header
        assert "select 77 as n" in ui.text("sql")


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["--version"], 0, "minidbt-tui 0."),
        (["--help"], 0, "--profiles-dir"),
        (["--vars", "[1"], 2, "YAML mapping"),
        (["no/such/folder"], 2, "does not exist"),
        ([], 2, "needs a terminal"),
    ],
)
def test_the_command_line(words, code, said):
    result = CliRunner().invoke(main, words)
    assert (result.exit_code, said in result.output) == (code, True)
