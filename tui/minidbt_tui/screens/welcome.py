"""What opens outside a project: it says so, and offers a copy of the sample."""

from __future__ import annotations

import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from minidbt.report.text import visible
from minidbt_tui.screens.keyed import KeyedScreen
from minidbt_tui.widgets.prompt import caught_up

_BUILT = shutil.ignore_patterns("target", "logs", "dbt_packages", "*.duckdb*", "*.db*", ".user.yml")


def copy_sample(folder: Path) -> None:
    """Copy the sample project into an empty or new folder. One that holds a project is left as it is."""
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "sample_project"
    in_checkout = package.parents[1] / "sample_project"
    if (folder / "dbt_project.yml").exists():
        return
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Name another folder.")
    # Without the files' modes: an installed package may be read-only.
    source = in_wheel if in_wheel.is_dir() else in_checkout
    shutil.copytree(source, folder, ignore=_BUILT, copy_function=shutil.copyfile, dirs_exist_ok=True)


class Welcome(KeyedScreen):
    def __init__(self, start: Path, open_project: Callable[[Path], Awaitable[None]]) -> None:
        super().__init__()
        self._start = start
        self._open_project = open_project
        self._input = Input("minidbt_sample", select_on_focus=False, compact=True)
        self._complaint = Static(id="complaint")

    def compose(self) -> ComposeResult:
        box = Widget(
            Static(Content("This is not a dbt project."), classes="heading"),
            Static(
                Content(f"There is no dbt_project.yml in {visible(str(self._start))} or above it."),
                classes="aside",
            ),
            Static(Content("Try the sample, a bike-share business on DuckDB. Copy it to:"), classes="offer"),
            self._input,
            self._complaint,
            Static(
                Content("For a project of your own: minidbt-tui FOLDER, or minidbt init."), classes="aside"
            ),
            classes="box",
        )
        box.border_title = "minidbt"
        box.border_subtitle = "Enter opens the sample · Esc quits"
        yield box

    def on_mount(self) -> None:
        self.set_focus(self._input)

    async def press(self, key: str) -> bool:
        if key in ("escape", "ctrl+c", "ctrl+q"):
            self.app.exit()
        elif key == "enter":
            await caught_up(self._input)
            try:
                folder = (self._start / Path(self._input.value.strip()).expanduser()).resolve()
                copy_sample(folder)
            except (OSError, RuntimeError, ValueError) as error:
                self._complaint.update(Content(visible(str(error))))
            else:
                await self._open_project(folder)
        else:
            return False
        return True
