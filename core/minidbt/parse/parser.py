"""What all files are parsed with: the project's macros, docs and naming rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from minidbt.context.capture import Capture
from minidbt.context.parse_context import ParseContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Problem, ProjectError, TemplateError, did_you_mean
from minidbt.parse import configs
from minidbt.parse.files import SourceFile
from minidbt.parse.misspellings import as_mistake, is_read_by, misspelt_configs, occasion_of, unknown_key
from minidbt.parse.naming import NAMING_MACROS, checked_names, printed_none, relation_names
from minidbt.parse.parsed import Parsed
from minidbt.resources.nodes import REFABLE_KINDS, Json, Mistake, Node
from minidbt.resources.project import Package
from minidbt.templating.values import ValueRenderer

SourceOverrides = dict[tuple[str, str], Json]  # by the package and the name of the source that each is for


class Parser:
    def __init__(
        self,
        workspace: Workspace,
        invocation: Invocation,
        fixtures: Sequence[SourceFile],
        source_overrides: SourceOverrides,
    ) -> None:
        self.workspace, self._invocation = workspace, invocation
        self.project, self.adapter = workspace.project, workspace.adapter
        self.fixtures = {(file.package.name, file.stem): file for file in fixtures}
        self.source_overrides = source_overrides
        self._namers: dict[str, tuple[ParseContext, bool]] = {}

    def context(self, node: Node, quiet: bool = False) -> ParseContext:
        return ParseContext(self.workspace, self._invocation, node, quiet=quiet)

    def renderer(self, package: Package) -> ValueRenderer:
        """For the values of a properties file."""
        names = {
            "target": self.workspace.target_values,
            "project_name": self.project.name,
            "flags": self._invocation.request.as_flags,
            "doc": lambda *names: self._doc(package.name, *names),
        }
        variables = self.workspace.variables[package.name]
        return ValueRenderer(variables, self.project.environment, False, names, self.workspace.templates)

    def configured(
        self, node: Node, package: Package, own: Sequence[Json], misspellings: Mapping[str, Problem] = {}
    ) -> Node:
        """`misspellings` are the warnings for near misses in the node's `own` layers."""
        layers = configs.layers(self.project, package, node.kind, node.fqn, own, "settings")
        written = configs.layers(self.project, package, node.kind, node.fqn, own, "unrendered")
        config = configs.merged(layers)
        tags = tuple(dict.fromkeys((*node.tags, *config.get("tags", ()))))
        node = replace(node, raw_config=config, unrendered_config=configs.unrendered(written), tags=tags)
        if node.kind in ("seed", "snapshot", "test") and node.enabled and node.materialized != node.kind:
            raise ProjectError(
                f"The {node.kind} '{node.name}' cannot be materialized as {node.materialized}.",
                hint="Remove `materialized` from its config(), its YAML entry or dbt_project.yml.",
            )
        if config.keys() <= configs.KNOWN_KEYS:
            return node
        for key, meant in misspelt_configs(layers):
            occasion = occasion_of(node, meant, config[key])
            if occasion and not self.reads_config(node, key):
                warning = misspellings.get(key) or self._in_project_file(package, key, meant)
                node = with_mistake(node, as_mistake(warning, meant, occasion))
        return node

    def reads_config(self, node: Node, key: str) -> bool:
        macros = self.workspace.manifest.macros.values()
        return is_read_by(key, [node.raw_code, *(macro.source for macro in macros)])

    def _in_project_file(self, package: Package, key: str, meant: str) -> Problem:
        owner = package if package.line_with(key) else self.project.package
        return unknown_key("config", key, meant, owner.file, owner.line_with(key))

    def placed(self, node: Node, parsed: Parsed, entry_config: Json) -> Node:
        """The node with its database, schema and alias. `entry_config` is its YAML entry's, as written."""
        if node.package not in self._namers:
            namer = ParseContext(self.workspace, self._invocation, node, requires_vars=True)
            self._namers[node.package] = namer, any(map(namer.is_overridden, NAMING_MACROS))
        namer, overridden = self._namers[node.package]
        namer.move_to(node)
        config = node.raw_config
        if overridden:
            names, mistake = checked_names(namer)
            node = with_mistake(node, mistake)
            absorb(namer.capture, parsed)
        else:
            names = relation_names(namer, None)
        node = with_mistake(node, printed_none(self.workspace, node, names, entry_config))
        database, schema, alias = names
        if not alias or not schema:
            raise ProjectError(f"The naming macros gave '{node.name}' no {'schema' if alias else 'alias'}.")
        node = replace(node, database=database, schema=schema, alias=alias)
        if (node.kind in REFABLE_KINDS and not node.is_ephemeral) or config.get("store_failures"):
            return replace(node, relation_name=self.adapter.relation_of(node).render())
        return node

    def _doc(self, asker: str, *names: str) -> str:
        docs = self.workspace.manifest.docs
        packages = names[:-1] or (self.project.name, asker, *(p.name for p in self.project.dependencies))
        for package in packages:
            if doc := docs.get(f"doc.{package}.{names[-1]}"):
                return doc.contents
        hint = did_you_mean(names[-1], (doc.name for doc in docs.values()))
        raise TemplateError(f"There is no doc block '{names[-1]}'.", hint=hint)


def absorb(capture: Capture, parsed: Parsed) -> None:
    """Make what a template read part of what its file depends on."""
    parsed.environment.update(capture.environment)
    parsed.volatile = parsed.volatile or capture.volatile
    parsed.warnings.extend(capture.warnings)
    capture.warnings.clear()


def with_edges(node: Node, capture: Capture) -> Node:
    return replace(
        node,
        refs=tuple(capture.refs),
        sources=tuple(capture.sources),
        metrics=tuple(capture.metrics),
        macros=tuple(capture.macros),
    )


def settle_stored_failures(config: Json) -> None:
    """`store_failures_as` decides if it is given; otherwise it follows `store_failures`."""
    if config.get("store_failures_as") is not None:
        config["store_failures"] = config["store_failures_as"] != "ephemeral"
    elif config.get("store_failures") is not None:
        config["store_failures_as"] = "table" if config["store_failures"] else "ephemeral"


def with_mistake(node: Node, mistake: Mistake | None) -> Node:
    return replace(node, mistakes=(*node.mistakes, mistake)) if mistake else node
