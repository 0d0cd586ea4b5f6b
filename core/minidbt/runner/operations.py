"""What runs outside the graph: the project's hooks, and `run-operation`."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from minidbt.compile.inspector import inline_node
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Workspace
from minidbt.errors import UsageError, did_you_mean
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Json, Macro, Node, Operation, Source
from minidbt.resources.results import NodeResult
from minidbt.templating.macros import Found


def hooks(manifest: Manifest, moment: str) -> Sequence[Node]:
    """The hooks for "on-run-start" or "on-run-end", in order: the root project's, then packages' by name."""
    found = [node for node in manifest.nodes.values() if isinstance(node, Operation) and moment in node.tags]
    found.sort(key=lambda hook: (hook.package != manifest.project_name, hook.package, hook.index))
    return found


def run_hook(context: RunContext, compiled: Compiled | None) -> Outcome:
    """Send a project hook's SQL, and commit whatever it or its template has run."""
    if compiled and compiled.sql.strip():
        context.activity.note_main_statement(compiled.sql)
        context.send(compiled.sql)
    if context.activity.template_sql:
        context.connection.commit()
        context.invocation.relations.clear()
    return Outcome(message="OK", failures=0)


def end_of_run_names(manifest: Manifest, results: Sequence[NodeResult]) -> Json:
    """The names that only on-run-end hooks have: `results`, `schemas` and `database_schemas`."""
    listed = []
    built_in: dict[tuple[str | None, str], None] = {}  # an ordered set of (database, schema)
    for result in results:
        node = manifest.nodes.get(result.unique_id)
        if node is None or (isinstance(node, Operation) and result.status == "success"):
            continue
        listed.append(_Result(_result_fields(node, result)))
        was_built = not result.failed and result.status != "skipped"
        if was_built and node.relation_name and not isinstance(node, Source):
            built_in[node.database, node.schema] = None
    return {
        "results": listed,
        "schemas": list(dict.fromkeys(schema for _, schema in built_in)),
        "database_schemas": list(built_in),
    }


class _Result(dict[str, object]):
    """A dictionary with the `to_dict` method of dbt's result objects, which packages call."""

    def to_dict(self, **options: object) -> Json:
        return {key: _plain(value) for key, value in self.items()}


def _plain(value: object) -> object:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, datetime):
        return f"{value.replace(tzinfo=None).isoformat()}Z"
    return value.to_dict() if isinstance(value, _Result) else value


def _result_fields(node: Node, result: NodeResult) -> Json:
    from minidbt.resources.dbt_shape import node_dict

    shape = node_dict(node)
    fields: Json = {
        "node": _Result(shape, compiled_code=result.compiled_sql, config=_Result(shape.get("config", {}))),
        "status": result.status,
        "message": result.message or None,
        "failures": result.failures,
        "execution_time": result.seconds,
        "thread_id": result.thread,
        "timing": _timing(result),
        "adapter_response": {"_message": result.message, "rows_affected": result.rows_affected},
    }
    if fresh := result.freshness:
        fields |= {"max_loaded_at": fresh.max_loaded_at, "snapshotted_at": fresh.snapshotted_at}
        fields |= {"age": fresh.age_seconds, "criteria": _Result(fresh.criteria)}
        fields["node"]["freshness"] = fields["criteria"]
    return fields


def _timing(result: NodeResult) -> list[_Result]:
    if not result.started:
        return []
    started = _naive_utc(result.started)
    compiled = _naive_utc(result.compiled)
    finished = _naive_utc(result.finished)
    return [
        _Result(name="compile", started_at=started, completed_at=compiled),
        _Result(name="execute", started_at=compiled, completed_at=finished),
    ]


def _naive_utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).replace(tzinfo=None)


def find_operation(workspace: Workspace, written: str) -> tuple[Node, Found]:
    """The macro that `run-operation` names, and a node for it to run as."""
    package, _, name = written.rpartition(".")
    searched = [package]
    if not package:
        searched = [each.name for each in workspace.project.packages] + ["dbt"]
    for package_name in searched:
        found = workspace.macros.in_package(package_name, name)
        if found:
            break
    else:
        known = (macro.name for macro in workspace.manifest.macros.values())
        raise UsageError(f"There is no macro '{written}'.", hint=did_you_mean(name, known))
    node = replace(inline_node(workspace, "", name), unique_id=found.unique_id)
    if isinstance(found, Macro):
        node = replace(node, package=found.package, file=found.file, line=found.line)
    return node, found
