"""The Log tab: what was run, as commands, and what came of it."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.report.text import clip
from minidbt_tui.content import Paragraph, Tab, problem_paragraphs
from minidbt_tui.feature import Services
from minidbt_tui.messages import (
    EventsArrived,
    Log,
    LogCommand,
    ReportProblem,
    ShowGrid,
    ShowLog,
    ShowParagraphs,
)
from minidbt_tui.tab import TabFeature

_MOST_PARAGRAPHS = 50_000
_LONGEST_COMMAND = 2000


class LogTab(TabFeature):
    tab = Tab("Log")

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._paragraphs: list[Paragraph] = []
        self.on(ShowLog, lambda _: self.switch())
        self.on(Log, lambda message: self._add(message.paragraphs))
        self.on(ReportProblem, lambda message: self._add(problem_paragraphs(message.problem)))
        self.on(LogCommand, self._add_command)
        self.on(EventsArrived, self._add_events)

    def draw(self) -> None:
        self.send(ShowParagraphs(self._paragraphs, is_log=True))
        self.send(ShowGrid(None))

    def _add(self, paragraphs: Sequence[Paragraph]) -> None:
        if len(self._paragraphs) > _MOST_PARAGRAPHS:
            self._paragraphs = self._paragraphs[_MOST_PARAGRAPHS // 2 :]
        self._paragraphs += paragraphs
        if self.is_open and paragraphs:
            self.send(ShowParagraphs(self._paragraphs, is_log=True))

    def _add_command(self, message: LogCommand) -> None:
        line = clip(message.command, _LONGEST_COMMAND)
        if target := self.bridge.options.target:
            line += f" --target {target}"
        self._add([Paragraph([("$ ", "primary"), (line, "bold")], indent=2)])

    def _add_events(self, message: EventsArrived) -> None:
        from minidbt_tui.features.log.render import event_paragraphs

        self._add([each for event in message.events for each in event_paragraphs(self.state, event)])


FEATURE = LogTab
