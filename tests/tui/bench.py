"""Times the real `minidbt-tui` in a pseudo-terminal: python tests/tui/bench.py PROJECT

PROJECT is a large DuckDB project, which is copied first. Three things are measured, from outside:
start-up until the tree shows, against a bare Textual app; the time from a key to its paint, idle and
during a full build; and the time from saving a leaf model under `W` to the end of its build.
"""

import argparse
import fcntl
import os
import pty
import random
import re
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from itertools import cycle
from pathlib import Path

BARE_APP = """
from textual.app import App
from textual.widgets import DataTable, Footer, Header, Static, TextArea, Tree

class Bare(App):
    def compose(self):
        yield from (Header(), Tree("bare tree"), Static(), TextArea(), DataTable(), Footer())

Bare().run()
"""
CURSOR = rb"48;2;49;64;88"  # the background of the tree's cursor in the default theme
ENDED = rb"DONE|FAILED"


class Terminal:
    def __init__(self, command, folder, environment):
        self.end, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 160, 0, 0))
        self.process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=child, stdout=child, stderr=child
        )
        os.close(child)
        self.seen = b""
        self._since, self._mark = None, 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.end)

    def read(self, seconds):
        if select.select([self.end], [], [], max(seconds, 0))[0]:
            self.seen += os.read(self.end, 1 << 20)

    def rest(self, seconds):
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            self.read(deadline - time.perf_counter())

    def time(self, pattern, keys=b"", since=None):
        """Seconds until the app writes something that matches."""
        started = since or time.perf_counter()
        if started != self._since:  # several waits may look at what followed one moment
            self._since, self._mark = started, len(self.seen)
        os.write(self.end, keys)
        while not re.search(pattern, self.seen[self._mark :], re.DOTALL):
            if time.perf_counter() - started > 300:
                raise TimeoutError(pattern)
            self.read(1)
        return time.perf_counter() - started


def start_up(command, pattern, folder, environment):
    started = time.perf_counter()
    with Terminal(command, folder, environment) as terminal:
        seconds = terminal.time(pattern, since=started)
        terminal.rest(1)  # lets it write its caches
        return seconds


def key_times(terminal, goes_on):
    """Move about the tree. A key has been painted when the cursor is drawn on the row it goes to."""
    times, chance = [], random.Random(0)
    for row in cycle([*range(6, 36), *range(34, 4, -1)]):
        step = b"j" if len(times) % 60 < 30 else b"k"
        times.append(terminal.time(rb"\x1b\[%d;\d+H[^\n]{0,200}?%s" % (row, CURSOR), step))
        terminal.rest(chance.uniform(0.02, 0.2))  # so that keys also land while the other panes follow
        if len(times) % 60 == 0 and not goes_on():
            return times
    raise AssertionError


def summary(times):
    slow = statistics.quantiles(times, n=100, method="inclusive")[98]
    usual = statistics.median(times)
    return f"median {usual * 1000:.0f} ms, 99th percentile {slow * 1000:.0f} ms ({len(times)} keys)"


def leaf_model(folder):
    files = sorted((folder / "models").rglob("*.sql"))
    used = {name for file in files for name in re.findall(r"ref\(['\"](\w+)", file.read_text())}
    return next(
        file for file in reversed(files) if file.stem not in used and "ephemeral" not in file.read_text()
    )


def measure(folder, environment, repeats):
    app = [sys.executable, "-c", "from minidbt_tui.main import main; main()"]
    loaded = rb"\d models"
    cold = start_up(app, loaded, folder, environment)
    pairs = [
        (
            start_up([sys.executable, "-c", BARE_APP], rb"bare tree", folder, environment),
            start_up(app, loaded, folder, environment),
        )
        for _ in range(repeats)
    ]
    bare, warm = map(statistics.median, zip(*pairs, strict=True))
    print(f"start until the tree is usable: {warm:.2f} s, {warm / bare:.1f}x a bare app's {bare:.2f} s")
    print(f"  with no parse cache: {cold:.2f} s, {cold / bare:.1f}x")

    with Terminal(app, folder, environment) as terminal:
        terminal.time(loaded)
        os.write(terminal.end, b"gjj")
        terminal.rest(1)
        print("key press, idle:", summary(key_times(terminal, lambda: False)))
        mark, started = len(terminal.seen), time.perf_counter()
        os.write(terminal.end, b"B")
        times = key_times(terminal, lambda: not re.search(ENDED, terminal.seen[mark:]))
        print(f"key press, during a build of about {time.perf_counter() - started:.0f} s:", summary(times))

        terminal.time(rb"build on save", b"W")
        leaf, saves = leaf_model(folder), []
        original = leaf.read_text()
        for number in range(repeats):
            terminal.rest(6)
            started = time.perf_counter()
            leaf.write_text(f"select *, {number} as edit from ({original}) as original\n")
            shown = terminal.time(rb"STARTING.*  ([\d,]+)/\1\x1b", since=started)
            saves.append((shown, terminal.time(rb"STARTING.*(%s)" % ENDED, since=started)))
        shown, ended = map(statistics.median, zip(*saves, strict=True))
        print(f"save under W: every status shown after {shown:.2f} s, artifacts written after {ended:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(
            arguments.project, Path(scratch, "project"), ignore=shutil.ignore_patterns("target")
        )
        environment = os.environ | {
            "TERM": "xterm-256color", "COLORTERM": "truecolor",
            "MINIDBT_CACHE_DIR": f"{scratch}/cache", "MINIDBT_CONFIG_DIR": f"{scratch}/settings",
        }  # fmt: skip
        environment.pop("NO_COLOR", None)
        measure(folder, environment, arguments.repeats)


if __name__ == "__main__":
    main()
