"""Applies the rules of reuse during a run, and records each execution once it is committed."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.evidence import Evidence, Stamp
from minidbt.adapters.base.sql_effects import Reads, Write
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Workspace
from minidbt.errors import MinidbtError, ProjectError
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import DataTest, Function, Node, Seed
from minidbt.resources.secrets import Secrets
from minidbt.runner.reuse.fingerprints import environment_fingerprint, query_sent
from minidbt.runner.reuse.ledger import (
    ABSENT,
    COMMENTS,
    DATABASE,
    INDEXES,
    Ledger,
    definition_key,
    display_name,
)
from minidbt.runner.reuse.record import (
    LastExecution,
    TrackedObject,
    fingerprint,
    read_record,
    record_path,
    write_record,
)
from minidbt.runner.reuse.rules import NodeRules

_OUTSIDE_WRITE = "may have been written by another client"
_UNKNOWN = TrackedObject("")


class Decision(Struct):
    """Whether a node is reused, and if not, what is needed to record its execution."""

    reason: str | None  # why it is executed, or None if it is reused
    recorded: LastExecution  # the run that is reused, or the draft of the one to record
    key: str = ""  # its relation's key in the ledger; empty for a test
    tick: int = 0  # the ledger's tick when an input or its own relation last changed
    as_view: TrackedObject = _UNKNOWN  # what the ledger gets if it is a view: its query and inputs
    old_table: TrackedObject | None = None  # if the new rows are to be compared with the old
    has_new_name: bool = False  # it is a function, and no function of the warehouse has its name
    max_rows: int = 0  # a table with more rows than this is not compared


class Reuse:
    """Lasts from opening the warehouse to closing it, and is shared by the run's threads."""

    def __init__(self, workspace: Workspace, evidence: Evidence, rules: NodeRules) -> None:
        self._workspace = workspace
        self._evidence = evidence
        self._rules = rules
        self._path = record_path(workspace.project.target_path, workspace.project.target.name)
        self._record = read_record(self._path)
        self.ledger = Ledger(evidence, self._record)
        self._catalog: Connection | None = None  # for questions about the warehouse; a plan has none
        self._lock = threading.Lock()  # guards the ledger and the record
        self._unsaved = False
        self._listing_functions: threading.Thread | None = None

    # The warehouse

    def compare(self, stamp: Stamp) -> None:
        """Invalidate every version, unless the warehouse and the settings are as the last run left them."""
        record = self._record
        environment = environment_fingerprint(self._workspace, self._evidence)
        if record.environment_fingerprint != environment:
            self.ledger.invalidate_all("was last seen under other settings")
            record.parsed = {}
        elif record.stamp != stamp:
            self.ledger.invalidate_all(_OUTSIDE_WRITE)
        record.environment_fingerprint = environment
        record.stamp = stamp

    def watch(self, connection: Connection) -> None:
        """Start to watch for others' writes. `connection` must be the first opened and the last closed."""
        self._catalog = connection
        self.compare(self._evidence.watch(connection))

    def release(self, connection: Connection, secrets: Secrets) -> None:
        """Close the connection that `watch` was given, and save the record if it has changed."""
        if self._listing_functions:
            self._listing_functions.join()
        self.ledger.apply_writes(self._evidence.take_writes(connection), "the run", None)
        stamp = self._evidence.release(connection)
        if self.ledger.disabled_reason:
            self.ledger.invalidate_all(self._record.last_loss)
        if self._unsaved or self.ledger.tick or stamp != self._record.stamp:
            self._record.stamp = stamp
            self._forget_removed_nodes()
            write_record(self._path, self._record, secrets)

    def _forget_removed_nodes(self) -> None:
        record = self._record
        nodes = self._workspace.manifest.nodes
        record.runs = {unique_id: run for unique_id, run in record.runs.items() if unique_id in nodes}
        queries = {run.fingerprints.get("sql") for run in record.runs.values()}
        record.parsed = {query: reads for query, reads in record.parsed.items() if query in queries}

    # Before a node

    def decide(self, context: RunContext, compiled: Compiled | None, forced: str | None) -> Decision:
        """Whether to reuse a node that has passed `why_always_executed`.

        `forced` is a reason to execute it anyway. Its execution is recorded all the same.
        """
        node = context.node
        fingerprints = self._rules.fingerprints.of_node(context, compiled)
        key = self.key_of(node)
        with self._lock:
            self._check_for_other_clients()
            reason = forced or self._rules.why_not_reused(node, compiled, fingerprints, key, self.ledger)
            if reason is None:
                return Decision(None, self._record.runs[node.unique_id], key)
        decision = Decision(reason, LastExecution(fingerprints), key)
        if self._catalog is None:
            return decision
        reads = self._reads(context, compiled, self._catalog)  # slow, so not under the lock
        with self._lock:
            self._draft_run(decision, node, compiled, reads, self._catalog)
            is_first_build = key and node.unique_id not in self._record.runs
            if isinstance(node, Function):
                decision.has_new_name = not self.ledger.functions(self._catalog).knows(node.alias.lower())
            elif is_first_build:
                self._refuse_to_replace_input(decision, node, self._catalog)
            if isinstance(node, Seed) and context.request.command == "build":
                self._list_functions_early(self._catalog)
        if not forced:
            self._digest_old_rows(decision, context)
        return decision

    def key_of(self, node: Node) -> str:
        """The ledger's key for what the node builds. Empty for a test."""
        if isinstance(node, Function):
            return definition_key(f"{node.database}.{node.schema}", node.alias)
        return "" if node.is_test else self._relation_key(node)

    def _relation_key(self, node: Node) -> str:
        return self._evidence.key(self._workspace.adapter.relation_of(node))

    def _check_for_other_clients(self) -> None:
        if (
            self._catalog
            and not self.ledger.disabled_reason
            and not self._evidence.undisturbed(self._catalog)
        ):
            self.ledger.invalidate_all(_OUTSIDE_WRITE)
            self.ledger.disabled_reason = "another client is writing to the database"

    def _reads(self, context: RunContext, compiled: Compiled | None, catalog: Connection) -> Reads:
        """What the node's query reads and calls. A model's answer is kept in the record."""
        if compiled is None or isinstance(context.node, Function):  # what a function reads, its callers read
            return Reads()
        sql = query_sent(context, compiled.sql)
        if context.node.is_test:  # there are many, and they share a few shapes
            return self._evidence.reads(catalog, sql)
        query = fingerprint(sql)
        if query in self._record.parsed:
            return msgspec.json.decode(self._record.parsed[query], type=Reads)
        reads = self._evidence.reads(catalog, sql)
        if reads.complete:
            self._record.parsed[query] = msgspec.Raw(msgspec.json.encode(reads))
        return reads

    def _draft_run(
        self, decision: Decision, node: Node, compiled: Compiled | None, reads: Reads, catalog: Connection
    ) -> None:
        """Note the inputs' versions before the node runs, so that a write meanwhile makes it stale."""
        ledger = self.ledger
        input_keys: tuple[str, ...] = ()
        query_reason = None
        try:
            if compiled:
                ledger.note_collations(compiled.sql)
                view = decision.key if node.materialized == "view" else None
                input_keys, query_reason = ledger.inputs_of(reads, view, catalog)
            states = {key: ledger.state(key, catalog) for key in (*input_keys, DATABASE)}
        except RecursionError:
            input_keys = ()
            query_reason = "it reads views that are nested too deeply"
            states = {}
        # A reason names the first input that changed. Absent ones go last, so that it names a real table.
        versions = {key: state.version for key, state in states.items() if state.version != ABSENT}
        versions |= {key: ABSENT for key, state in states.items() if state.version == ABSENT}
        fingerprints = decision.recorded.fingerprints
        decision.as_view = TrackedObject(fingerprints["sql"], inputs=input_keys, rerun_reason=query_reason)
        decision.tick = max([ledger.changed_at(decision.key), *(state.tick for state in states.values())])
        place = self._relation_key(node) if isinstance(node, Function) else decision.key
        decision.recorded = LastExecution(
            fingerprints,
            origins=self._rules.fingerprints.of_origins(node, compiled),
            inputs=versions,
            rerun_reason=self._rules.why_not_repeatable(place, query_reason, states, self._evidence),
        )

    def _refuse_to_replace_input(self, decision: Decision, node: Node, catalog: Connection) -> None:
        """Fail if the node reads its own table through a view or a database macro.

        `materialize/own_table.py` checks the project's SQL. Only the ledger knows what other views read.
        """
        if reader := self.ledger.reader_of(decision.key, decision.as_view.inputs, catalog):
            raise ProjectError(
                f"'{node.label}' would replace {node.relation_name}, which it is made from "
                f"through {display_name(reader, self._workspace.adapter)}.",
                hint="Give it another name, alias or schema.",
            )

    def _list_functions_early(self, catalog: Connection) -> None:
        """List the database's functions in the background while seeds load. The first model needs them."""

        def list_functions() -> None:
            with self._lock, suppress(MinidbtError):
                self.ledger.functions(catalog)

        # With one thread, the catalog's connection is the one that loads the seed.
        if self._listing_functions is None and self._workspace.adapter.max_threads != 1:
            self._listing_functions = threading.Thread(target=list_functions, name="functions")
            self._listing_functions.start()

    def _digest_old_rows(self, decision: Decision, context: RunContext) -> None:
        """Hash the table's rows before it is rebuilt, if they are worth comparing with the new ones."""
        node = context.node
        if not isinstance(node, DataTest) and "collate" in repr((node.raw_config, node.columns)).lower():
            self._record.has_collations = True
        old = self._record.objects.get(decision.key)
        decision.max_rows = self._rules.rows_worth_comparing(node, decision.key, self._record)
        if old is None or not decision.max_rows:
            return
        if digest := old.digest or self._digest(decision, context):
            decision.old_table = replace(old, digest=digest)

    def _digest(self, decision: Decision, context: RunContext) -> str | None:
        """A hash of the rows of the node's table. None if it has too many, or cannot be read."""
        with suppress(MinidbtError):
            return self._evidence.digest(context.connection, context.this, decision.max_rows)
        return None

    # After a node

    def take_writes(self, connection: Connection) -> list[Write]:
        """What the connection's statements may have changed since this was last asked."""
        return self._evidence.take_writes(connection)

    def record_writes(self, writes: Sequence[Write], node: Node) -> None:
        """Invalidate what was written by a node that failed, or that is always executed."""
        own = self._relation_key(node) if node.relation_name else None
        with self._lock:
            self.ledger.apply_writes(writes, f"`{node.label}`", self._catalog, own)

    def record_failure(self, node: Node) -> None:
        """Have the node executed next time, whatever its recorded run says."""
        with self._lock:
            runs = self._record.runs
            if recorded := runs.get(node.unique_id):
                runs[node.unique_id] = replace(recorded, rerun_reason="it did not finish last time")
                self._unsaved = True

    def record_execution(
        self, decision: Decision, context: RunContext, outcome: Outcome, writes: Sequence[Write]
    ) -> None:
        """Complete the decision's draft, once the node's work is committed."""
        node = context.node
        key = decision.key
        draft = decision.recorded
        ledger = self.ledger
        digest = self._digest(decision, context) if decision.old_table else None
        with self._lock:
            changed_meanwhile = max(ledger.changed_at(key), ledger.changed_at(DATABASE)) > decision.tick
            # A repeatable query writes to no other table, so there is no need to ask about triggers.
            catalog = self._catalog if draft.rerun_reason else None
            if decision.has_new_name:  # it hides no built-in function, so only its callers are affected
                self._record.macros.add(node.alias.lower())
            ledger.apply_writes(writes, f"`{node.label}`", catalog, key)
            self._unsaved = True
            if ledger.disabled_reason or changed_meanwhile or not draft.inputs:
                self._record.runs.pop(node.unique_id, None)
                return
            output_version = ""
            if key:
                output = self._output(decision, node, digest)
                ledger.put(key, output)
                output_version = output.version
                for attached in _attached_keys(node, key):
                    draft.inputs[attached] = ledger.state(attached, self._catalog).version
            self._record.runs[node.unique_id] = replace(
                draft,
                output=output_version,
                status=outcome.status,
                message=outcome.message,
                failures=outcome.failures,
                rows_affected=outcome.rows_affected,
                warnings=tuple(context.activity.warnings),
            )

    def _output(self, decision: Decision, node: Node, digest: str | None) -> TrackedObject:
        """The relation that the node has built. A table whose rows came out the same keeps its version."""
        if node.materialized == "view":
            return decision.as_view
        if decision.old_table and digest == decision.old_table.digest:
            return decision.old_table
        return TrackedObject(self.ledger.new_version(), digest=digest)


def _attached_keys(node: Node, key: str) -> Iterator[str]:
    """The ledger keys of the node's indexes and comments, which can change while its rows do not."""
    if node.raw_config.get("indexes"):
        yield INDEXES
    if node.raw_config.get("persist_docs"):
        yield COMMENTS + key
