"""The Timeline tab: what limited the last run, where its time went, and when each node ran."""

from __future__ import annotations

from functools import partial

from minidbt_tui.content import Tab
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import LogCommand, RunProgressed
from minidbt_tui.tab import TabFeature


class TimelineTab(TabFeature):
    tab = Tab(
        "Timeline",
        action="timeline",
        invitation="shows what limited the last run, and where its time went.",
        grows=True,
    )

    def timeline(self) -> None:
        self.open(focus=True)
        self.send(LogCommand("minidbt timeline"))
        self.load(0)

    def load(self, delay: float) -> None:
        """The `delay` is ignored: it exists to spare queries, and this runs none."""
        from minidbt_tui.features.timeline.render import timeline_content

        self.fetch(lambda session: session.timeline(), partial(timeline_content, self.state))

    def run_progressed(self, message: RunProgressed) -> None:
        if message.is_over:
            self.reload()

    actions = (Action("timeline", ("T",), "Timeline of the last run", Group.LOOK, timeline),)


FEATURE = TimelineTab
