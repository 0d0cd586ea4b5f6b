"""Models, seeds and snapshots that share a name or a relation."""

from __future__ import annotations

from minidbt.adapters.base.adapter import Adapter
from minidbt.errors import Problem, ProjectError
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.naming import NAMING_MACROS
from minidbt.parse.parser import with_mistake
from minidbt.resources.nodes import Mistake, Node, RefableNode
from minidbt.resources.project import Project


def check_clashes(
    project: Project, adapter: Adapter, nodes: dict[str, Node], errors: LoadErrors
) -> list[Problem]:
    """Report the clashes that dbt refuses, and give warnings for the others.

    Two nodes whose relations differ only in letter case get a mistake, in place: one would replace the other.
    """
    warnings = []
    by_name: dict[tuple[str, str], Node] = {}
    by_relation: dict[tuple[str, str, str], Node] = {}
    for node in [node for node in nodes.values() if isinstance(node, RefableNode)]:
        other = by_name.setdefault((node.package, node.label), node)
        if other is not node:
            message = f"Two nodes are named '{node.label}'."
            if project.flags.get("require_unique_project_resource_names"):
                if not errors.may_be_disabled(node.name):
                    errors.report(ProjectError(message, node.file, hint=f"The other is {other.file}."))
                continue
            hint = f"The other is {other.file}. `ref` takes a seed first, then a snapshot."
            warnings.append(
                Problem(message, node.file, hint=hint, name="DuplicateNameDistinctNodeTypesDeprecation")
            )
        if not node.relation_name:
            continue
        other = by_relation.setdefault(_stored_path(node, adapter), node)
        if other is node or _may_move(node, errors) or _may_move(other, errors):
            continue
        message = f"'{node.label}' and '{other.label}' would both be built as {node.relation_name}."
        hint = f"The other is {other.file}. Give one another alias or schema."
        if node.relation_name == other.relation_name:
            errors.report(ProjectError(message, node.file, hint=hint))
            continue
        problem = Problem(message, node.file, hint=hint)
        warnings.append(problem)
        for unique_id in (node.unique_id, other.unique_id):
            nodes[unique_id] = with_mistake(nodes[unique_id], Mistake(problem, "start"))
    return warnings


def _stored_path(node: Node, adapter: Adapter) -> tuple[str, str, str]:
    """Equal for two nodes if the warehouse takes their relations for one."""
    quoting = adapter.quoting
    schema = adapter.stored_name(node.schema, quoting.schema)
    return (node.database or "").lower(), schema, adapter.stored_name(node.alias, quoting.identifier)


def _may_move(node: Node, errors: LoadErrors) -> bool:
    """Whether something that could not be read may give the node another relation, or none."""
    if errors.needs_lost_macro(" ".join((node.raw_code, *NAMING_MACROS))):
        return True
    keys = ("database", "schema", "alias", "enabled", "ephemeral", "versions")
    return any(errors.may_be_in_gap("properties", node.name, key) for key in keys)
