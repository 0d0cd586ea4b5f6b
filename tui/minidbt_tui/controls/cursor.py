"""The one cursor, and how the four panes follow it."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from minidbt_tui.controls.control import Control

_FOLLOW_SECONDS = 0.04  # longer than a held key takes to repeat


class Cursor(Control):
    _following: asyncio.TimerHandle | None = None

    @property
    def is_ahead(self) -> bool:
        """The tree has moved, and the other panes have not followed yet."""
        return self._following is not None

    def select(self, unique_id: str | None, in_tree: bool = False, by_link: bool = False) -> None:
        state = self.state
        if unique_id is not None and unique_id not in state.index.nodes:
            return
        moved, state.cursor = unique_id != state.cursor, unique_id
        if moved:
            self.stop_following()
            loop = asyncio.get_running_loop()
            self._following = loop.call_later(_FOLLOW_SECONDS, self.bench.guarded, self.catch_up)
        if not in_tree:
            self.bench.model_tree.follow()
            self.catch_up(by_link)

    def catch_up(self, by_link: bool = False) -> None:
        """The other panes follow the tree a moment later, so that a key is painted before that work."""
        if not self.is_ahead:
            return
        self.stop_following()
        state, bench = self.state, self.bench
        left_path = bool(state.path) and state.index.subject(state.cursor or "") not in state.path
        state.path = () if left_path else state.path
        bench.dag.follow(afresh=left_path)
        bench.code.cursor_moved()
        bench.results.cursor_moved(by_link)

    def stop_following(self) -> None:
        if self._following:
            self._following.cancel()
        self._following = None

    def light(self, path: Iterable[str]) -> None:
        self.state.path = tuple(dict.fromkeys(path))
        self.bench.dag.follow(afresh=True)
        self.bench.model_tree.redraw()

    def project_changed(self) -> None:
        state, bench, outline = self.state, self.bench, self.state.index
        tree, before = bench.model_tree, state.cursor
        tree.rebuild()
        if state.node is None:
            # A node that has gone leaves the cursor on whatever took its row.
            wanted = tree.node_id if before else bench.memory.cursors.get(str(state.root))
            first = min(outline.root.members(), key=lambda node: node.kind != "model", default=None)
            state.cursor = wanted if wanted in outline.nodes else first.unique_id if first else None
        if before is None or not tree.folder:
            tree.follow()
        bench.finding.reapply()
        bench.dag.follow(afresh=True)
        bench.code.point_at(None)
        bench.results.project_changed(cursor_moved=state.cursor != before)
