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
    """Packages' hooks by their names, then the root project's."""
    found = [node for node in manifest.nodes.values() if isinstance(node, Operation) and moment in node.tags]
    found.sort(key=lambda hook: (hook.package == manifest.project_name, hook.package, hook.index))
    return found


def run_hook(context: RunContext, compiled: Compiled | None) -> Outcome:
    if compiled and compiled.sql.strip():
        context.activity.note_main_statement(compiled.sql)
        context.send(compiled.sql)
    if context.activity.template_sql:
        context.connection.commit()
        context.invocation.relations.clear()
    return Outcome(message="OK", failures=0)


class EndOfRun(dict[str, object]):
    """The names that on-run-end hooks have besides the usual ones."""

    def __init__(self, manifest: Manifest, results: Sequence[NodeResult]) -> None:
        ran = [(manifest.nodes[r.unique_id], r) for r in results if r.unique_id in manifest.nodes]
        ran = [
            (node, result)
            for node, result in ran
            if not isinstance(node, Operation) or result.status != "success"
        ]
        built = {
            (node.database, node.schema): None
            for node, result in ran
            if node.relation_name
            and not isinstance(node, Source)
            and not result.failed
            and result.status != "skipped"
        }
        super().__init__(
            results=[_Result(_result_fields(node, result)) for node, result in ran],
            schemas=list({schema: None for _, schema in built}),
            database_schemas=list(built),
        )


class _Result(dict[str, object]):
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

    times = [
        datetime.fromtimestamp(t, UTC).replace(tzinfo=None)
        for t in (result.started, result.compiled, result.finished)
    ]
    steps = zip(("compile", "execute"), times, times[1:], strict=False) if result.started else ()
    shape = node_dict(node)
    fields: Json = {
        "node": _Result(shape, compiled_code=result.compiled_sql, config=_Result(shape.get("config", {}))),
        "status": result.status,
        "message": result.message or None,
        "failures": result.failures,
        "execution_time": result.seconds,
        "thread_id": result.thread,
        "timing": [_Result(name=name, started_at=start, completed_at=end) for name, start, end in steps],
        "adapter_response": {"_message": result.message, "rows_affected": result.rows_affected},
    }
    if fresh := result.freshness:
        fields |= {"max_loaded_at": fresh.max_loaded_at, "snapshotted_at": fresh.snapshotted_at}
        fields |= {"age": fresh.age_seconds, "criteria": _Result(fresh.criteria)}
        fields["node"]["freshness"] = fields["criteria"]
    return fields


def find_operation(workspace: Workspace, written: str) -> tuple[Node, Found]:
    """The macro that `run-operation` names, and a node for it to run as."""
    package, _, name = written.rpartition(".")
    packages = [package] if package else [*(p.name for p in workspace.project.packages), "dbt"]
    found = next(filter(None, (workspace.macros.in_package(p, name) for p in packages)), None)
    if found is None:
        known = (macro.name for macro in workspace.manifest.macros.values())
        raise UsageError(f"There is no macro '{written}'.", hint=did_you_mean(name, known))
    node = replace(inline_node(workspace, "", name), unique_id=found.unique_id)
    if isinstance(found, Macro):
        node = replace(node, package=found.package, file=found.file, line=found.line)
    return node, found
