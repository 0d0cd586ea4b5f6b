"""The `:` prompt, which takes any `minidbt` command."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys

from minidbt.errors import UsageError
from minidbt_tui.bridge import COMMAND
from minidbt_tui.content import Paragraph
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import (
    Ask,
    CancelCommand,
    Closed,
    LoadProject,
    Log,
    LogCommand,
    PaneId,
    Quit,
    Retry,
    RevealPane,
    ShowLog,
    StartRun,
    TraceTest,
)
from minidbt_tui.state.app_state import NotNow

_HISTORY = "command"  # its name in layout.json
# These print text and touch no node, so the command line itself runs them.
_PRINTED = ("compile", "generate", None)
_ENDLESS = ("docs serve",)


class CommandFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._process: subprocess.Popen[str] | None = None
        self.on(CancelCommand, lambda _: self._cancel())
        self.on(Closed, lambda _: self._cancel())

    def ask(self) -> None:
        history = self.state.saved.history(_HISTORY)
        self.send(Ask(": minidbt", "build --select +orders", self._run, history=history))

    def _run(self, line: str) -> None:
        from minidbt.cli.parsing import Answer, parse, request_from_arguments

        if not line.strip():
            return
        self.state.saved.add_history(_HISTORY, line.strip())
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise UsageError(f"{error}.") from None
        if words[0] in ("minidbt", "dbt"):
            words = words[1:]
        if words in (["q"], ["quit"]):
            self.send(Quit())
            return
        parsed = parse(words)
        project = self.state.project
        if isinstance(parsed, Answer):
            self._print(parsed.text)
        elif parsed.spec.name in _ENDLESS:
            raise NotNow(f"`minidbt {parsed.spec.name}` does not end: run it in another terminal.")
        elif words == ["retry"]:
            self.send(Retry())
        elif parsed.spec.name == "why" and len(words) == 2:
            self.send(TraceTest(self.state.index.manifest.find(words[1])))
        elif parsed.spec.runs in _PRINTED:
            self._spawn(words)
        else:
            self.send(StartRun(request_from_arguments(words, project.flags if project else None)))

    def _spawn(self, words: list[str]) -> None:
        self.require_idle()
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
        self.send(LogCommand(shlex.join(["minidbt", *words])))
        self.send(ShowLog())
        # -P keeps the project's own Python files off the import path.
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "minidbt.cli.main", *given, *words],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            encoding="utf-8", errors="replace", start_new_session=True,
        )  # fmt: skip

        def done(text: str) -> None:
            self._print(text)
            self.send(LoadProject())

        self.bridge.ask(COMMAND, lambda _: process.communicate()[0], done)

    def _cancel(self) -> None:
        if self._process and self._process.poll() is None:
            self._process.terminate()

    def _print(self, text: str) -> None:
        self.send(Log([Paragraph([(line, "")]) for line in text.splitlines()]))
        self.send(ShowLog())
        self.send(RevealPane(PaneId.RESULTS, focus=False))

    actions = (Action("command", (":",), "Any minidbt command", Group.APP, ask),)


FEATURE = CommandFeature
