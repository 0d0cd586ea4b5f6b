"""How packages are to be installed, and what came of it."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct

from minidbt.errors import Problem


class InstallOptions(Struct, frozen=True, kw_only=True):
    add: str | None = None  # NAME@VERSION, to be added to packages.yml
    source: str = "hub"  # where `add` is from: hub, git or local
    only_lock: bool = False  # write package-lock.yml and install nothing
    upgrade: bool = False  # take the newest versions allowed, whatever is locked
    may_ask: bool = True  # git may ask for a password on the terminal
    is_cancelled: Callable[[], bool] = lambda: False  # once it is true, nothing more is fetched or installed


class Installed(Struct, frozen=True):
    name: str
    origin: str
    newer: str | None = None  # the hub's newest version, if this is not it


class Installation(Struct, frozen=True):
    packages: tuple[Installed, ...] = ()
    warnings: tuple[Problem, ...] = ()
