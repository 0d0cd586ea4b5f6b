"""One routine decides whether a node is reused and says why not. Executions are recorded once committed."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.evidence import Evidence, Stamp
from minidbt.adapters.base.sql_effects import Reads, Write
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Workspace
from minidbt.errors import MinidbtError, ProjectError
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import Node
from minidbt.resources.secrets import Secrets
from minidbt.runner.reuse.ledger import ABSENT, COMMENTS, DATABASE, FILE, INDEXES, MACRO, Ledger
from minidbt.runner.reuse.parts import Parts, environment_fingerprint, query_sent
from minidbt.runner.reuse.record import Entry, Source, fingerprint, read_record, record_path, write_record

OUTSIDE_WRITE = "may have been written by another client"
# Comparing a table's rows takes about as long as writing them, which tests alone seldom repay.
_ROWS_COMPARED_FOR_TESTS = 100_000
_ROWS_COMPARED_FOR_MODELS = 10_000_000


@dataclass(slots=True)
class Decision:
    reason: str | None  # None if it is reused
    entry: Entry  # the one that is reused, or the one to record
    key: str = ""  # of its relation
    tick: int = 0  # of the ledger, when anything that it depends on last changed
    reads: Source = field(default_factory=lambda: Source(""))
    before: Source | None = None  # the old table, if its rows are to be compared
    max_rows: int = 0


class Reuse:
    """For one stretch of a run, from opening the warehouse to letting go of it."""

    def __init__(self, workspace: Workspace, evidence: Evidence, parts: Parts) -> None:
        self._workspace, self._evidence, self._parts = workspace, evidence, parts
        project = workspace.project
        self._path = record_path(project.target_path, project.target.name)
        self._record = read_record(self._path)
        self.ledger = Ledger(evidence, self._record)
        self._catalog: Connection | None = None
        self._lock = threading.Lock()
        self._unsaved = False
        self._listing_functions: threading.Thread | None = None

    # The warehouse

    def compare(self, stamp: Stamp) -> None:
        """Void the record unless the warehouse is as we left it."""
        record, now = self._record, environment_fingerprint(self._workspace, self._evidence)
        if record.environment_fingerprint != now:
            self.ledger.lose_all("was last seen under other settings")
            record.parsed = {}
        elif record.stamp != stamp:
            self.ledger.lose_all(OUTSIDE_WRITE)
        record.environment_fingerprint, record.stamp = now, stamp

    def watch(self, connection: Connection) -> None:
        """`connection` is the first to be opened and the last to be closed."""
        self._catalog = connection
        self.compare(self._evidence.watch(connection))

    def release(self, connection: Connection, secrets: Secrets) -> None:
        record = self._record
        if self._listing_functions:
            self._listing_functions.join()
        self.ledger.absorb(self._evidence.take_writes(connection), "the run", None)
        stamp = self._evidence.release(connection)
        if self.ledger.spoiled:
            self.ledger.lose_all(record.last_loss)
        if self._unsaved or self.ledger.tick or stamp != record.stamp:
            nodes = self._workspace.manifest.nodes
            record.stamp, record.entries = stamp, {k: e for k, e in record.entries.items() if k in nodes}
            queries = {entry.parts.get("sql") for entry in record.entries.values()}
            record.parsed = {key: reads for key, reads in record.parsed.items() if key in queries}
            write_record(self._path, record, secrets)

    # Before a node

    def has_entry(self, node: Node) -> bool:
        return node.unique_id in self._record.entries

    def decide(self, context: NodeContext, compiled: Compiled | None, forced: str | None) -> Decision:
        """For a plain node. `forced` is a reason to execute it anyway."""
        node, parts = context.node, self._parts.of(context, compiled)
        entry = self._record.entries.get(node.unique_id)
        key = self._evidence.key(context.this) if node.kind != "test" else ""
        with self._lock:
            if self._catalog and not self.ledger.spoiled and not self._evidence.undisturbed(self._catalog):
                self.ledger.lose_all(OUTSIDE_WRITE)
                self.ledger.spoiled = "another client is writing to the database"
            if forced or entry is None:
                reason: str | None = forced or "it has no recorded run"
            elif entry.parts != parts:
                reason = self._parts.difference(entry, parts, node, compiled)
            else:
                reason = self.ledger.spoiled or entry.rerun_reason or self._stale(entry, key)
            if entry and reason is None:
                return Decision(None, entry, key)
        decision = Decision(reason, Entry(parts), key)
        if self._catalog:
            reads = self._reads(context, compiled, self._catalog)  # slow, so not under the lock
            with self._lock:
                self._draft(decision, node, compiled, reads, self._catalog)
                if key and entry is None:
                    self._spare_input(decision, node, self._catalog)
                if node.kind == "seed" and context.request.command == "build":
                    self._list_functions_early(self._catalog)
            if not forced:
                self._look_at_old_rows(decision, context)
        return decision

    def _stale(self, entry: Entry, key: str) -> str | None:
        ledger = self.ledger
        for name, version in entry.inputs.items():
            if name != DATABASE and (state := ledger.state(name))[:2] != (version, None):
                return state.rerun_reason or f"{self._subject(name)} {ledger.cause(name)}"
        source = self._record.sources.get(key)
        if key and (source is None or source.version != entry.output):
            return f"`{self.shown(key)}` {ledger.cause(key)}"
        if ledger.state(DATABASE).version != entry.inputs.get(DATABASE):
            return f"the database {self._record.last_loss}"
        return None

    def shown(self, key: str) -> str:
        adapter = self._workspace.adapter
        if key.startswith(FILE):
            return key.removeprefix(FILE)
        if key.startswith(MACRO):
            return f"{key.split(':', 2)[2]}()"
        return key.removeprefix(f"{adapter.database}.".lower()).removeprefix(f"{adapter.schema}.".lower())

    def _subject(self, key: str) -> str:
        if key == INDEXES:
            return "one of its indexes"
        return "one of its comments" if key.startswith(COMMENTS) else f"`{self.shown(key)}`"

    def _reads(self, context: NodeContext, compiled: Compiled | None, catalog: Connection) -> Reads:
        if compiled is None:
            return Reads()
        sql = query_sent(context, compiled.sql)
        if context.node.is_test:  # there are many, and they share a few shapes
            return self._evidence.reads(catalog, sql)
        key = fingerprint(sql)
        if key in self._record.parsed:
            return msgspec.json.decode(self._record.parsed[key], type=Reads)
        reads = self._evidence.reads(catalog, sql)
        if reads.complete:
            self._record.parsed[key] = msgspec.Raw(msgspec.json.encode(reads))
        return reads

    def _draft(
        self, decision: Decision, node: Node, compiled: Compiled | None, reads: Reads, catalog: Connection
    ) -> None:
        """The inputs' versions are taken before it runs, so that a write meanwhile makes it stale."""
        ledger = self.ledger
        ledger.note_collations(compiled.sql if compiled else "")
        view = decision.key if node.materialized == "view" else None
        try:
            keys, rerun_reason = ledger.inputs_of(reads, view, catalog) if compiled else ((), None)
            states = {key: ledger.state(key, catalog) for key in (*keys, DATABASE)}
        except RecursionError:
            keys, rerun_reason, states = (), "it reads views that are nested too deeply", {}
        # Names that lead nowhere go last, so that a reason names a table that exists.
        inputs = {key: state.version for key, state in states.items() if state.version != ABSENT}
        inputs.update((key, state.version) for key, state in states.items())
        decision.reads = Source(decision.entry.parts["sql"], inputs=keys, rerun_reason=rerun_reason)
        decision.tick = max(ledger.changed_at(decision.key), *(state.tick for state in states.values()), 0)
        for key, state in states.items():
            if state.rerun_reason and not rerun_reason:
                rerun_reason = (
                    state.rerun_reason
                    if key.startswith(FILE)
                    else f"{state.rerun_reason}, through `{self.shown(key)}`"
                )
        if decision.key and not self._evidence.watches(decision.key):
            rerun_reason = "it is built in a database that cannot be watched"
        decision.entry = Entry(
            decision.entry.parts, self._parts.origins(node, compiled), inputs, rerun_reason
        )

    def _list_functions_early(self, catalog: Connection) -> None:
        """The first model will need them, and listing them takes as long as reading a few seeds."""

        def list_functions() -> None:
            with self._lock, suppress(MinidbtError):
                self.ledger.functions(catalog)

        # With one thread, the catalog's connection is the one that loads the seed.
        if self._listing_functions is None and self._workspace.adapter.max_threads != 1:
            self._listing_functions = threading.Thread(target=list_functions, name="functions")
            self._listing_functions.start()

    def _spare_input(self, decision: Decision, node: Node, catalog: Connection) -> None:
        """Only the ledger knows what is behind views that are not the project's."""
        if reader := self.ledger.reader_of(decision.key, decision.reads.inputs, catalog):
            raise ProjectError(
                f"'{node.label}' would replace {node.relation_name}, which it is made from "
                f"through {self.shown(reader)}.",
                hint="Give it another name, alias or schema.",
            )

    def rows_worth_comparing(self, node: Node, key: str) -> int:
        """Up to how many, if it is executed: none, unless something that reads it could be reused."""
        old, manifest = self._record.sources.get(key), self._workspace.manifest
        if node.materialized not in ("table", "seed") or not old or old.version in ("", ABSENT) or old.inputs:
            return 0
        entry = self._record.entries.get(node.unique_id)
        # A collation changes how rows compare, and neither the rows nor the types show it.
        if not entry or entry.output != old.version or self._record.has_collations:
            return 0
        children = (manifest.nodes[child] for child in manifest.children[node.unique_id])
        kinds = {child.kind for child in children if child.is_ephemeral or self.has_entry(child)}
        return _ROWS_COMPARED_FOR_MODELS if "model" in kinds else _ROWS_COMPARED_FOR_TESTS if kinds else 0

    def _look_at_old_rows(self, decision: Decision, context: NodeContext) -> None:
        node = context.node
        if node.kind != "test" and "collate" in repr((node.raw_config, node.columns)).lower():
            self._record.has_collations = True
        old = self._record.sources.get(decision.key)
        decision.max_rows = self.rows_worth_comparing(node, decision.key)
        if old and decision.max_rows and (digest := old.digest or self._digest(decision, context)):
            decision.before = replace(old, digest=digest)

    def _digest(self, decision: Decision, context: NodeContext) -> str | None:
        with suppress(MinidbtError):
            return self._evidence.digest(context.connection, context.this, decision.max_rows)
        return None

    # After

    def take_writes(self, connection: Connection) -> list[Write]:
        return self._evidence.take_writes(connection)

    def void(self, writes: Sequence[Write], node: Node) -> None:
        """Take in what a node wrote that is not plain, or that failed."""
        own = self._evidence.key(self._workspace.adapter.relation_of(node)) if node.relation_name else None
        with self._lock:
            self.ledger.absorb(writes, f"`{node.label}`", self._catalog, own)

    def failed(self, node: Node) -> None:
        with self._lock:
            if entry := self._record.entries.get(node.unique_id):
                self._record.entries[node.unique_id] = replace(
                    entry, rerun_reason="it did not finish last time"
                )
                self._unsaved = True

    def settle(
        self, decision: Decision, context: NodeContext, outcome: Outcome, writes: Sequence[Write]
    ) -> None:
        """Record a plain node whose work is committed."""
        node, key, before = context.node, decision.key, decision.before
        digest = self._digest(decision, context) if before else None
        with self._lock:
            ledger = self.ledger
            untouched = max(ledger.changed_at(key), ledger.changed_at(DATABASE)) <= decision.tick
            # Only a query that is in doubt can have written to another table, and so fired a trigger.
            ledger.absorb(
                writes, f"`{node.label}`", self._catalog if decision.entry.rerun_reason else None, key
            )
            self._unsaved = True
            if ledger.spoiled or not untouched or not decision.entry.inputs:
                self._record.entries.pop(node.unique_id, None)
                return
            if node.materialized == "view":
                output = decision.reads
            elif before and digest == before.digest:
                output = before
            else:
                output = Source(ledger.new_version(), digest=digest)
            if key:
                ledger.put(key, output)
            draft = decision.entry
            for extra in _extras(node, key):
                draft.inputs[extra] = ledger.state(extra, self._catalog).version
            self._record.entries[node.unique_id] = Entry(
                draft.parts, draft.origins, draft.inputs, draft.rerun_reason, output.version if key else "",
                outcome.status, outcome.message, outcome.failures, outcome.rows_affected,
                tuple(context.warnings),
            )  # fmt: skip


def _extras(node: Node, key: str) -> Iterator[str]:
    """The keys of what a node leaves besides its rows. A statement can change these alone."""
    if key and node.raw_config.get("indexes"):
        yield INDEXES
    if key and node.raw_config.get("persist_docs"):
        yield COMMENTS + key
