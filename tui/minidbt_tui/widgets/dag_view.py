"""Pane 2: the cursor's neighbourhood. It is laid out once, and only recoloured as a run goes on."""

from __future__ import annotations

from collections.abc import Callable

from minidbt.report.text import Line, line_width, shorten
from minidbt_tui import marks
from minidbt_tui.bus import Bus
from minidbt_tui.dag.channel import Cell
from minidbt_tui.dag.layout import DagLayout, lay_out
from minidbt_tui.dag.neighbourhood import (
    MORE_CHILDREN,
    MORE_PARENTS,
    Neighbourhood,
    neighbourhood,
    reachable,
)
from minidbt_tui.messages import (
    ChangeDagDepth,
    CursorMoved,
    ListNeighbours,
    PathChanged,
    ProjectChanged,
    SelectNode,
)
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.line_view import LineView

_MAX_DEPTH = 12
_FITTED_DEPTH = 5
_NAME_WIDTHS = (40, 28, 24, 20, 18, 16)  # tried in turn; below 40, only the centre has a tests badge
_CRAMPED_NAME_WIDTH = 20  # at this or less, a path is drawn without the counts of hidden neighbours
_MOST_AT_ONE_DISTANCE = 24
_MOST_ON_A_PATH = 40
_MOST_WITH_INPUTS = 8


