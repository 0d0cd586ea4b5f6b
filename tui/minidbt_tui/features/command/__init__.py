"""The `:` prompt, which takes any `minidbt` command."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from minidbt.commands.shared.prompt import PrintingCommand

_HISTORY = "command"  # its name in layout.json


class CommandFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._command: PrintingCommand | None = None
        self.on(CancelCommand, lambda _: self._cancel())
        self.on(Closed, lambda _: self._cancel())

    def ask(self) -> None:
        history = self.state.saved.history(_HISTORY)
        self.send(Ask(": minidbt", "build --select +orders", self._run, history=history))

    def _run(self, line: str) -> None:
        from minidbt.commands.shared.prompt import identify, request_from_arguments, split_line

        if not line.strip():
            return
        self.state.saved.add_history(_HISTORY, line.strip())
        words = split_line(line)
        if words in (["q"], ["quit"]):
            self.send(Quit())
            return
        command = identify(words)
        if command.kind == "help":
            self._print(command.text.splitlines())
        elif command.kind == "endless":
            raise NotNow(f"`minidbt {command.name}` does not end: run it in another terminal.")
        elif words == ["retry"]:
            self.send(Retry())
        elif command.name == "why" and len(words) == 2:
            self.send(TraceTest(self.state.index.manifest.find(words[1])))
        elif command.kind == "prints":
            self._start_printing(words)
        else:
            project = self.state.project
            self.send(StartRun(request_from_arguments(words, project.flags if project else None)))

    def _start_printing(self, words: list[str]) -> None:
        """For a command that shows no progress in the panes. Its lines go to the log when it ends."""
        from minidbt.commands.shared.prompt import PrintingCommand

        self.require_idle()
        self.send(LogCommand(shlex.join(["minidbt", *words])))
        self.send(ShowLog())
        lines: list[str] = []
        command = PrintingCommand(words, vars(self.bridge.options), lines.append)
        self._command = command

        def done(exit_code: int) -> None:
            self._print(lines)
            self.send(LoadProject())  # `deps` and `clean` change it

        self.bridge.ask(COMMAND, lambda _: command.run(), done)

    def _cancel(self) -> None:
        if self._command and self.bridge.is_busy(COMMAND):
            self._command.cancel()

    def _print(self, lines: list[str]) -> None:
        self.send(Log([Paragraph([(line, "")]) for line in lines]))
        self.send(ShowLog())
        self.send(RevealPane(PaneId.RESULTS, focus=False))

    actions = (Action("command", (":",), "Any minidbt command", Group.APP, ask),)


FEATURE = CommandFeature
