"""The current version of everything that a query can read. Not safe for threads: `Reuse` locks it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.evidence import Callables, Evidence, Listing
from minidbt.adapters.base.sql_effects import Name, Reads, Write, in_lower_case
from minidbt.errors import MinidbtError
from minidbt.runner.reuse.files import pattern_version
from minidbt.runner.reuse.record import Record, Source, fingerprint

# Keys are those of relations, or one of these.
DATABASE = ""  # read by every query, so that losing it voids them all
FILE = "file:"  # and a path or pattern
MACRO = "macro:"  # and `COUNT:NAME`, for a call of a database macro with that many arguments
COMMENTS = "comments:"  # and the key of the relation that has them
INDEXES = "indexes:"  # all of them, since dropping one does not name its table
ABSENT = "absent"


class State(NamedTuple):
    version: str  # empty if it is not known
    rerun_reason: str | None = None
    tick: int = 0  # when it, or anything that it reads, last changed in this run


class Ledger:
    def __init__(self, evidence: Evidence, record: Record) -> None:
        self.evidence, self.record = evidence, record
        self.tick = 0  # counts the changes of this run
        self._ticks: dict[str, int] = {}
        self.spoiled: str | None = None  # why nothing more can be proved in this run
        self._states: dict[str, State] = {}
        self._hidden: set[str] = set()  # the names of temporary relations
        self._listing: Listing | None = None
        self._not_as_listed: set[str] = set()
        self._callables: Callables | None = None
        self._prefix, self._serial = os.urandom(6).hex(), count()

    def new_version(self) -> str:
        return f"{self._prefix}{next(self._serial):x}"

    def put(self, key: str, source: Source) -> None:
        self.record.sources[key] = source
        self._note_change(key)

    def _note_change(self, key: str) -> None:
        self.tick = self._ticks[key] = self.tick + 1
        self._states.clear()

    def changed_at(self, key: str) -> int:
        return self._ticks.get(key, 0)

    def foresee(self, key: str, certain: bool) -> None:
        """For a plan: the relation would be rebuilt, and may or may not come out different."""
        self.put(key, Source("", "will change")) if certain else self._note_change(key)

    # Writes

    def lose_all(self, cause: str) -> None:
        record = self.record
        record.sources, record.last_loss = {}, cause
        record.has_triggers, record.has_collations = None, False
        self._note_change(DATABASE)
        self._listing = self._callables = None

    def absorb(
        self, writes: Iterable[Write], writer: str, connection: Connection | None, own: str | None = None
    ) -> None:
        """Void what was written. Without a connection, the statements are known to fire no trigger."""
        for kind, name in writes:
            if kind == "session":
                self.spoiled = f"{writer} ran a statement that may change any result"
            if kind == "extension":
                self._callables = None
            elif kind == "file":
                self._states.clear()
            elif kind == "temporary":
                self._hidden.add(name[-1])
                self._states.clear()
            elif kind == "index":
                self.put(INDEXES, Source("", f"may have been dropped by {writer}"))
            elif kind == "comment":
                for key in self.evidence.keys(name):
                    self.put(COMMENTS + key, Source("", f"was changed by {writer}"))
            elif kind == "function" and name[-1] in self.record.macros:
                self._replace_macro(name[-1], f"was replaced by {writer}")
            elif kind == "relation" or (
                kind == "rows" and not (connection and self._has_triggers(connection))
            ):
                for key in self.evidence.keys(name):
                    self._touch(
                        key, "changed" if key == own else f"was written by {writer}", same_kind=kind == "rows"
                    )
            else:
                self.lose_all(f"may have been changed by {writer}")
                if kind == "function":  # it may have hidden one of the engine's, but only this first time
                    self.record.macros.add(name[-1])

    def _replace_macro(self, name: str, cause: str) -> None:
        self._callables = None
        for key in list(self.record.sources):
            if key.startswith(MACRO) and key.endswith(f":{name}"):
                self.put(key, Source("", cause))

    def _touch(self, key: str, cause: str, same_kind: bool) -> None:
        old = self.record.sources.get(key)
        if same_kind and old and old.version not in ("", ABSENT):
            self.put(key, replace(old, version=self.new_version(), cause=cause, digest=None))
        else:
            self.put(key, Source("", cause))
        if not same_kind:
            self._not_as_listed.add(key)

    def _has_triggers(self, connection: Connection) -> bool:
        if self.record.has_triggers is None:
            with suppress(MinidbtError):  # as after a cancel
                self._listed(DATABASE, connection)
        return self.record.has_triggers is not False

    # Reads

    def state(self, key: str, connection: Connection | None = None) -> State:
        """With a connection, what is not known yet is looked up and given a version."""
        state = self._states.get(key)
        if state is None or (connection and not state.version):
            self._states[key] = State(ABSENT, "it reads views that read each other")
            try:
                state = self._states[key] = self._work_out(key, connection)
            except BaseException:
                self._states.clear()
                raise
        return state

    def _work_out(self, key: str, connection: Connection | None) -> State:
        if key.startswith(FILE):
            version = pattern_version(key.removeprefix(FILE), self.evidence.file_folders)
            return State(version or ABSENT, None if version else "it reads files that cannot be watched")
        source = self.record.sources.get(key)
        if not (source and source.version):
            if connection is None:
                return State("")
            source = self.record.sources[key] = self._describe(key, connection)
        if key.rpartition(".")[2] in self._hidden:
            return State(ABSENT, "it reads a temporary table")
        if not source.inputs:
            return State(source.version, source.rerun_reason, self.changed_at(key))
        below = [self.state(name, connection) for name in source.inputs]
        rerun_reason = source.rerun_reason or next(
            (state.rerun_reason for state in below if state.rerun_reason), None
        )
        versions = [source.version, *(state.version for state in below)]
        tick = max(self.changed_at(key), *(state.tick for state in below))
        return State(fingerprint(" ".join(versions)) if all(versions) else "", rerun_reason, tick)

    def cause(self, key: str) -> str:
        source = self.record.sources.get(key)
        return source.cause if source else "changed" if key.startswith(FILE) else self.record.last_loss

    def _describe(self, key: str, connection: Connection) -> Source:
        version, cause = self.new_version(), self.cause(key)
        if key in (DATABASE, INDEXES) or key.startswith(COMMENTS):
            return Source(version, cause)
        if key.startswith(MACRO):
            return self._describe_macro(key, Source(version, cause), connection)
        listing = self._listed(key, connection)
        if key not in listing.relations:
            return Source(ABSENT, cause)
        self.record.has_collations |= key in listing.collated
        definition = listing.relations[key]
        if definition is None:
            return Source(version, cause, rerun_reason=listing.rerun_reasons.get(key))
        self.note_collations(definition)
        reads = self.evidence.definition_reads(connection, key, definition)
        inputs, rerun_reason = self.inputs_of(reads, key, connection)
        return Source(version, cause, inputs, rerun_reason)

    def _describe_macro(self, key: str, source: Source, connection: Connection) -> Source:
        _, arguments, name = key.split(":", 2)
        callables = self.functions(connection)
        if name not in callables.macros:
            return replace(source, version=ABSENT)
        inputs: list[str] = []
        rerun_reason = callables.rerun_reason_for_macro(name, int(arguments))
        for query in callables.macros[name]:
            self.note_collations(query)
            reads = self.evidence.reads(connection, query)
            keys, own_reason = self.inputs_of(reads, None, connection)
            inputs += keys
            # Where it looks for a table without a schema depends on who calls it.
            if any(len(table) == 1 for table in reads.tables):
                own_reason = f"it calls {name}(), which reads a table"
            rerun_reason = rerun_reason or own_reason
        return replace(source, inputs=tuple(inputs), rerun_reason=rerun_reason)

    def _listed(self, key: str, connection: Connection) -> Listing:
        if self._listing is None or key in self._not_as_listed or not self._listing.covers(key):
            self._listing = self.evidence.listing(connection, key)
            self._not_as_listed.clear()
            self.record.has_triggers = self._listing.has_triggers
        return self._listing

    def functions(self, connection: Connection) -> Callables:
        if self._callables is None:
            self._callables = self.evidence.callables(connection)
            self.record.macros = set(self._callables.macros)
        return self._callables

    def _exists(self, key: str, connection: Connection) -> bool:
        source = self.record.sources.get(key)
        if source and source.version:
            return source.version != ABSENT
        return key in self._listed(key, connection).relations

    def reader_of(self, table: str, keys: Iterable[str], connection: Connection) -> str | None:
        """A view or macro among `keys`, or behind them, that surely reads the table. All are described."""
        if not self._exists(table, connection):
            return None
        suffix = "." + table.rpartition(".")[2]
        waiting, seen = list(keys), set(keys)
        while waiting:
            key = waiting.pop()
            inputs = source.inputs if key != table and (source := self.record.sources.get(key)) else ()
            # A name without a schema has several keys, and may mean another that exists.
            meanings = [name for name in inputs if name.endswith(suffix) and self._exists(name, connection)]
            if meanings == [table]:
                return key
            waiting += set(inputs) - seen
            seen.update(inputs)
        return None

    def note_collations(self, sql: str) -> None:
        if "collate" in sql.lower():
            self.record.has_collations = True

    def inputs_of(
        self, reads: Reads, view: str | None, connection: Connection
    ) -> tuple[tuple[str, ...], str | None]:
        """The keys that a query reads itself, and why it may change though they do not."""
        keys, rerun_reason = [FILE + pattern for pattern in reads.files], reads.rerun_reason
        for name in reads.tables:
            meanings, own_reason = self._keys_of_table(name, view, connection)
            keys += meanings
            rerun_reason = rerun_reason or own_reason
        callables = self.functions(connection)
        for call in reads.calls:
            if call.name in callables.macros:
                keys.append(f"{MACRO}{call.arguments}:{call.name}")
            rerun_reason = rerun_reason or callables.rerun_reason_for(call)
        return tuple(sorted(set(keys))), rerun_reason

    def _keys_of_table(
        self, name: Name, view: str | None, connection: Connection
    ) -> tuple[list[str], str | None]:
        keys = self.evidence.keys(in_lower_case(name), view)
        if all(map(self.evidence.watches, keys)) and any(self._exists(key, connection) for key in keys):
            return keys, None
        if path := self.evidence.file_named(name):
            return [*keys, FILE + path], None
        return keys, f"it reads `{'.'.join(name)}`, which cannot be watched"
