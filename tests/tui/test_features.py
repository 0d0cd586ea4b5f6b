"""What a new feature takes, and how features hear each other."""

import re
from pathlib import Path

from minidbt_tui import features
from minidbt_tui.bus import Bus
from minidbt_tui.messages import Notify, Redraw
from tests.tui.driver import ENTER, opened
from tests.tui.shop import save

ARCHITECTURE = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
COLUMNS_TAB = re.search(r"## Adding a tab.*?```python\n(.*?)```", ARCHITECTURE, re.DOTALL)[1]


async def test_a_tab_with_a_key_takes_one_folder_and_one_line(shop, tmp_path, settings_folder, monkeypatch):
    save(tmp_path, "more_features/example_columns/__init__.py", COLUMNS_TAB)
    monkeypatch.setattr(features, "__path__", [*features.__path__, str(tmp_path / "more_features")])
    monkeypatch.setattr(features, "FOLDERS", [*features.FOLDERS, "example_columns"])

    async with opened(shop, size=(160, 45)) as ui:
        await ui.go_to("revenue")
        await ui.press("C")
        assert "• total" in ui.text("results")
        await ui.press("k")
        assert "C lists this node's columns." in ui.text("results")

        await ui.press("ctrl+p")
        await ui.type("list the col", ENTER)
        assert "• order_id" in ui.text("results")
        await ui.press("4", "[")
        assert "• order_id" not in ui.text("results")
        await ui.click("Columns", "results")
        assert "• order_id" in ui.text("results")
        await ui.press("?")
        assert "C         List the columns" in ui.text()

    save(settings_folder, "settings.toml", "[keys]\ncolumns = 'f2'")
    async with opened(shop) as ui:
        await ui.press("f2")
        assert "• order_id" in ui.text("results")


async def test_marks_that_have_not_changed_are_not_drawn_again(shop, monkeypatch):
    async with opened(shop) as ui:
        panes = ui.main_screen.panes
        drawn = []
        monkeypatch.setattr(panes.model_tree, "redraw", lambda: drawn.append("tree"))
        panes.redraw_marks()
        assert drawn == []
        ui.state.breakpoints = frozenset({"model.shop.orders"})
        panes.redraw_marks()
        assert drawn == ["tree"]


def test_a_message_and_all_that_it_causes_are_handled_before_send_returns():
    bus = Bus()
    heard = []
    bus.subscribe(Redraw, lambda _: bus.send(Notify("caused by the first handler")))
    bus.subscribe(Redraw, lambda _: heard.append("the second handler"))
    bus.subscribe(Notify, lambda message: heard.append(message.text))
    bus.send(Redraw())
    assert heard == ["caused by the first handler", "the second handler"]
