"""Pane 1: the project's folders and nodes, with each node's tests below it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from minidbt.report.text import Line, clip, line_width, shorten, spread, width, wrap
from minidbt.resources.nodes import Node, Source
from minidbt_tui import marks
from minidbt_tui.bus import Bus
from minidbt_tui.messages import PathChanged, RebuildTree, RevealCursor, SelectNode
from minidbt_tui.state.app_state import AppState
from minidbt_tui.state.project_index import Folder
from minidbt_tui.state.run_state import FAILED_OR_WARNED
from minidbt_tui.widgets.line_view import LineView

_MESSAGE_LINES = 3
_MOST_UNFOLDED = 150  # nodes
_NEAR_ROWS = 12  # a shortened name must differ from those within this many rows


class TreeRow(NamedTuple):
    key: str
    depth: int
    item: Folder | Node


class ModelTree(LineView):
    def __init__(self, state: AppState, bus: Bus) -> None:
        super().__init__(state, id="tree")
        self._send = bus.send
        self._rows: list[TreeRow] = []
        self._contents: dict[Folder, tuple[set[str], set[str]]] = {}  # ids, without and with tests
        self._opened: dict[str, bool] = {}  # the rows that have been folded or unfolded
        bus.subscribe(RebuildTree, lambda _: self.rebuild())
        bus.subscribe(RevealCursor, lambda _: self.follow())
        bus.subscribe(PathChanged, lambda _: self.redraw())

    def rebuild(self) -> None:
        key = self._rows[self.cursor].key if self._rows else None
        self._rows = list(self._walk(self.state.index.root, 0))
        self._contents = {}
        self.set_extent(len(self._rows) or _MESSAGE_LINES)
        self._point_at(key)

    def follow(self) -> None:
        """Go to the state's cursor, unfolding whatever hides it."""
        node = self.state.node
        index = self.state.index
        if node and not self._point_at(node.unique_id):
            subject = index.nodes[index.subject(node.unique_id)]
            self._opened |= dict.fromkeys(index.folder_keys(subject), True)
            if subject is not node:
                self._opened[subject.unique_id] = True
            self.rebuild()
            self._point_at(node.unique_id)

    def _point_at(self, key: str | None) -> bool:
        index = next((index for index, row in enumerate(self._rows) if row.key == key), None)
        if index is not None:
            self.cursor = index
            self.reveal(2)
        self._update_tree_item()
        self.redraw()
        return index is not None

    def _update_tree_item(self) -> None:
        self.state.tree_item = self._rows[self.cursor].item if self._rows else None

    def _is_open(self, row: TreeRow) -> bool:
        """A large project starts as an overview of its folders."""
        is_short = self.state.filter is not None or len(self.state.index.parents) <= _MOST_UNFOLDED
        return self._opened.get(row.key, is_short and isinstance(row.item, Folder))

    def _walk(self, folder: Folder, depth: int) -> Iterator[TreeRow]:
        for child in folder.folders.values():
            if next(self.state.shown(child), None):
                yield (row := TreeRow(child.key, depth, child))
                if self._is_open(row):
                    yield from self._walk(child, depth + 1)
        for node in filter(self.state.passes_filter, folder.nodes):
            yield TreeRow(node.unique_id, depth, node)
            if self._opened.get(node.unique_id):
                for test in self.state.index.tests.get(node.unique_id, ()):
                    yield TreeRow(test.unique_id, depth + 1, test)

    def line(self, row: int) -> Line:
        if not self._rows:
            lines = wrap([(self.state.why_empty, "muted")], max(self.room.width - 2, 10))
            return [(" ", ""), *lines[row]] if row < len(lines) else []
        shown = self._rows[row]
        room = self.room.width
        margin = marks.BREAKPOINT if shown.key in self.state.breakpoints else (" ", "")
        left: Line = [margin, ("  " * shown.depth, "")]
        if isinstance(shown.item, Folder):
            is_open = self._is_open(shown)
            left += [("▾ " if is_open else "▸ ", "muted"), (shown.item.name, "bold")]
            stale: Line = []
            badge: Line = []
            if not is_open:
                stale, badge = self._summary(shown.item)
            return spread([*left, *stale], [(" ", ""), *badge, (" ", "")], room)
        node = shown.item
        badge = marks.tests_badge(self.state, node)
        stale = marks.stale_mark(self.state, {node.unique_id})
        right = [(" ", ""), *badge, (" ", "")] if badge else [(" ", "")]
        left += [marks.glyph(self.state, node), (" ", "")]
        name = marks.short_name(node) if node.unique_id in self.state.index.owners else _name(node)
        if width(name) > (spare := room - line_width([*left, *stale, *right])):
            near = (each.item for each in self._rows[max(row - _NEAR_ROWS, 0) : row + _NEAR_ROWS])
            peers = (_name(each) for each in near if isinstance(each, Node) and not each.is_test)
            name = clip(name, spare) if node.is_test else shorten(name, spare, peers)
        roles = "muted" if node.is_test else ""
        if node.unique_id in self.state.path:
            roles = "warning"
        return spread([*left, (name, roles), *stale], right, room)

    def _summary(self, folder: Folder) -> tuple[Line, Line]:
        """The stale mark and the badge of a folded folder. Tests count only if something failed or warned."""
        if folder not in self._contents:
            ids = {node.unique_id for node in self.state.shown(folder)}
            tests = {test.unique_id for each in ids for test in self.state.index.tests.get(each, ())}
            self._contents[folder] = (ids, ids | tests)
        ids, with_tests = self._contents[folder]
        run = self.state.run
        has_failures = any(
            not with_tests.isdisjoint(run.by_outcome.get(each, ())) for each in FAILED_OR_WARNED
        )
        phase, count = run.worst(with_tests if has_failures else ids)
        return marks.stale_mark(self.state, ids), marks.badge(phase, count)

    def shade(self, row: int) -> str:
        return super().shade(row) if self._rows else ""

    def cursor_left(self, row: int) -> None:
        self.refresh_line(row)
        self.refresh_line(self.cursor)

    def moved(self) -> None:
        self._update_tree_item()
        self._send(SelectNode(self.state.tree_node_id, from_tree=True))

    def move(self, dx: int, dy: int) -> bool:
        if not dx or not self._rows:
            return self.go_to(self.cursor + dy)
        row = self._rows[self.cursor]
        if self._can_open(row) and self._is_open(row) == (dx < 0):
            self.open()
            return True
        if dx > 0:
            return self._can_open(row) and self.go_to(self.cursor + 1)
        above = (index for index in range(self.cursor, -1, -1) if self._rows[index].depth < row.depth)
        return self.go_to(next(above, self.cursor))

    def _can_open(self, row: TreeRow) -> bool:
        return isinstance(row.item, Folder) or row.key in self.state.index.tests

    def open(self) -> None:
        if self._rows and self._can_open(row := self._rows[self.cursor]):
            self._opened[row.key] = not self._is_open(row)
            self.rebuild()

    def click(self, x: int, row: int, double: bool) -> None:
        if row < len(self._rows):
            self.go_to(row)
            if double != (self.state.folder is not None):  # a folder opens on one click, a node on two
                self.open()

    def copied(self) -> str | None:
        return self.state.folder.name if self.state.folder else None


def _name(node: Node) -> str:
    """A node's name in the tree. A source's table leaves out the source, which is its folder."""
    return node.name if isinstance(node, Source) else node.label
