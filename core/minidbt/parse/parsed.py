"""What one file parses to, and the cache of that."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from minidbt.errors import Problem
from minidbt.events import Emit, Logged
from minidbt.resources.nodes import AnyNode, ColumnInfo, Json, Mistake, Overload, Signature, Version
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
    doc_blocks: tuple[str, ...] = ()
    config: Json = {}
    misspellings: dict[str, Problem] = {}  # the warning for each near miss among the keys of `config`
    misplaced: dict[str, Misplaced] = {}
    columns: dict[str, ColumnInfo] = {}
    constraints: tuple[Json, ...] = ()
    deprecation_date: str | None = None
    time_spine: Json | None = None
    arguments: tuple[Json, ...] = ()  # of a macro
    signature: Signature = Signature()  # of a function
    overloads: tuple[Overload, ...] = ()
    version: Version | None = None
    latest_version: Version | None = None
    unrendered_config: Json = {}
    description_error: Problem | None = None  # it is raised only if the node is there and enabled


class EntryMistake(Struct, frozen=True, gc=False):
    """A mistake in a properties file that fails a node of another file."""

    package: str  # that of the properties file
    kind: str
    name: str
    mistake: Mistake


class Parsed(Struct, omit_defaults=True):
    """What one file gave, and what besides its own text that depends on."""

    nodes: list[AnyNode] = []
    patches: list[Patch] = []
    mistakes: list[EntryMistake] = []
    warnings: list[Problem] = []
    logs: list[Logged] = []  # what its templates logged or printed
    environment: EnvironmentReads = {}
    volatile: bool = False  # it depends on something that the cache cannot compare, such as the clock
    incomplete: bool = False  # an error, in this file or another, left part of it out


class ParseCache:
    """What each file parsed to, in memory and on the disk. A load calls `open`, then `get`, then `close`.

    An incomplete result is never kept, so a broken file is parsed again, and reports its errors again.
    """

    def __init__(self, folder: Path | None, target: str) -> None:
        self._folder = folder
        self._name = f"parsed-{target.encode().hex()[:100]}"
        self._file = CacheFile(None, "", "")
        self._environment: Mapping[str, str] = {}
        self._repeat_log: Emit | None = None
        self._kept: dict[str, Parsed] = {}  # from earlier loads
        self._used: dict[str, Parsed] = {}  # by this load
        self.conditions: str | None = None
        self.changed = False  # whether this load's results differ from those kept

    def open(self, conditions: str, environment: Mapping[str, str], repeat_log: Emit | None = None) -> None:
        """`conditions` is a digest of what any file may read: macros, docs, settings, vars and the target.

        `repeat_log` is given the logs of each file that is not parsed again.
        """
        self._repeat_log = repeat_log
        self._environment = environment
        if conditions != self.conditions:
            self.conditions = conditions
            self._file = CacheFile(self._folder, self._name, conditions)
            content = self._file.read()
            self._kept = msgspec.msgpack.decode(content, type=dict[str, Parsed]) if content else {}
        self._used = {}
        self.changed = False

    def get(self, key: str, parse: Callable[..., Parsed], *arguments: Any) -> Parsed:
        """What is kept under the key, if it still holds; else `parse(*arguments)`."""
        if key in self._used:
            return self._used[key]
        kept = self._kept.get(key)
        if kept is not None and self._still_holds(kept):
            self._used[key] = kept
            if self._repeat_log:
                for log in kept.logs:
                    self._repeat_log(log)
            return kept
        parsed = parse(*arguments)
        if not parsed.incomplete:
            self._used[key] = parsed
            self.changed = self.changed or parsed != kept
        return parsed

    def close(self, secrets: Secrets, keep_unused: bool) -> None:
        """Save the results. After an error, `keep_unused` keeps those that hold again once it is mended."""
        entries = self._kept | self._used if keep_unused else self._used
        self.changed = self.changed or len(entries) != len(self._kept)
        self._kept = entries
        if not self.changed:
            return
        try:
            content = msgspec.msgpack.encode(entries)
        except (OverflowError, UnicodeError):  # a value that the format cannot hold; parse it each time
            return
        if not secrets.found_in(content):
            self._file.write(content)

    def _still_holds(self, parsed: Parsed) -> bool:
        if parsed.volatile:
            return False
        if not parsed.environment:
            return True
        return all(self._environment.get(name) == value for name, value in parsed.environment.items())
