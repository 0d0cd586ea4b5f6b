"""The `:` prompt, the palette, the help, themes, and quitting."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
from functools import partial
from typing import TYPE_CHECKING

from minidbt.errors import UsageError
from minidbt_tui.content import Paragraph
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.keys import GROUPS

if TYPE_CHECKING:
    from minidbt.session import Session

# These print text and touch no node, so the command line itself runs them.
_PRINTED = ("compile", "generate", None)
_ENDLESS = ("docs serve",)


class Commands(Control):
    _process: subprocess.Popen[str] | None = None

    async def do_command(self) -> None:
        from minidbt_tui.widgets.prompt import Question

        history = self.bench.memory.history("command")
        await self.bench.prompting.ask(
            Question(": minidbt", "build --select +orders", self.run, history=history)
        )

    def run(self, line: str) -> None:
        from minidbt.commands.shared.parsing import HelpText, parse
        from minidbt.commands.shared.prompt import request_from_arguments

        if not line.strip():
            return
        self.bench.memory.add_history("command", line.strip())
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise UsageError(f"{error}.") from None
        words = words[1:] if words[0] in ("minidbt", "dbt") else words
        if words in (["q"], ["quit"]):
            self.do_quit()
            return
        parsed, project = parse(words), self.state.project
        if isinstance(parsed, Answer):
            self._print(parsed.text)
        elif parsed.name in _ENDLESS:
            raise NotNow(f"`minidbt {parsed.name}` does not end: run it in another terminal.")
        elif words == ["retry"]:
            self.bench.running.do_retry()
        elif parsed.spec.name == "why" and len(words) == 2:
            self.bench.looking.why(self.state.index.manifest.find(words[1]))
        elif parsed.spec.runs in _PRINTED:
            self._spawn(words)
        else:
            self.bench.running.start(request_from_arguments(words, project.flags if project else None))

    def _spawn(self, words: list[str]) -> None:
        self.bench.running.require_idle()
        options = self.bridge.options
        flags = {
            "--project-dir": options.project_dir,
            "--profiles-dir": options.profiles_dir,
            "--profile": options.profile,
            "--target": options.target,
            "--target-path": options.target_path,
            "--vars": options.vars and json.dumps(options.vars, default=str),
        }
        given = [f"{flag}={value}" for flag, value in flags.items() if value]
        self.bench.journal.command(shlex.join(["minidbt", *words]))
        self.bench.results.switch("Log")
        # -P keeps the project's own Python files off the import path.
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "minidbt.cli.main", *given, *words],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            encoding="utf-8", errors="replace", start_new_session=True,
        )  # fmt: skip

        def output(_: Session) -> str:
            return process.communicate()[0]

        def done(text: str) -> None:
            self._print(text)
            self.bench.loader.load()

        self.bridge.ask("command", output, done)

    def cancel(self) -> bool:
        if self._process is None or self._process.poll() is not None:
            return False
        self._process.terminate()
        return True

    def _print(self, text: str) -> None:
        self.bench.journal.add([Paragraph([(line, "")]) for line in text.splitlines()])
        self.bench.results.switch("Log")
        self.bench.panes.reveal(self.bench.results_pane, focus=False)

    async def do_palette(self) -> None:
        from minidbt_tui.screens.dialogs import Choice, ChoiceDialog

        choices = [
            Choice(
                action.title, partial(self.bench.act_soon, action.name), self.state.keymap.labels(action.name)
            )
            for actions in GROUPS.values()
            for action in actions
            if action.name != "palette"
        ]
        await self.bench.show(ChoiceDialog(self.state, "Actions", choices))

    async def do_help(self) -> None:
        from minidbt_tui.features.help.render import help_lines
        from minidbt_tui.screens.dialogs import TextDialog

        await self.bench.show(
            TextDialog(self.state, "Keys", partial(help_lines, self.state.keymap), wide=True)
        )

    async def do_theme(self) -> None:
        from minidbt_tui.screens.dialogs import Choice, ChoiceDialog

        themes = self.bench.app.available_themes
        names = sorted(themes, key=lambda name: (not name.startswith("minidbt"), name))
        choices = [
            Choice(name, partial(self.bench.set_theme, name), "dark" if themes[name].dark else "light")
            for name in names
        ]
        await self.bench.show(ChoiceDialog(self.state, "Theme", choices))

    def do_interrupt(self) -> None:
        if self.state.is_running:
            self.bench.running.do_cancel()
        elif not (self.bench.results.cancel() or self.cancel()):
            self.bench.app.exit()

    def do_quit(self) -> None:
        if self.state.is_running and not self.state.run.paused and self.bench.last_action != "quit":
            raise NotNow(f"A run is under way. {self.key('quit')} again cancels it and quits.")
        self.bench.app.exit()
