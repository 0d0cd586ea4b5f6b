"""When a node is reused. Each rule gives a reason to execute it, and a node with no reason is reused.

In the order in which they are asked:

1. `NodeRules.why_always_executed`: the node does more than replace a relation or count a test's rows.
2. `why_target_has_no_reuse`: the warehouse cannot prove that nobody else wrote to it.
3. `why_forced`: the command asks for every node to be executed.
4. `NodeRules.why_not_reused`: it has no recorded run; or its SQL or config has changed; or its query can
   give other rows from the same inputs (`why_not_repeatable`); or an input or its own relation has changed.

Which functions and tables make a query unrepeatable is for each adapter's `Evidence` to say.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.evidence import Evidence
from minidbt.adapters.base.sql_effects import Write
from minidbt.context.macros.generic_tests import should_store_failures
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Workspace
from minidbt.errors import ProjectError
from minidbt.materialize.execution import find_materialization
from minidbt.materialize.version_pointers import has_pointer
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import DataTest, Function, Macro, Model, Node, Seed, code_config
from minidbt.resources.request import Request
from minidbt.runner.reuse.fingerprints import Fingerprints
from minidbt.runner.reuse.ledger import (
    ABSENT,
    COMMENTS,
    DATABASE,
    FILE,
    INDEXES,
    InputState,
    Ledger,
    display_name,
)
from minidbt.runner.reuse.record import LastExecution, ReuseRecord

NO_RECORDED_RUN = "it has no recorded run"
BUILT_BY_OVERRIDE = "it is built by a macro that replaces one of dbt's"  # seen only once it is executed
_REUSABLE_CLASSES = (Model, Seed, DataTest, Function)
_REUSABLE_MATERIALIZATIONS = ("table", "view", "seed", "test", "function")
_REASON_FOR_FINGERPRINT = {
    "name": "its name in the warehouse changed",
    "config": "its config changed",
    "columns": "its columns' properties changed",
    "signature": "its signature or an overload changed",
    "file": "its file changed",
    "overrides": "a macro that replaces one of dbt's changed",
}
# Comparing a table's rows takes about as long as writing them. Skipping only tests seldom saves that much.
_ROWS_COMPARED_FOR_TESTS = 100_000
_ROWS_COMPARED_FOR_MODELS = 10_000_000


def why_target_has_no_reuse(workspace: Workspace, evidence: Evidence | None) -> str | None:
    """Why no node can be reused on this target, or None if they can."""
    if evidence is None:
        return f"{workspace.adapter.type} gives no proof that nobody else wrote"
    return evidence.obstacle


def why_forced(request: Request) -> str | None:
    """The flag that asks for every node to be executed, as a reason."""
    if request.full_refresh:
        return "--full-refresh was given"
    if not request.reuse:
        return "--no-reuse was given"
    return None


class NodeRules:
    """The rules about single nodes, for one loaded project."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._is_custom: dict[str, bool] = {}  # by the materialization's name
        self.fingerprints = Fingerprints(workspace)

    def why_always_executed(self, context: RunContext, template_writes: Sequence[Write] = ()) -> str | None:
        """Why the node is never reused. None if it only replaces its relation, or counts a test's rows.

        `template_writes` is what its template wrote while it was compiled.
        """
        node = context.node
        config = code_config(node)
        if context.request.command == "clone":
            return "it is cloned"
        if template_writes:
            return "its template writes to the database"
        if not isinstance(node, _REUSABLE_CLASSES):
            return f"it is a {node.kind.replace('_', ' ')}"
        if node.language != "sql":
            return "it is a Python model" if node.is_python_model else "it is not in SQL"
        if node.materialized not in _REUSABLE_MATERIALIZATIONS:
            return f"it is materialized as {node.materialized}"
        if config.sql_header:
            return "it has a sql_header"
        if config.pre_hooks or config.post_hooks:
            return "it has hooks"
        if has_pointer(context):
            return "it has a pointer to its latest version"
        if isinstance(node, DataTest) and should_store_failures(context):
            return "it stores its failures"
        if node.materialized not in self._is_custom:
            try:
                self._is_custom[node.materialized] = isinstance(find_materialization(context), Macro)
            except ProjectError as error:
                return error.message
        if self._is_custom[node.materialized]:
            return "it has a custom materialization"
        return None

    def why_not_reused(
        self, node: Node, compiled: Compiled | None, fingerprints: dict[str, str], key: str, ledger: Ledger
    ) -> str | None:
        """Compares a node with its recorded run. `key` is its relation's, or empty for a test."""
        recorded = ledger.record.runs.get(node.unique_id)
        if recorded is None:
            return NO_RECORDED_RUN
        if recorded.fingerprints != fingerprints:
            return self._what_was_edited(recorded, fingerprints, node, compiled)
        if ledger.disabled_reason:
            return ledger.disabled_reason
        return recorded.rerun_reason or self._what_changed_in_warehouse(recorded, key, ledger)

    def _what_was_edited(
        self, recorded: LastExecution, fingerprints: dict[str, str], node: Node, compiled: Compiled | None
    ) -> str:
        if recorded.fingerprints.get("sql") == fingerprints["sql"]:
            return next(
                reason
                for name, reason in _REASON_FOR_FINGERPRINT.items()
                if recorded.fingerprints.get(name) != fingerprints.get(name)
            )
        for label, fingerprint in self.fingerprints.of_origins(node, compiled).items():
            if recorded.origins.get(label) != fingerprint:
                return f"{label} changed"
        return "its SQL renders differently"

    def _what_changed_in_warehouse(self, recorded: LastExecution, key: str, ledger: Ledger) -> str | None:
        adapter = self._workspace.adapter
        for input_key, version in recorded.inputs.items():
            if input_key == DATABASE:
                continue  # asked last, so that the reason names a table if it can
            state = ledger.state(input_key)
            if state.rerun_reason:
                return state.rerun_reason
            if state.version != version:
                return f"{_subject(input_key, adapter)} {ledger.cause(input_key)}"
        if key:
            own = ledger.record.objects.get(key)
            if own is None or own.version != recorded.output:
                return f"{_subject(key, adapter)} {ledger.cause(key)}"
        if ledger.state(DATABASE).version != recorded.inputs.get(DATABASE):
            return f"the database {ledger.record.last_loss}"
        return None

    def why_not_repeatable(
        self, key: str, query_reason: str | None, inputs: Mapping[str, InputState], evidence: Evidence
    ) -> str | None:
        """Why the node must be executed again next time, even if no input changes.

        `query_reason` is such a reason from the node's own SQL, for example that it reads the clock.
        """
        if key and not evidence.watches(key):
            return "it is built in a database that cannot be watched"
        if query_reason:
            return query_reason
        for input_key, state in inputs.items():
            if state.rerun_reason and input_key.startswith(FILE):
                return state.rerun_reason
            if state.rerun_reason:
                return f"{state.rerun_reason}, through `{display_name(input_key, self._workspace.adapter)}`"
        return None

    def rows_worth_comparing(self, node: Node, key: str, record: ReuseRecord) -> int:
        """Up to how many rows a rebuilt table is compared with the old one. With 0, it counts as changed.

        If the rows are the same, the table keeps its version, and what reads it is reused.
        """
        if node.materialized not in ("table", "seed"):
            return 0
        old = record.objects.get(key)
        if old is None or old.version in ("", ABSENT) or old.inputs:  # unknown, missing or a view
            return 0
        recorded = record.runs.get(node.unique_id)
        if recorded is None or recorded.output != old.version:
            return 0
        if record.has_collations:  # they change how rows compare, and neither rows nor types show them
            return 0
        manifest = self._workspace.manifest
        children = (manifest.nodes[child] for child in manifest.children[node.unique_id])
        reusable = [child for child in children if child.is_ephemeral or child.unique_id in record.runs]
        if any(isinstance(child, Model) for child in reusable):
            return _ROWS_COMPARED_FOR_MODELS
        return _ROWS_COMPARED_FOR_TESTS if reusable else 0


def _subject(key: str, adapter: Adapter) -> str:
    """How a reason names what has changed."""
    if key == INDEXES:
        return "one of its indexes"
    if key.startswith(COMMENTS):
        return "one of its comments"
    return f"`{display_name(key, adapter)}`"
