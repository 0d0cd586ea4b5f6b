"""The keys that act inside whichever view has the focus. `widgets/panes.py` carries them out."""

from __future__ import annotations

from minidbt_tui.feature import Feature, sends
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import CopyItem, GoBack, Move, MovePage, MoveToEnd, OpenItem


class NavigationFeature(Feature):
    actions = (
        Action("copy", ("y",), "Copy the name, SQL or cell", Group.LOOK, sends(CopyItem())),
        Action("up", ("up", "k"), "Up", Group.MOVE, sends(Move(0, -1)), repeats=True),
        Action("down", ("down", "j"), "Down", Group.MOVE, sends(Move(0, 1)), repeats=True),
        Action("left", ("left", "h"), "Left: fold, or to a parent", Group.MOVE, sends(Move(-1, 0))),
        Action("right", ("right", "l"), "Right: unfold, or to a child", Group.MOVE, sends(Move(1, 0))),
        Action("first", ("g", "home"), "To the top", Group.MOVE, sends(MoveToEnd(is_top=True))),
        Action("last", ("G", "end"), "To the bottom", Group.MOVE, sends(MoveToEnd(is_top=False))),
        Action("page_up", ("pageup",), "A page up", Group.MOVE, sends(MovePage(-1)), repeats=True),
        Action("page_down", ("pagedown",), "A page down", Group.MOVE, sends(MovePage(1)), repeats=True),
        Action("open", ("enter",), "Open the folder, hop, CTE or cell", Group.MOVE, sends(OpenItem())),
        Action("back", ("escape",), "Back: unzoom, or clear the filter", Group.MOVE, sends(GoBack())),
    )


FEATURE = NavigationFeature
