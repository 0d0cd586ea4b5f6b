"""From a project's files to a workspace. A file is parsed again only if what it read has changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import chain
from pathlib import Path

import msgspec

from minidbt.adapters.base.adapter import Adapter
from minidbt.context.names import NAMES
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Problem, ProjectError
from minidbt.parse.checks import check_graph, deprecation_warnings, project_file_warnings, unreadable_files
from minidbt.parse.code_nodes import parse_code_file, parse_hooks
from minidbt.parse.definitions import read_docs, read_macros
from minidbt.parse.files import SourceFile, read_files
from minidbt.parse.linking import Linker
from minidbt.parse.parsed import ParseCache, Parsed, Patch
from minidbt.parse.parser import Parser, SourceOverrides
from minidbt.parse.patches import Patches
from minidbt.parse.properties import parse_properties
from minidbt.parse.sources import source_overrides
from minidbt.parse.uncalled import uncalled_overrides
from minidbt.project.env_file import unread_env_file
from minidbt.project.yaml_files import find_yaml, read_yaml
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Json, Macro
from minidbt.resources.project import Project
from minidbt.resources.secrets import Secrets
from minidbt.templating.cache_file import cache_folder, engine_stamp
from minidbt.templating.functions import plain
from minidbt.templating.macros import Builtin, MacroTable
from minidbt.templating.templates import Templates
from minidbt.templating.values import ValueRenderer

_ADVICE = ("MisspeltKey", "RepeatedKey", "IgnoredKey")
_CODE_ROLES = ("seed", "model", "snapshot", "analysis", "test")


class Loader:
    """Keeps what it parsed, in memory and in the user's cache folder."""

    def __init__(self, root: Path, target_name: str, built_in: Mapping[str, Builtin]) -> None:
        folder = cache_folder(root)
        self._built_in = built_in
        self._templates = Templates(folder)
        self._cache = ParseCache(folder, target_name)
        self._last: Workspace | None = None

    def load(self, project: Project, adapter: Adapter, invocation: Invocation, secrets: Secrets) -> Workspace:
        """The same workspace as last time, if nothing has changed."""
        files: dict[str, list[SourceFile]] = defaultdict(list)
        for package in project.packages:
            for file in read_files(package):
                files[file.role].append(file)
        selectors = _read_selectors(project, adapter)
        # What other files may read.
        shared = [*files["macro"], *files["docs"], *files["fixture"]]
        overrides = source_overrides(files["properties"]) if project.dependencies else {}
        conditions = _conditions(project, adapter, shared, overrides)
        last, self._last = self._last, None
        if last and (last.adapter is not adapter or last.project.env_file != project.env_file):
            last = None
        if conditions != self._cache.conditions:
            last = None
        workspace = last or self._definitions(project, adapter, files)
        parser = Parser(workspace, invocation, files, overrides)
        self._cache.open(conditions, project.environment)
        parts = [
            self._cache.get(_key(file), partial(parse_properties, parser, file))
            for file in files["properties"]
        ]
        patches = Patches(parts, [file for role in _CODE_ROLES for file in files[role]])
        code = self._parse_code(parser, patches)
        parts += self._parse_code(parser, patches) if patches.pass_on_from_disabled(code) else code
        parts += [
            self._cache.get(package.file, partial(parse_hooks, parser, package))
            for package in project.packages
        ]
        secrets.note_project_text(_project_text(project, files, parts))
        self._cache.close(secrets)
        self._templates.save()
        if not last or self._cache.changed or selectors != last.manifest.selectors:
            workspace = replace(workspace, manifest=_link(workspace, parts, patches, selectors))
        self._last = workspace
        return workspace

    def _parse_code(self, parser: Parser, patches: Patches) -> list[Parsed]:
        return [
            self._cache.get(_key(file, own), partial(parse_code_file, parser, file, own))
            for file, own in patches.by_file()
        ]

    def _definitions(
        self, project: Project, adapter: Adapter, files: Mapping[str, list[SourceFile]]
    ) -> Workspace:
        macros = read_macros(files["macro"])
        orders = {
            rule["macro_namespace"]: rule["search_order"]
            for rule in project.package.settings.get("dispatch", ())
        }
        packages = [package.name for package in project.packages]
        docs = read_docs(files["docs"], self._templates)
        manifest = Manifest(
            project.name, adapter.type, {}, macros, docs, adapter_parents=adapter.parent_types()
        )
        prefixes = manifest.dispatch_prefixes
        table = MacroTable(project.name, packages, macros.values(), self._built_in, prefixes, orders)
        return Workspace(project, adapter, self._templates, table, NAMES, manifest)


