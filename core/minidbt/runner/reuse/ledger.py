"""The current version of everything that a query can read.

A version is an opaque string that changes whenever the contents may have. A tick is a count of this run's
changes, and tells which of two came first. `Ledger` is not thread-safe: `Reuse` holds a lock around it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.evidence import Callables, Evidence, Listing
from minidbt.adapters.base.sql_effects import Name, Reads, Write, in_lower_case
from minidbt.errors import MinidbtError
from minidbt.runner.reuse.files import pattern_version
from minidbt.runner.reuse.record import ReuseRecord, TrackedObject, fingerprint

# A key in the ledger is a relation's (see `Evidence.key`), or has one of these forms.
DATABASE = ""  # an input of every query, so that invalidating it has every node executed
FILE = "file:"  # followed by a path or a glob
MACRO = "macro:"  # followed by `COUNT:NAME`, for a call of a database macro with that many arguments
COMMENTS = "comments:"  # followed by the key of the relation that has them
INDEXES = "indexes:"  # one key for all indexes, since `drop index` does not name the table

ABSENT = "absent"  # the version of what does not exist


def display_name(key: str, adapter: Adapter) -> str:
    """A key as a reason shows it: a relation's without the target's database and schema."""
    if key.startswith(FILE):
        return key.removeprefix(FILE)
    if key.startswith(MACRO):
        return f"{key.split(':', 2)[2]}()"
    return key.removeprefix(f"{adapter.database}.".lower()).removeprefix(f"{adapter.schema}.".lower())


def definition_key(schema: str, name: str) -> str:
    """The key for the definition of one of the project's functions. It is invalidated with its calls."""
    return f"{MACRO}in {schema.replace(':', '_')}:{name}".lower()


class InputState(NamedTuple):
    """An object together with all that it reads, as a view reads its tables."""

    version: str  # empty if it is not known
    rerun_reason: str | None = None  # why it can change while its version stays
    tick: int = 0  # when it, or anything that it reads, last changed in this run


