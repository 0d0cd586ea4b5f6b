"""The help, the manual and the tests agree on the keys."""

import ast
import re
from pathlib import Path

from minidbt_tui.keys import ACTIONS, Keymap
from minidbt_tui.settings import read_settings
from tests.tui.shop import save

MANUAL = (Path(__file__).parents[2] / "docs/keys.md").read_text(encoding="utf-8")


def test_the_manual_lists_every_action_with_its_keys():
    keymap = Keymap({})
    rows = re.findall(r"^\| (.*) \| (.*) \| `(\w+)` \|$", MANUAL, re.MULTILINE)
    listed = [(keys.replace("`", ""), title, name) for keys, title, name in rows]
    assert listed == [(keymap.labels(name), action.title, name) for name, action in ACTIONS.items()]


def test_the_manuals_settings_are_accepted(settings_folder):
    save(settings_folder, "settings.toml", re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    keymap = Keymap(read_settings().key_lists)
    assert [keymap.action(key) for key in ("f5", "ctrl+q", "q")] == ["build_shown", "quit", None]


def test_every_key_is_pressed_by_some_test():
    pressed = {
        argument.value
        for file in Path(__file__).parent.glob("test_*.py")
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("press", "send")
        for argument in call.args
        if isinstance(argument, ast.Constant)
    }
    assert {key for action in ACTIONS.values() for key in action.keys} - pressed == set()
