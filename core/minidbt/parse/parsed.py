"""What one file parses to, and the cache of that."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from minidbt.errors import Problem
from minidbt.resources.nodes import AnyNode, ColumnInfo, Json, Version
from minidbt.resources.secrets import Secrets
from minidbt.templating.cache_file import CacheFile
from minidbt.templating.values import EnvironmentReads


class Misplaced(Struct, frozen=True, gc=False):
    """A real config that has no effect, because it is not under `config`."""

    value: Any
    warning: Problem
    beside: bool  # it stands beside `config`, and not under a misspelling of that


class Patch(Struct, frozen=True, omit_defaults=True, gc=False):
    """A properties file's entry for something that is defined in another file."""

    kind: str
    key: str  # the name of the file or block that it is about
    name: str
    package: str
    file: str
    line: int
    patch_path: str
    description: str = ""
    config: Json = {}
    misspellings: dict[str, Problem] = {}  # the warning for each near miss among the keys of `config`
    misplaced: dict[str, Misplaced] = {}
    columns: dict[str, ColumnInfo] = {}
    constraints: tuple[Json, ...] = ()
    deprecation_date: str | None = None
    time_spine: Json | None = None
    arguments: tuple[Json, ...] = ()  # of a macro
    version: Version | None = None
    latest_version: Version | None = None
    unrendered_config: Json = {}
    fault: Problem | None = None  # in a description, which matters only if the node is there and enabled


class Parsed(Struct, omit_defaults=True):
    nodes: list[AnyNode] = []
    patches: list[Patch] = []
    warnings: list[Problem] = []
    environment: EnvironmentReads = {}
    volatile: bool = False


class ParseCache:
    """Keeps each file's values under its content and all that it read. An entry not asked for is dropped."""

    def __init__(self, folder: Path | None, target: str) -> None:
        self._folder, self._name = folder, f"parsed-{target.encode().hex()[:100]}"
        self.conditions: str | None = None
        self._environment: Mapping[str, str] = {}
        self._file = CacheFile(None, "", "")
        self._old: dict[str, Parsed] = {}
        self._new: dict[str, Parsed] = {}
        self.changed = False

    def open(self, conditions: str, environment: Mapping[str, str]) -> None:
        """`conditions` is what every file may have read: macros, docs, settings, vars and the target."""
        self._environment = environment
        if conditions != self.conditions:
            self.conditions, self._file = conditions, CacheFile(self._folder, self._name, conditions)
            content = self._file.read()
            self._new = msgspec.msgpack.decode(content, type=dict[str, Parsed]) if content else {}
            self._old = {}
        self._old, self._new, self.changed = self._old | self._new, {}, False

    def get(self, key: str, parse: Callable[[], Parsed]) -> Parsed:
        if key in self._new:
            return self._new[key]
        parsed = self._old.get(key)
        if (
            parsed is None
            or parsed.volatile
            or any(self._environment.get(k) != v for k, v in parsed.environment.items())
        ):
            stale, parsed = parsed, parse()
            self.changed = self.changed or parsed != stale
        self._new[key] = parsed
        return parsed

    def close(self, secrets: Secrets) -> None:
        self.changed = self.changed or len(self._new) != len(self._old)
        self._old = {}
        if self.changed:
            try:
                content = msgspec.msgpack.encode(self._new)
            except (OverflowError, UnicodeError):  # a value that the format cannot hold; parse it each time
                return
            if not secrets.found_in(content):
                self._file.write(content)
