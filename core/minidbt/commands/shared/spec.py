"""What a command's file declares."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from minidbt.commands.shared.flags import EVERYWHERE, Flag

if TYPE_CHECKING:
    from minidbt.commands.shared.call import CommandCall
    from minidbt.resources.nodes import Json
    from minidbt.resources.request import Command


class Spec(NamedTuple):
    name: str  # as typed: "source freshness"
    help: str
    handle: Callable[[CommandCall], int]  # gives the exit code
    flags: tuple[Flag, ...] = ()  # those that `--help` lists first
    runs: Command | None = None  # the command of its `Request`, if the flags alone make one
    arguments: tuple[str, ...] = ()  # one or two, each in brackets if it may be left out
    example: str = ""
    check: Callable[[Json], None] | None = None  # refuses flags that make no sense together

    @property
    def all_flags(self) -> list[Flag]:
        return [*self.flags, *(flag for flag in EVERYWHERE if flag not in self.flags)]