class DagView(LineView):
    def __init__(self, state: AppState, bus: Bus, laid_out: Callable[[], object]) -> None:
        """`laid_out` is called when `depth` or `unseen` may have changed."""
        super().__init__(state, id="dag")
        self._send = bus.send
        self._depths = (1, 1)
        self._laid_out = laid_out
        self._area: Neighbourhood | None = None
        self._kept: list[str] = []  # drawn whatever their distance
        self._layout = DagLayout()
        self._name_width = _NAME_WIDTHS[0]
        self._origin: Cell = (0, 0)
        self._pieces: dict[int, list[tuple[int, str | Line]]] = {}  # by row: a node's id, or a run of lines
        bus.subscribe(CursorMoved, lambda message: self.follow(afresh=message.left_path))
        bus.subscribe(PathChanged, lambda _: self.follow(afresh=True))
        bus.subscribe(ProjectChanged, lambda _: self.follow(afresh=True))
        bus.subscribe(ChangeDagDepth, self._change_depth)

    def _change_depth(self, message: ChangeDagDepth) -> None:
        if message.by is None:
            self.state.saved.dag_depth = None
        else:
            self.state.saved.dag_depth = max(1, min(self.depth + message.by, _MAX_DEPTH))
        self.follow(afresh=True)

    @property
    def depth(self) -> int:
        return max(self._depths)

    @property
    def unseen(self) -> int:
        """How many nodes are laid out beyond the pane's edges, wholly or in part."""
        left, top = self.scroll_offset
        size = self.size
        return sum(
            not (left <= box.x <= left + size.width - box.width and top <= box.y < top + size.height)
            for box in self._layout.boxes.values()
        )

    @property
    def _subject(self) -> str | None:
        return self.state.index.subject(self.state.cursor) if self.state.cursor else None

    def follow(self, afresh: bool = False) -> None:
        """Centre on the cursor. The picture stays still while the cursor moves inside it, or along a path."""
        steady = self.is_active or bool(self.state.path)
        if afresh or not steady or self._subject not in self._layout.boxes:
            self._lay_out()
        self._arrange_rows()
        self._reveal_subject()
        self.refresh()

    def resized(self) -> None:
        self.follow(afresh=True)

    def _lay_out(self) -> None:
        centre = self._subject
        fixed_depth = self.state.saved.dag_depth
        on_path = [each for each in self.state.path if each in self.state.index.parents]
        self._kept = on_path[:_MOST_ON_A_PATH]
        if centre is None or centre not in self.state.index.parents:
            self._area = None
            self._layout = DagLayout()
        elif fixed_depth is not None:
            self._name_width = _NAME_WIDTHS[0]
            self._try_depths(centre, (fixed_depth, fixed_depth))
        else:
            self._fit(centre)
        layout = self._layout
        size = self.size
        self._origin = max((size.width - layout.width) // 2, 0), max((size.height - layout.height) // 2, 0)
        self.set_extent(self._origin[1] + max(layout.height, 1), layout.width)
        self._laid_out()

    def _fit(self, centre: str) -> None:
        """Shorten the labels until the nearest neighbours fit; then reach out while there is room."""
        shows_path = len(self.state.path) > 1
        if shows_path:
            least, most = 0, 1  # more neighbours would make the path hard to see
        else:
            least, most = 1, _FITTED_DEPTH
        for self._name_width in _NAME_WIDTHS:
            self._try_depths(centre, (least, least))
            if self._layout.width <= self.size.width:
                break
        if shows_path and self._layout.width > self.size.width:
            self._name_width = _NAME_WIDTHS[0]  # a long path is scrolled anyway, so its names stay whole
            self._try_depths(centre, (0, 0))
        elif shows_path:
            self._add_inputs(centre)
        # Add a level upstream and downstream in turn. A step that fits and adds nodes is queued again.
        steps = [(1, 0), (0, 1)]
        for up, down in steps:
            before = self._area, self._layout, self._depths
            depths = self._depths[0] + up, self._depths[1] + down
            if max(depths) <= most and self._try_depths(centre, depths) and self._area != before[0]:
                steps.append((up, down))
            else:
                self._area, self._layout, self._depths = before

    def _add_inputs(self, centre: str) -> None:
        """Beside a path, show what else its nodes read, as far as there is room."""
        for node in self._kept[:_MOST_WITH_INPUTS]:
            before = self._area, self._layout, self._kept
            self._kept = [*self._kept, *self.state.index.parents[node][:_MOST_AT_ONE_DISTANCE]]
            if not self._try_depths(centre, self._depths):
                self._area, self._layout, self._kept = before

    def _try_depths(self, centre: str, depths: tuple[int, int]) -> bool:
        """Lay out to these depths, and say whether it fits."""
        index = self.state.index
        size = self.size
        room = min(max(size.height, 3), _MOST_AT_ONE_DISTANCE)
        self._area = neighbourhood(index.parents, index.children, centre, depths, room, self._kept)
        self._depths = depths
        self._layout = lay_out(
            self._area.parents, centre, {each: self._width(each) for each in self._area.parents}
        )
        return self._layout.width <= size.width and self._layout.height <= size.height

    def _width(self, key: str) -> int:
        return line_width(self._label(key))

    def _label(self, key: str) -> Line:
        """A node's label. Its width does not depend on statuses, so a run needs no new layout."""
        area = self._area
        state = self.state
        assert area
        if key in (MORE_PARENTS, MORE_CHILDREN):
            hidden = area.hidden_parents if key == MORE_PARENTS else area.hidden_children
            return [(f" +{hidden[area.centre]:,} more ", "italic muted")]
        node = state.index.nodes[key]
        roles = "bold" if key == self._subject else ""
        if key in state.path:
            roles = "bold warning"
        label: Line = [marks.BREAKPOINT if key in state.breakpoints else (" ", "")]
        peers = (state.index.nodes[each].label for each in area.parents if each in state.index.nodes)
        label += [marks.glyph(state, node), (" " + shorten(node.label, self._name_width, peers), roles)]
        if kind := state.index.kind_note(node):
            label.append((kind, "muted"))
        tests = state.index.tests.get(key)
        if tests and (key == area.centre or self._name_width == _NAME_WIDTHS[0]):
            ((count, colour),) = marks.tests_badge(state, node)
            label.append((count.rjust(len(str(len(tests))) + 2), colour))
        stale = marks.stale_mark(state, {key})
        label += stale or [(" ", "")]
        if key == self._subject:
            label = [(text, f"{roles} {self.cursor_shade}") for text, roles in label]
        if state.path and self._name_width <= _CRAMPED_NAME_WIDTH:  # the path itself needs the room
            return label
        before = 0
        after = 0
        # For the centre, a "+N more" label may give the count already.
        if key != area.centre or MORE_PARENTS not in area.parents:
            before = area.hidden_parents[key]
        if key != area.centre or MORE_CHILDREN not in area.parents:
            after = area.hidden_children[key]
        beyond = ""
        if after:
            beyond = f" ›{after}" if stale else f"›{after} "
        return [(f" {before}‹" if before else "", "faint"), *label, (beyond, "faint")]

    def _edge_roles(self) -> dict[Cell, str]:
        """The colour of each edge's cells. A traced path stands out, or else all that the cursor reaches."""
        layout = self._layout
        subject = self._subject or ""
        path = set(self.state.path)
        cell_roles = dict.fromkeys(layout.glyphs, "faint")
        if self._area:
            parents = self._area.parents
            children = {each: [child for child in parents if each in parents[child]] for each in parents}
            if path:
                groups = [path]
                roles = "bold warning"
            else:
                groups = [reachable(parents, subject), reachable(children, subject)]
                roles = "primary"
            for edge, cells in layout.paths.items():
                if any(group.issuperset(edge) for group in groups):
                    cell_roles |= dict.fromkeys(cells, roles)
        return cell_roles

    def _arrange_rows(self) -> None:
        """Group the labels and the coloured edges by row, from left to right, for `line` to draw."""
        layout = self._layout
        edge_roles = self._edge_roles()
        self._pieces = {}
        for key, box in layout.boxes.items():
            self._pieces.setdefault(box.y, []).append((box.x, key))
        for (x, y), glyph in layout.glyphs.items():
            self._pieces.setdefault(y, []).append((x, [(glyph, edge_roles[x, y])]))
        for pieces in self._pieces.values():
            pieces.sort(key=lambda piece: piece[0])

    def line(self, row: int) -> Line:
        if self._area is None:
            message = self.state.why_empty if row == self._origin[1] and not self.state.node else ""
            return [(message.center(self.size.width), "muted")]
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

    def watch_scroll_x(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_x(old_value, new_value)
        self._laid_out()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._laid_out()

    def shade(self, row: int) -> str:
        return ""

    def _reveal_subject(self) -> None:
        if box := self._layout.boxes.get(self._subject or ""):
            self.scroll_at(box.x + (box.width - self.size.width) // 2, box.y - self.size.height // 2)

    def move(self, dx: int, dy: int) -> bool:
        subject = self._subject
        area = self._area
        if area is None or subject is None or subject not in self._layout.boxes:
            return False
        goal = self._nearest_relative(subject, dx) if dx else self._vertical_neighbour(subject, dy)
        if goal == subject:
            return False
        self._send(SelectNode(goal))
        if dx and (area.hidden_parents.get(goal) or area.hidden_children.get(goal)):
            self.follow(afresh=True)
        return True

    def _nearest_relative(self, subject: str, dx: int) -> str:
        """The nearest parent or child."""
        boxes = self._layout.boxes
        index = self.state.index
        here = boxes[subject]
        others = index.parents[subject] if dx < 0 else index.children[subject]
        drawn = [each for each in others if each in boxes]
        drawn.sort(key=lambda each: (abs(boxes[each].y - here.y), abs(boxes[each].x - here.x)))
        return next(iter(drawn or others), subject)

    def _vertical_neighbour(self, subject: str, dy: int) -> str:
        """The node `dy` places down the column. For a node alone in its column, its next sibling."""
        boxes = self._layout.boxes
        nodes = self.state.index.nodes
        column = [
            each for each, box in boxes.items() if box.column == boxes[subject].column and each in nodes
        ]
        if len(column) == 1:
            family = self._siblings(subject)
            step = 1 if dy > 0 else -1
            return family[(family.index(subject) + step) % len(family)]
        column.sort(key=lambda each: boxes[each].y)
        return column[max(0, min(column.index(subject) + dy, len(column) - 1))]

    def _siblings(self, subject: str) -> list[str]:
        index = self.state.index
        families = [index.children[parent] for parent in index.parents[subject]]
        families += [list(index.parents[child]) for child in index.children[subject][:1]]
        return next((family for family in families if len(family) > 1), [subject])

    def go_to(self, row: int) -> bool:
        """Go to the top of the column for row 0, and to its bottom for any other."""
        far = len(self.state.index.nodes)
        return self.move(0, far if row else -far)

    def open(self) -> None:
        if self._subject:
            self._send(ListNeighbours(self._subject))

    def click(self, x: int, row: int, double: bool) -> None:
        for key, box in self._layout.boxes.items():
            if self._area and box.y == row - self._origin[1] and 0 <= x - self._origin[0] - box.x < box.width:
                if key in (MORE_PARENTS, MORE_CHILDREN):
                    self._send(ListNeighbours(self._area.centre))
                else:
                    self._send(SelectNode(key))
                    self.follow(afresh=double)
                return
