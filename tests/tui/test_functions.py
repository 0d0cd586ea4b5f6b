"""A user-defined function in the tree, the graph and the code pane."""

from tests.engine.test_functions import SHOP
from tests.tui.driver import opened


async def test_a_function_is_shown_and_built(make_project):
    async with opened(make_project(SHOP)) as ui:
        assert "functions" in ui.text("models")
        await ui.go_to("twice")
        await ui.sees("select n * 2")
        assert "caller" in ui.text("dag")
        await ui.press("p")
        await ui.sees("twice (function) has no rows")
        await ui.press("r")
        assert "✓ twice" in ui.text("models")
        await ui.press("B")
        assert "✓ caller" in ui.text("models")
