"""The one cursor of the four panes, and the links and neighbours that move it."""

from __future__ import annotations

import asyncio
from functools import partial

from minidbt_tui.content import SCRATCH_FILE, ChoiceItem
from minidbt_tui.feature import Feature, Services
from minidbt_tui.messages import (
    CatchUp,
    Choose,
    Closed,
    CursorMoved,
    FollowLink,
    HighlightPath,
    ListNeighbours,
    PathChanged,
    PointAt,
    ReopenQuery,
    RevealCursor,
    SelectNode,
    ShowLinkRows,
)
from minidbt_tui.state.app_state import NotNow

_FOLLOW_SECONDS = 0.04  # longer than a held key takes to repeat


class CursorFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._timer: asyncio.TimerHandle | None = None
        self.on(SelectNode, self._select)
        self.on(CatchUp, lambda _: self._catch_up())
        self.on(HighlightPath, self._highlight)
        self.on(FollowLink, self._follow_link)
        self.on(ListNeighbours, self._list_neighbours)
        self.on(Closed, lambda _: self._remember())

    def _select(self, message: SelectNode) -> None:
        state = self.state
        if message.unique_id is not None and message.unique_id not in state.index.nodes:
            return
        if message.unique_id != state.cursor:
            state.cursor = message.unique_id
            state.cursor_is_ahead = True
            self._cancel_timer()
            self._timer = self.bridge.post_later(_FOLLOW_SECONDS, self._catch_up)
        if not message.from_tree:
            self.send(RevealCursor())
            self._catch_up(message.by_link)

    def _catch_up(self, by_link: bool = False) -> None:
        """The other panes follow the tree a moment later, so that a key is painted before that work."""
        state = self.state
        if not state.cursor_is_ahead:
            return
        state.cursor_is_ahead = False
        self._cancel_timer()
        left_path = bool(state.path) and state.index.subject(state.cursor or "") not in state.path
        if left_path:
            state.path = ()
        self.send(CursorMoved(by_link, left_path))

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _highlight(self, message: HighlightPath) -> None:
        self.state.path = tuple(dict.fromkeys(message.unique_ids))
        self.send(PathChanged())

    def _follow_link(self, message: FollowLink) -> None:
        link = message.link
        if not (message.opened or (link.eager and not self.state.metered)):
            return
        if link.place and link.place.file == SCRATCH_FILE:
            self.send(ReopenQuery(link.place.line))
            return
        if link.unique_id and link.unique_id != self.state.cursor:
            self.send(SelectNode(link.unique_id, by_link=True))
        if link.place:
            self.send(PointAt(link.place, link.notes))
        self.send(ShowLinkRows(link))

    def _list_neighbours(self, message: ListNeighbours) -> None:
        state = self.state
        label = state.label(message.unique_id)
        choices = [
            ChoiceItem(state.label(each), partial(self.send, SelectNode(each)), side)
            for side, edges in (("parent", state.index.parents), ("child", state.index.children))
            for each in edges.get(message.unique_id, ())
        ]
        if not choices:
            raise NotNow(f"{label} has no parents or children.")
        self.send(Choose(f"Neighbours of {label}", choices))

    def _remember(self) -> None:
        state = self.state
        if state.cursor:
            state.saved.cursors[str(state.root)] = state.index.subject(state.cursor)


FEATURE = CursorFeature
