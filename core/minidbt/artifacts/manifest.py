"""manifest.json, in version 12 of dbt's schema."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from hashlib import md5
from pathlib import Path

from msgspec import Raw

from minidbt.artifacts.compiled import CompiledFields
from minidbt.artifacts.files import encode, metadata, write_file
from minidbt.artifacts.secret_args import withheld
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import UsageError
from minidbt.graph.named_selectors import definition_dict, named_selector
from minidbt.resources.dbt_shape import SECTIONS, node_dict
from minidbt.resources.derived import DerivedFields
from minidbt.resources.macro_calls import macro_calls
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import DocBlock, Group, Json, Seed
from minidbt.resources.results import NodeResult
from minidbt.resources.secrets import Secrets
from minidbt.templating.macro_shape import macro_entry

# The fields of a node that may hold a secret: those that say where it is, and other rendered ones.
_PLACES = frozenset({"database", "schema", "relation_name", "node_relation"})
_RENDERED = frozenset({
    "compiled_code", "config", "unrendered_config", "description", "meta", "external",
    "arguments", "returns", "overloads", "columns", "constraints", "source_description", "source_meta",
})  # fmt: skip


def write_manifest(
    workspace: Workspace, results: Iterable[NodeResult], invocation: Invocation, secrets: Secrets
) -> Path:
    """Gives the file's path. A node that is among `results` is written with its compiled SQL."""
    project = workspace.project
    manifest = workspace.manifest
    result_of = {result.unique_id: result for result in results}
    compiled = CompiledFields(workspace, invocation)
    roots = {package.name: str(package.root) for package in project.packages}
    sections: dict[str, dict[str, Raw]] = {section: {} for section in SECTIONS.values()}
    derived = DerivedFields(manifest)
    group_map: dict[str, list[str]] = {}
    for key, node in manifest.nodes.items():
        shape = node_dict(node)
        derived.add(shape, node)
        if isinstance(node, Seed):
            shape["root_path"] = roots.get(node.package)
        if result := result_of.get(key):
            compiled.add(shape, node, result)
        if group := shape.get("group"):
            group_map.setdefault(group, []).append(key)
        # Encoded one at a time, so that the dictionaries of a large project never pile up.
        sections[SECTIONS[node.kind]][key] = Raw(_encode_node(shape, secrets))

    for members in group_map.values():
        members.sort(key=lambda key: manifest.nodes[key].is_test)  # as in dbt, tests come last
    linked = [node for node in manifest.nodes.values() if not isinstance(node, Group)]
    groups = (node for node in manifest.nodes.values() if isinstance(node, Group))
    empty_groups: dict[str, list[str]] = {group.name: [] for group in groups}
    document = {
        "metadata": metadata(project, "manifest/v12", invocation) | _project_metadata(workspace, invocation),
        **sections,
        "macros": _macros(workspace, secrets),
        "docs": {key: _doc(doc) for key, doc in manifest.docs.items()},
        "selectors": Raw(encode({name: _selector(manifest, name) for name in manifest.selectors})),
        "disabled": _disabled(manifest, derived, secrets),
        "parent_map": {node.unique_id: sorted(node.parents) for node in linked},
        "child_map": {node.unique_id: sorted(manifest.children[node.unique_id]) for node in linked},
        "group_map": empty_groups | group_map,
    }
    return write_file(project.target_path / "manifest.json", encode(document))


def _disabled(manifest: Manifest, derived: DerivedFields, secrets: Secrets) -> dict[str, list[Raw]]:
    disabled: dict[str, list[Raw]] = {}
    for node in manifest.disabled:
        shape = node_dict(node)
        derived.add(shape, node)
        shape["config"]["enabled"] = False
        disabled.setdefault(node.unique_id, []).append(Raw(_encode_node(shape, secrets)))
    return disabled


def _encode_node(shape: Json, secrets: Secrets) -> bytes:
    if secrets:
        # `--defer` needs to know where a node is, so a secret there is replaced by its name.
        shape |= withheld({key: shape[key] for key in _PLACES & shape.keys()}, secrets)
        shape |= {key: secrets.mask_code(shape[key]) for key in (_RENDERED | _PLACES) & shape.keys()}
    return encode(shape)


def _macros(workspace: Workspace, secrets: Secrets) -> dict[str, Raw]:
    manifest = workspace.manifest
    calls = macro_calls(manifest)
    lists_parameters = bool(workspace.project.flags.get("validate_macro_args", True))
    return {
        key: Raw(_encode_node(macro_entry(macro, calls[key], lists_parameters), secrets))
        for key, macro in manifest.macros.items()
    }


def _project_metadata(workspace: Workspace, invocation: Invocation) -> Json:
    project = workspace.project
    quoting = workspace.adapter.quoting
    return {
        "project_name": project.name,
        "project_id": md5(project.name.encode(), usedforsecurity=False).hexdigest(),
        "user_id": None,
        "send_anonymous_usage_stats": False,
        "adapter_type": workspace.manifest.adapter_type,
        "quoting": {
            "database": quoting.database,
            "schema": quoting.schema,
            "identifier": quoting.identifier,
            "column": None,
        },
        "run_started_at": invocation.started_at.isoformat(),
    }


def _doc(doc: DocBlock) -> Json:
    return {
        "name": doc.name,
        "resource_type": "doc",
        "package_name": doc.package,
        "path": doc.path,
        "original_file_path": doc.original_file_path,
        "unique_id": doc.unique_id,
        "block_contents": doc.contents,
    }


def _selector(manifest: Manifest, name: str) -> Json:
    entry = {"name": name} | manifest.selectors[name]
    with suppress(UsageError):  # a faulty definition is reported when it is used
        entry["definition"] = definition_dict(named_selector(manifest.selectors, name))
    return entry
