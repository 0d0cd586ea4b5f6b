"""dbt's warnings about a linked project, under dbt's names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from minidbt.context.workspace import Workspace
from minidbt.errors import Problem, ProjectError
from minidbt.parse.load_errors import LoadErrors
from minidbt.resources.nodes import Exposure, Model, Node, RefableNode, SemanticModel, Source
from minidbt.resources.project import Project
from minidbt.templating.macros import Builtin

_EXPOSURE_NAME = re.compile(r"[\w-]+")
_WITH_CONSTRAINTS = ("table", "incremental")


def node_warnings(project: Project, nodes: Mapping[str, Node], errors: LoadErrors) -> Iterator[Problem]:
    """One that a flag of the project turns into an error is reported to `errors` instead."""
    yield from _names_with_spaces(project, nodes, errors)
    for node in nodes.values():
        if isinstance(node, Model):
            if node.has_contract:
                yield from _unused_constraints(node)
            if node.is_microbatch:
                yield from _unfiltered_batches(node, nodes)
            elif node.is_unbatched:
                message = (
                    f"'{node.label}' is built by the project's microbatch macro at once, and not in batches."
                )
                hint = "Remove the flag require_batched_execution_for_custom_microbatch_strategy."
                yield Problem(
                    message, node.file, hint=hint, name="MicrobatchMacroOutsideOfBatchesDeprecation"
                )
        elif isinstance(node, Exposure) and not _EXPOSURE_NAME.fullmatch(node.name):
            message = f"The exposure's name '{node.name}' has more than letters, digits and underscores."
            hint = "Put the name for people under `label`."
            yield Problem(message, node.file, node.line, hint, "ExposureNameDeprecation")
    if project.dependencies and not project.flags.get("require_ref_searches_node_package_before_root"):
        yield from _refs_from_packages(project.name, nodes)


def unmeasurable_sources(workspace: Workspace, nodes: Mapping[str, Node]) -> Iterator[Problem]:
    """Sources with freshness limits, and no way to tell their age."""
    adapter = workspace.adapter
    if adapter.knows_last_modified:
        return
    for node in nodes.values():
        if not isinstance(node, Source) or node.config.loaded_at_field or node.config.loaded_at_query:
            continue
        if not (node.config.freshness.warn_after or node.config.freshness.error_after):
            continue
        macro = workspace.macros.for_adapter("get_relation_last_modified", workspace.project.name)
        if isinstance(macro, Builtin):
            message = f"{node.label} has freshness limits, but {adapter.type} cannot tell its age."
            hint = "Give it a loaded_at_field or a loaded_at_query."
            yield Problem(message, node.file, node.line, hint, "FreshnessConfigProblem")


def _names_with_spaces(project: Project, nodes: Mapping[str, Node], errors: LoadErrors) -> Iterator[Problem]:
    for node in nodes.values():
        if " " not in node.unique_id:
            continue
        name = node.source_name if isinstance(node, Source) else node.name
        if isinstance(node, Source | SemanticModel):
            flag = "require_source_and_semantic_model_names_without_spaces"
        elif node.kind in ("model", "seed", "snapshot", "test", "analysis"):
            flag = "require_resource_names_without_spaces"
        else:
            continue
        if " " not in name:
            continue
        message = f"The name '{name}' has a space, so a selector cannot name it."
        if project.flags.get(flag):
            error = ProjectError(message, node.file, node.line, f"The flag {flag} forbids that.")
            error.shared_cause = name
            errors.report(error)
        else:
            yield Problem(message, node.file, node.line, name="ResourceNamesWithSpacesDeprecation")


def _unused_constraints(model: Model) -> Iterator[Problem]:
    if model.materialized in _WITH_CONSTRAINTS:
        return
    if any(constraint.get("warn_unsupported", True) for constraint in model.constraints):
        message = f"The constraints of '{model.label}' are not created, as it is a {model.materialized}."
        hint = "Materialize it as a table, or give each constraint `warn_unsupported: false`."
        yield Problem(message, model.file, hint=hint, name="UnsupportedConstraintMaterialization")


def _unfiltered_batches(model: Model, nodes: Mapping[str, Node]) -> Iterator[Problem]:
    if not any(nodes[parent].config.event_time for parent in model.parents if parent in nodes):
        message = f"No parent of '{model.label}' has an event_time, so each batch reads all of their rows."
        hint = "Give the parents an event_time, unless the model filters by `model.batch` itself."
        yield Problem(message, model.file, hint=hint, name="MicrobatchModelNoEventTimeInputs")


def _refs_from_packages(root: str, nodes: Mapping[str, Node]) -> Iterator[Problem]:
    """Where a package's `ref` names no package and gets a node of the root project. Once for each node."""
    warned = set()
    for node in nodes.values():
        if node.package == root:
            continue
        for parent_id in node.parents:
            parent = nodes.get(parent_id)
            if not isinstance(parent, RefableNode) or parent.package != root or parent_id in warned:
                continue
            if any(ref.name == parent.name and ref.package is None for ref in node.refs):
                warned.add(parent_id)
                message = f"The package '{node.package}' reads the root project's '{parent.label}'."
                hint = (
                    "With the flag require_ref_searches_node_package_before_root, its own would come first."
                )
                yield Problem(message, node.file, hint=hint, name="PackageNodeDependsOnRootProjectNode")
