"""Pane 2: the cursor's neighbourhood. It is laid out once, and only recoloured as a run goes on."""

from __future__ import annotations

from collections.abc import Callable

from minidbt_tui import marks
from minidbt_tui.board import Board
from minidbt_tui.dag.channel import Cell
from minidbt_tui.dag.layout import Layout, lay_out
from minidbt_tui.dag.neighbourhood import (
    MORE_CHILDREN,
    MORE_PARENTS,
    Neighbourhood,
    neighbourhood,
    reachable,
)
from minidbt_tui.text import Line, clip_middle, line_width
from minidbt_tui.widgets.line_view import LineView

MAX_DEPTH = 12
_FITTED_DEPTH = 5
_NAME_WIDTHS = (40, 22, 16, 12)  # tried in turn until the nearest neighbours fit
_MOST_ON_A_PATH = 40


class DagView(LineView):
    def __init__(
        self,
        board: Board,
        choose: Callable[[str], object],
        list_neighbours: Callable[[str], object],
        laid_out: Callable[[], object],
    ) -> None:
        super().__init__(board, id="dag")
        self._choose, self._list_neighbours = choose, list_neighbours
        self.fixed_depth: int | None = None
        self.depth = 1
        self._laid_out = laid_out
        self._area: Neighbourhood | None = None
        self._layout = Layout()
        self._name_width = _NAME_WIDTHS[0]
        self._origin: Cell = (0, 0)
        self._ink: dict[Cell, str] = {}
        self._pieces: dict[int, list[tuple[int, str | Line]]] = {}  # by row: a node's id, or a run of lines

    @property
    def _subject(self) -> str | None:
        return self.board.outline.subject(self.board.cursor) if self.board.cursor else None

    def follow(self, afresh: bool = False) -> None:
        """Centre on the cursor. The picture stays still while the cursor moves inside it, or along a path."""
        steady = self.is_active or bool(self.board.path)
        if afresh or not steady or self._subject not in self._layout.boxes:
            self._lay_out()
        self._light()
        self._reveal_subject()
        self.refresh()

    def resized(self) -> None:
        self.follow(afresh=True)

    def _lay_out(self) -> None:
        centre = self._subject
        if centre is None or centre not in self.board.outline.parents:
            self._area, self._layout = None, Layout()
        elif self.fixed_depth is not None:
            self._name_width = _NAME_WIDTHS[0]
            self._try(centre, self.fixed_depth)
        else:
            self._fit(centre)
        layout, size = self._layout, self.size
        self._origin = max((size.width - layout.width) // 2, 0), max((size.height - layout.height) // 2, 0)
        self.set_extent(self._origin[1] + layout.height, layout.width)
        self._laid_out()

    def _fit(self, centre: str) -> None:
        least = 0 if len(self.board.path) > 1 else 1
        for self._name_width in _NAME_WIDTHS:
            if self._try(centre, least) or self._layout.width <= self.size.width:
                break
        limit = _FITTED_DEPTH if least else 1  # more would bury the path
        for depth in range(least + 1, limit + 1):
            before = self._area, self._layout, self.depth
            if not self._try(centre, depth) or self._area == before[0]:
                self._area, self._layout, self.depth = before
                break

    def _try(self, centre: str, depth: int) -> bool:
        """Lay out to this depth, and say whether it fits."""
        outline, size = self.board.outline, self.size
        keep = [each for each in self.board.path if each in outline.parents][:_MOST_ON_A_PATH]
        room = min(max(size.height, 3), 24)
        area = self._area = neighbourhood(outline.parents, outline.children, centre, depth, room, keep)
        self._layout = lay_out(area.parents, centre, {each: self._width(each) for each in area.parents})
        self.depth = depth
        return self._layout.width <= size.width and self._layout.height <= size.height

    def _width(self, key: str) -> int:
        return line_width(self._label(key))

    def _label(self, key: str) -> Line:
        """As wide whatever the statuses are."""
        area, board = self._area, self.board
        assert area
        if key in (MORE_PARENTS, MORE_CHILDREN):
            hidden = area.hidden_parents if key == MORE_PARENTS else area.hidden_children
            return [(f" +{hidden[area.centre]:,} more ", "italic muted")]
        node = board.outline.nodes[key]
        roles = "bold warning" if key in board.path else "bold" if key == self._subject else ""
        label: Line = [marks.BREAKPOINT if key in board.breakpoints else (" ", "")]
        label += [marks.glyph(board, node), (" " + clip_middle(node.label, self._name_width), roles)]
        if tests := board.outline.tests.get(key):
            ((count, colour),) = marks.badge(board, tests)
            label.append((count.rjust(len(str(len(tests))) + 2), colour))
        label += marks.stale_mark(board, node) or [(" ", "")]
        if key == self._subject:
            label = [(text, f"{roles} {self.cursor_shade}") for text, roles in label]
        if key != area.centre or not self.depth:
            before, after = area.hidden_parents[key], area.hidden_children[key]
            label = [
                (f" {before}‹" if before else "", "faint"),
                *label,
                (f"›{after} " if after else "", "faint"),
            ]
        return label

    def _light(self) -> None:
        """Colour the edges: those of a traced path, or else all that lead to and from the cursor."""
        layout, subject, path = self._layout, self._subject or "", set(self.board.path)
        self._ink = dict.fromkeys(layout.glyphs, "faint")
        if self._area:
            parents = self._area.parents
            children = {each: [child for child in parents if each in parents[child]] for each in parents}
            groups = [path] if path else [reachable(parents, subject), reachable(children, subject)]
            for edge, cells in layout.paths.items():
                if any(group.issuperset(edge) for group in groups):
                    self._ink |= dict.fromkeys(cells, "bold warning" if path else "primary")
        self._pieces = {}
        for key, box in layout.boxes.items():
            self._pieces.setdefault(box.y, []).append((box.x, key))
        for (x, y), glyph in layout.glyphs.items():
            self._pieces.setdefault(y, []).append((x, [(glyph, self._ink[x, y])]))
        for pieces in self._pieces.values():
            pieces.sort(key=lambda piece: piece[0])

    def line(self, row: int) -> Line:
        line: Line = [(" " * self._origin[0], "")]
        reached = 0
        for x, piece in self._pieces.get(row - self._origin[1], ()):
            if x > reached:
                line.append((" " * (x - reached), ""))
            if isinstance(piece, str):
                line += self._label(piece)
                reached = x + self._layout.boxes[piece].width
                continue
            if line[-1][1] == piece[0][1]:
                line[-1] = (line[-1][0] + piece[0][0], piece[0][1])
            else:
                line += piece
            reached = x + 1
        return line

    def shade(self, row: int) -> str:
        return ""

    def _reveal_subject(self) -> None:
        if box := self._layout.boxes.get(self._subject or ""):
            self.scroll_at(box.x + (box.width - self.size.width) // 2, box.y - self.size.height // 2)

    def move(self, dx: int, dy: int) -> bool:
        subject, boxes, outline = self._subject, self._layout.boxes, self.board.outline
        if subject is None or subject not in boxes:
            return False
        here = boxes[subject]
        if dx:
            others = (outline.parents if dx < 0 else outline.children)[subject]
            drawn = [each for each in others if each in boxes]
            drawn.sort(key=lambda each: (abs(boxes[each].y - here.y), abs(boxes[each].x - here.x)))
            goal = next(iter(drawn or others), None)
        else:
            column = [
                each for each, box in boxes.items() if box.column == here.column and each in outline.nodes
            ]
            column = (
                sorted(column, key=lambda each: boxes[each].y) if len(column) > 1 else self._siblings(subject)
            )
            goal = column[max(0, min(column.index(subject) + dy, len(column) - 1))]
        if goal is None or goal == subject:
            return False
        self._choose(goal)
        return True

    def _siblings(self, subject: str) -> list[str]:
        outline = self.board.outline
        families = [outline.children[parent] for parent in outline.parents[subject]]
        families += [list(outline.parents[child]) for child in outline.children[subject][:1]]
        return next((family for family in families if len(family) > 1), [subject])

    def go_to(self, row: int) -> bool:
        return self.move(0, len(self.board.outline.nodes) * (1 if row else -1))

    def open(self) -> None:
        if self._subject:
            self._list_neighbours(self._subject)

    def click(self, x: int, row: int, double: bool) -> None:
        for key, box in self._layout.boxes.items():
            if self._area and box.y == row - self._origin[1] and 0 <= x - self._origin[0] - box.x < box.width:
                if key in (MORE_PARENTS, MORE_CHILDREN):
                    self._list_neighbours(self._area.centre)
                else:
                    self._choose(key)
                    self.follow(afresh=double)
                return