def _project_text(
    project: Project, files: Mapping[str, list[SourceFile]], parts: Sequence[Parsed]
) -> Iterator[str]:
    """What the project's authors wrote, and the names that its nodes get."""
    for package in project.packages:
        yield package.text
    for file in chain.from_iterable(files.values()):
        yield from (file.shown, file.text)
    for part in parts:
        for node in part.nodes:
            yield from (node.unique_id, node.database or "", node.schema, node.alias)


def _link(
    workspace: Workspace, parts: Sequence[Parsed], patches: Patches, selectors: dict[str, Json]
) -> Manifest:
    project = workspace.project
    parsed = [node for part in parts for node in part.nodes]
    linker = Linker(project, parsed)
    nodes = linker.link()
    check_graph(nodes, workspace.adapter)
    workspace.adapter.managed = frozenset(
        (node.schema.lower(), node.alias.lower())
        for node in nodes.values()
        if node.relation_name and node.kind != "source"
    )
    warnings = (
        *project.env_file.warnings,
        *unread_env_file(project.root, project.env_file),
        *project.package.warnings,
        *workspace.adapter.profile_warnings(),
        *(
            warning
            for part in parts
            for warning in part.warnings
            if not _is_about_a_package(warning, project)
        ),
        *patches.warnings,
        *linker.warnings,
        *unreadable_files(nodes),
        *deprecation_warnings(nodes),
        *uncalled_overrides(project, workspace.macros),
        *project_file_warnings(project.package, parsed),
    )
    macros = _described(workspace.manifest.macros, patches.macros)
    return replace(
        workspace.manifest, nodes=nodes, macros=macros, disabled=tuple(linker.disabled), selectors=selectors,
        warnings=tuple(dict.fromkeys(warnings)), own_package_first=linker.own_package_first,
    )  # fmt: skip


def _is_about_a_package(warning: Problem, project: Project) -> bool:
    """Advice on files that the user did not write is only noise."""
    prefixes = tuple(package.prefix for package in project.dependencies)
    return warning.name in _ADVICE and str(warning.path).startswith(prefixes)


def _described(macros: Mapping[str, Macro], patches: Sequence[Patch]) -> dict[str, Macro]:
    described = dict(macros)
    for patch in patches:
        if macro := macros.get(f"macro.{patch.package}.{patch.name}"):
            described[macro.unique_id] = msgspec.structs.replace(
                macro, description=patch.description, arguments=patch.arguments
            )
    return described


def _read_selectors(project: Project, adapter: Adapter) -> dict[str, Json]:
    path = find_yaml(project.root, "selectors")
    if path is None:
        return {}
    file = read_yaml(path, path.name)
    listed = file.data.get("selectors") or [] if isinstance(file.data, dict) else file.data or []
    variables = project.package.file_vars | project.cli_vars
    renderer = ValueRenderer(variables, project.environment, names={"target": adapter.target_values()})
    selectors: dict[str, Json] = {}
    for entry in listed if isinstance(listed, list) else [listed]:
        with file.blamed(file.line_of(entry)):
            if not isinstance(entry, dict) or "name" not in entry or "definition" not in entry:
                raise ProjectError("Each of 'selectors' needs a name and a definition.")
            selectors[str(entry["name"])] = plain(renderer.render(entry))
    return selectors


def _conditions(
    project: Project, adapter: Adapter, shared: Sequence[SourceFile], overrides: SourceOverrides
) -> str:
    settings = (project.packages, project.cli_vars, adapter.target_values(), overrides)
    digest = sha256(repr(settings).encode(errors="replace"))
    digest.update(engine_stamp(*adapter.plugin_sources()).encode())
    digest.update(project.package.text.encode())  # nodes keep the lines of their hooks and configs there
    for file in shared:
        digest.update(f"\0{file.shown}\0{file.mistake}\0{file.text}".encode())
    return digest.hexdigest()


def _key(file: SourceFile, patches: Mapping[str, Patch] | None = None) -> str:
    digest = sha256(file.text.encode())
    if file.mistake:
        digest.update(repr(file.mistake).encode())
    if patches:
        # Where an entry stands in its file is nothing to the node, and changes with every edit above it.
        digest.update(
            msgspec.json.encode([msgspec.structs.replace(patch, line=0) for patch in patches.values()])
        )
    return f"{file.role} {file.shown} {digest.hexdigest()[:32]}"
