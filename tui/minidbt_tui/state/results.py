"""The tabs of the results pane, and what is on each."""

from __future__ import annotations

from minidbt_tui.content import GridData, Tab, TabContent


class ResultTabs:
    def __init__(self) -> None:
        self.titles: dict[Tab, str] = {}  # every tab, in order, with the title that it has now
        self.current: Tab | None = None
        self.contents: dict[Tab, TabContent] = {}  # a tab that is not here is empty
        self.fetching: Tab | None = None  # the tab whose query is under way

    def add(self, tab: Tab) -> None:
        """The app opens on the first tab."""
        self.titles[tab] = tab.title
        self.current = self.current or tab

    @property
    def tab(self) -> Tab:
        """The one in front."""
        assert self.current
        return self.current

    @property
    def table(self) -> GridData | None:
        """The rows of the tab in front."""
        content = self.contents.get(self.tab)
        return content.table if content else None

    def set_table(self, table: GridData | None) -> None:
        content = self.contents.get(self.tab, TabContent())
        self.contents[self.tab] = TabContent(content.paragraphs, table)

    def abandon_fetch(self) -> None:
        """Empty the tab that was waiting for a query, so that it does not wait for ever."""
        if self.fetching:
            self.contents.pop(self.fetching, None)
        self.fetching = None
