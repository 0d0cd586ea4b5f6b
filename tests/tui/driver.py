"""Uses the app as a person does: presses keys, and reads what is on the screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from minidbt_tui.app import MinidbtApp
from minidbt_tui.bridge import Options
from minidbt_tui.features import load_features

PATIENCE = 60  # seconds; only a hang uses them up
ACTIONS = [action for feature in load_features() for action in feature.actions]


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def main_screen(self):
        return self.app.main_screen

    @property
    def state(self):
        return self.main_screen.state

    def region(self, pane):
        panes = self.main_screen.panes
        named = {
            "models": panes.tree_pane,
            "dag": panes.dag_pane,
            "sql": panes.code_pane,
            "results": panes.results_pane,
        }
        return named[pane].region

    def send(self, *keys):
        """Without waiting in between, as in a paste or from a fast typist."""
        for key in keys:
            name, character = (_character_to_key(key), key) if len(key) == 1 else (key, None)
            self.app.post_message(events.Key(name, " " if key == "space" else character))

    async def press(self, *keys):
        for key in keys:
            self.send(key)
            await self.settle()

    async def type(self, *texts_and_keys):
        """`type("/orders", ENTER)`: text is sent a character at a time, and a tuple holds named keys."""
        self.send(*(key for each in texts_and_keys for key in each))
        await self.settle()

    async def go_to(self, name):
        await self.type(f"/{name}", ENTER)
        await self.press("escape")

    async def click(self, text, pane=None, times=1):
        x, y = self.find(text, pane)
        await self.pilot.click(offset=(x, y), times=times)
        await self.settle()

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.settle()

    def _is_busy(self):
        if self.main_screen is None:
            return False
        state = self.state
        running = state.is_running and not (state.run.paused and not state.is_continuing)
        return state.loading or running or state.cursor_is_ahead or self.main_screen.bridge.is_busy()

    @property
    def _is_open(self):
        return self.app.is_running and not self.app._exit

    def _is_drawn(self):
        """Whether the screen shows the app's state: no message, callback or layout is outstanding."""
        screen = self.app.screen
        widgets = screen.walk_children(with_self=True)
        return not (
            screen._callbacks
            or any(each._layout_required or each._scroll_required for each in widgets)
            or any(each.message_queue_size or each._next_callbacks for each in (self.app, *widgets))
        )

    async def drain(self):
        """Let every widget handle its messages, and the screen its layout."""
        if self._is_open:
            await self.pilot._wait_for_screen()
            await asyncio.sleep(0)  # a widget asks for its layout once its queue is empty
        if self._is_open:
            self.app.screen._on_timer_update()

    async def settle(self):
        """An answer can arrive during a drain, so only a screen found at rest twice running counts."""
        deadline, rests = time.monotonic() + PATIENCE, 0
        while self._is_open and rests < 2:
            assert time.monotonic() < deadline, f"The screen does not come to rest, at:\n{self.text()}"
            await self.until(lambda: not (self._is_open and self._is_busy()))
            await self.drain()
            rests = rests + 1 if self._is_open and not self._is_busy() and self._is_drawn() else 0

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting, at:\n{self.text()}"
            await asyncio.sleep(0.005)

    async def sees(self, text, pane=None):
        """Wait for something that no key brings about, such as the sight of a save."""
        await self.until(lambda: text in self.text(pane))
        await self.settle()

    def strips(self, pane=None):
        strips = self.app.screen._compositor.render_strips()
        if pane is None:
            return strips
        region = self.region(pane)
        return [strip.crop(region.x, region.right) for strip in strips[region.y : region.bottom]]

    def text(self, pane=None):
        return "\n".join(strip.text for strip in self.strips(pane))

    @property
    def header(self):
        return self.strips()[0].text

    @property
    def footer(self):
        return " ".join(strip.text.strip() for strip in self.strips()[self.main_screen.footer.region.y :])

    def line(self, text, pane=None):
        found = [line for line in self.text(pane).splitlines() if text in line]
        assert found, f"{text!r} is not in:\n{self.text(pane)}"
        return found[0]

    def find(self, text, pane=None):
        line = self.line(text, pane)
        origin = self.region(pane).offset if pane else (0, 0)
        return origin[0] + line.index(text), origin[1] + self.text(pane).splitlines().index(line)

    def styled(self, role, pane):
        """The text that is drawn in a role's colour or, for a role that fills, on it."""
        style = self.state.palette.style(role)
        side = "bgcolor" if role in ("cursor", "resting", "marked", "faulty") else "color"
        segments = (segment for strip in self.strips(pane)[1:-1] for segment in strip)
        return "".join(each.text for each in segments if getattr(each.style, side) == getattr(style, side))

    @property
    def selected(self):
        """The tree's highlighted line."""
        return self.styled("cursor", "models") or self.styled("resting", "models")


ENTER, ESCAPE = ("enter",), ("escape",)


@asynccontextmanager
async def opened(folder, size=(140, 44), **options):
    app = MinidbtApp(Options(folder, **options))
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.settle()
        yield driver
