"""The help, the manual and the tests agree on the keys."""

import ast
import re
from pathlib import Path

from minidbt_tui.keys import Keymap
from minidbt_tui.settings import read_settings
from tests.tui.driver import ACTIONS
from tests.tui.shop import save

MANUAL = (Path(__file__).parents[2] / "docs/keys.md").read_text(encoding="utf-8")


def test_the_manual_lists_every_action_with_its_keys():
    keymap = Keymap(ACTIONS, {})
    rows = re.findall(r"^\| (.*) \| (.*) \| `(\w+)` \|$", MANUAL, re.MULTILINE)
    listed = [(keys.replace("`", ""), title, name) for keys, title, name in rows]
    assert listed == [(keymap.labels(action.name), action.title, action.name) for action in keymap.actions]


def test_no_two_actions_share_a_name_or_a_key():
    names = [action.name for action in ACTIONS]
    keys = [key for action in ACTIONS for key in action.keys]
    assert len(set(names)) == len(names)
    assert len(set(keys)) == len(keys)


def test_the_manuals_settings_are_accepted(settings_folder):
    save(settings_folder, "settings.toml", re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    settings = read_settings([action.name for action in ACTIONS])
    keymap = Keymap(ACTIONS, settings.key_lists)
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
    assert {key for action in ACTIONS for key in action.keys} - pressed == set()
