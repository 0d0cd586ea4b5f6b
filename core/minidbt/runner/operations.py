"""What runs outside the graph: the project's hooks, and `run-operation`."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from minidbt.compile.inspector import inline_node
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Workspace
from minidbt.errors import UsageError, did_you_mean
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Macro, Node, Operation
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
