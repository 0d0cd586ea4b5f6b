"""The app as a process in a terminal."""

import os
import sys

from tests.tui.bench import Terminal
from tests.tui.driver import PATIENCE


def test_it_ends_when_its_terminal_closes_without_a_signal(shop):
    command = [sys.executable, "-c", "from minidbt_tui.main import main; main()"]
    with Terminal(command, shop, os.environ | {"TERM": "xterm-256color"}) as terminal:
        terminal.time(rb"\d models")
        os.close(terminal.end)
        terminal.end = os.open(os.devnull, os.O_RDONLY)
        assert terminal.process.wait(PATIENCE) >= 0  # by itself, not by a signal
