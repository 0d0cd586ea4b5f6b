"""Random keys, clicks and sizes bring neither a crash, a fault message, nor a hang."""

import os
import random

import pytest

from minidbt_tui.keys import Keymap
from tests.tui.driver import ACTIONS, opened

SEEDS = range(int(os.environ.get("MINIDBT_RANDOM_SEEDS", "2")))
KEYS = [
    key
    for action in Keymap(ACTIONS, {}).actions
    for key in action.keys
    if action.name not in ("quit", "interrupt")
]
KEYS += ["enter", "escape", "escape", "j", "k", "f", "w", "4", "backspace", "あ", "'"] * 2
SIZES = [(80, 24), (200, 55), (120, 30), (40, 10), (8, 3)]


@pytest.mark.parametrize("seed", SEEDS)
async def test_random_use(shop, monkeypatch, seed):
    monkeypatch.setenv("EDITOR", "true")
    faults = []
    monkeypatch.setattr("minidbt_tui.bridge.problem_of", _noting(faults))
    chance = random.Random(seed)
    async with opened(shop, size=(100, 30)) as ui:
        await ui.press(*"B" * (seed % 2))
        for _ in range(25):
            ui.send(*chance.choices(KEYS, k=chance.randint(1, 6)))
            await (ui.settle() if chance.random() < 0.4 else ui.drain())
            if chance.random() < 0.15:
                await ui.resize(*chance.choice(SIZES))
            elif chance.random() < 0.15:
                await ui.pilot.click(offset=tuple(chance.randrange(side) for side in ui.app.size))
        await ui.resize(100, 30)
        await ui.press("escape", "escape", "?")
        assert "Build everything shown" in ui.text()
    assert not faults


def _noting(faults):
    from traceback import format_exception

    from minidbt.errors import MinidbtError
    from minidbt_tui.bridge import problem_of

    def note(error, session):
        if not isinstance(error, MinidbtError):
            faults.append("".join(format_exception(error)))
        return problem_of(error, session)

    return note