class Ledger:
    """Keeps the versions in `record.objects`, and asks `evidence` about what is not known yet."""

    def __init__(self, evidence: Evidence, record: ReuseRecord) -> None:
        self.evidence = evidence
        self.record = record
        self.tick = 0  # counts the changes of this run
        self._ticks: dict[str, int] = {}  # when each key last changed
        self.disabled_reason: str | None = None  # why nothing is reused or recorded for the rest of this run
        self._states: dict[str, InputState] = {}  # a cache, which any change empties
        self._temporary_names: set[str] = set()
        self._listing: Listing | None = None
        self._changed_since_listing: set[str] = set()  # keys created, altered or dropped since then
        self._callables: Callables | None = None
        self._prefix = os.urandom(6).hex()
        self._serial = count()

    def new_version(self) -> str:
        """A version that no run has used."""
        return f"{self._prefix}{next(self._serial):x}"

    def put(self, key: str, tracked: TrackedObject) -> None:
        self.record.objects[key] = tracked
        self._note_change(key)

    def _note_change(self, key: str) -> None:
        self.tick += 1
        self._ticks[key] = self.tick
        self._states.clear()

    def changed_at(self, key: str) -> int:
        """The tick of its last change, or 0 if this run has not changed it."""
        return self._ticks.get(key, 0)

    def assume_rebuilt(self, key: str, certain: bool) -> None:
        """For a plan: note that the relation would be rebuilt. With `certain`, its rows will differ."""
        if certain:
            self.put(key, TrackedObject("", "will change"))
        else:
            self._note_change(key)

    # Writes

    def invalidate_all(self, cause: str) -> None:
        """Forget every version, so that every node is executed.

        `cause` completes a reason that starts with a name, as in "`orders` may have been changed by a hook".
        """
        self.record.objects = {}
        self.record.last_loss = cause
        self.record.has_triggers = None
        self.record.has_collations = False
        self._note_change(DATABASE)
        self._listing = None
        self._callables = None

    def apply_writes(
        self, writes: Iterable[Write], writer: str, connection: Connection | None, own: str | None = None
    ) -> None:
        """Invalidate what was written. A write whose effect is not known invalidates everything.

        `writer` is how reasons name the one who wrote, and `own` is the key of its own relation.
        `connection` is for asking about triggers: pass None if the statements are known to fire none.
        """
        for kind, name in writes:
            if kind == "extension":
                self._callables = None
            elif kind == "file":
                self._states.clear()
            elif kind == "temporary":
                self._temporary_names.add(name[-1])
                self._states.clear()
            elif kind == "index":
                self.put(INDEXES, TrackedObject("", f"may have been dropped by {writer}"))
            elif kind == "comment":
                for key in self.evidence.keys(name):
                    self.put(COMMENTS + key, TrackedObject("", f"was changed by {writer}"))
            elif kind == "function" and name[-1] in self.record.macros:
                self.invalidate_macro(name[-1], f"was replaced by {writer}")
            elif kind == "relation" or (kind == "rows" and not self._may_fire_triggers(connection)):
                for key in self.evidence.keys(name):
                    cause = "changed" if key == own else f"was written by {writer}"
                    self._invalidate_relation(key, cause, only_rows=kind == "rows")
            else:
                self.invalidate_all(f"may have been changed by {writer}")
                if kind == "session":
                    self.disabled_reason = f"{writer} ran a statement that may change any result"
                elif kind == "function":
                    # A new macro may shadow a built-in function. From now on, its callers are tracked.
                    self.record.macros.add(name[-1])

    def invalidate_macro(self, name: str, cause: str) -> None:
        self._callables = None
        for key in list(self.record.objects):
            if key.startswith(MACRO) and key.endswith(f":{name}"):
                self.put(key, TrackedObject("", cause))

    def _invalidate_relation(self, key: str, cause: str, only_rows: bool) -> None:
        old = self.record.objects.get(key)
        if only_rows and old and old.version not in ("", ABSENT):
            self.put(key, replace(old, version=self.new_version(), cause=cause, digest=None))
        else:
            self.put(key, TrackedObject("", cause))
        if not only_rows:
            self._changed_since_listing.add(key)

    def _may_fire_triggers(self, connection: Connection | None) -> bool:
        if connection is None:
            return False
        if self.record.has_triggers is None:
            with suppress(MinidbtError):  # as after a cancel
                self._listing_for(DATABASE, connection)
        return self.record.has_triggers is not False

    # Reads

    def state(self, key: str, connection: Connection | None = None) -> InputState:
        """The key's version, combined with those of all that it reads.

        With a connection, what is not known yet is looked up and given a version.
        """
        state = self._states.get(key)
        if state is None or (connection and not state.version):
            # A placeholder, which ends the recursion if views read each other in a cycle.
            self._states[key] = InputState(ABSENT, "it reads views that read each other")
            try:
                state = self._compute_state(key, connection)
            except BaseException:
                self._states.clear()
                raise
            self._states[key] = state
        return state

    def _compute_state(self, key: str, connection: Connection | None) -> InputState:
        if key.startswith(FILE):
            version = pattern_version(key.removeprefix(FILE), self.evidence.file_folders)
            if version is None:
                return InputState(ABSENT, "it reads files that cannot be watched")
            return InputState(version)
        tracked = self.record.objects.get(key)
        if not (tracked and tracked.version):
            if connection is None:
                return InputState("")
            tracked = self._describe(key, connection)
            self.record.objects[key] = tracked
        if key.rpartition(".")[2] in self._temporary_names:
            return InputState(ABSENT, "it reads a temporary table")
        if not tracked.inputs:
            return InputState(tracked.version, tracked.rerun_reason, self.changed_at(key))
        input_states = [self.state(name, connection) for name in tracked.inputs]
        reasons = [tracked.rerun_reason, *(state.rerun_reason for state in input_states)]
        rerun_reason = next(filter(None, reasons), None)
        versions = [tracked.version, *(state.version for state in input_states)]
        tick = max(self.changed_at(key), *(state.tick for state in input_states))
        version = fingerprint(" ".join(versions)) if all(versions) else ""  # unknown if any part is
        return InputState(version, rerun_reason, tick)

    def cause(self, key: str) -> str:
        """Why the key has its present version, in words that follow its name."""
        if tracked := self.record.objects.get(key):
            return tracked.cause
        return "changed" if key.startswith(FILE) else self.record.last_loss

    def _describe(self, key: str, connection: Connection) -> TrackedObject:
        """Ask the warehouse about a key whose version is not known, and give it a new one."""
        version = self.new_version()
        cause = self.cause(key)
        if key in (DATABASE, INDEXES) or key.startswith(COMMENTS):
            return TrackedObject(version, cause)
        if key.startswith(MACRO):
            return self._describe_macro(key, TrackedObject(version, cause), connection)
        listing = self._listing_for(key, connection)
        if key not in listing.relations:
            return TrackedObject(ABSENT, cause)
        self.record.has_collations |= key in listing.collated
        definition = listing.relations[key]
        if definition is None:
            return TrackedObject(version, cause, rerun_reason=listing.rerun_reasons.get(key))
        self.note_collations(definition)
        reads = self.evidence.definition_reads(connection, key, definition)
        inputs, rerun_reason = self.inputs_of(reads, key, connection)
        return TrackedObject(version, cause, inputs, rerun_reason)

    def _describe_macro(self, key: str, tracked: TrackedObject, connection: Connection) -> TrackedObject:
        _, arguments, name = key.split(":", 2)
        callables = self.functions(connection)
        if name not in callables.macros:
            return replace(tracked, version=ABSENT)
        inputs: list[str] = []
        rerun_reason = callables.rerun_reason_for_macro(name, int(arguments))
        for query in callables.macros[name]:
            self.note_collations(query)
            reads = self.evidence.reads(connection, query)
            keys, own_reason = self.inputs_of(reads, None, connection)
            inputs += keys
            # In a macro, a table name with no schema resolves differently for each caller.
            if any(len(table) == 1 for table in reads.tables):
                own_reason = f"it calls {name}(), which reads a table"
            rerun_reason = rerun_reason or own_reason
        return replace(tracked, inputs=tuple(inputs), rerun_reason=rerun_reason)

    def _listing_for(self, key: str, connection: Connection) -> Listing:
        """A listing of the catalog that is up to date for this key."""
        if self._listing is None or key in self._changed_since_listing or not self._listing.covers(key):
            self._listing = self.evidence.listing(connection, key)
            self._changed_since_listing.clear()
            self.record.has_triggers = self._listing.has_triggers
        return self._listing

    def functions(self, connection: Connection) -> Callables:
        """The database's functions and macros, listed once and again after they change."""
        if self._callables is None:
            self._callables = self.evidence.callables(connection)
            self.record.macros = set(self._callables.macros)
        return self._callables

    def _exists(self, key: str, connection: Connection) -> bool:
        tracked = self.record.objects.get(key)
        if tracked and tracked.version:
            return tracked.version != ABSENT
        return key in self._listing_for(key, connection).relations

    def reader_of(self, table: str, keys: Iterable[str], connection: Connection) -> str | None:
        """A view or macro that certainly reads `table`, among `keys` and all that they read.

        `state` must have been called for each of `keys`, with a connection.
        """
        if not self._exists(table, connection):
            return None
        suffix = "." + table.rpartition(".")[2]
        pending = list(keys)
        seen = set(pending)
        while pending:
            key = pending.pop()
            tracked = self.record.objects.get(key)
            if key == table or tracked is None:
                continue
            inputs = tracked.inputs
            # A name with no schema has a key for each schema that it may be in. Only one may exist.
            candidates = [name for name in inputs if name.endswith(suffix) and self._exists(name, connection)]
            if candidates == [table]:
                return key
            pending += set(inputs) - seen
            seen.update(inputs)
        return None

    def note_collations(self, sql: str) -> None:
        if "collate" in sql.lower():
            self.record.has_collations = True

    def inputs_of(
        self, reads: Reads, view: str | None, connection: Connection
    ) -> tuple[tuple[str, ...], str | None]:
        """The keys that a query reads directly, and why its rows may change though theirs do not.

        `view` is the key of the view that the query defines, if any: it affects how names resolve.
        """
        keys = [FILE + pattern for pattern in reads.files]
        rerun_reason = reads.rerun_reason
        for name in reads.tables:
            candidates, own_reason = self._keys_of_table(name, view, connection)
            keys += candidates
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
