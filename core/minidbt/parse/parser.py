"""What all files are parsed with: the project's macros, docs and naming rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from minidbt.context.capture import Capture
from minidbt.context.parse_context import ParseContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.context.yaml_names import yaml_names
from minidbt.errors import Problem, ProjectError, TemplateError, did_you_mean
from minidbt.parse import config_places, configs
from minidbt.parse.configs import Layer
from minidbt.parse.files import SourceFile
from minidbt.parse.fixture_files import fixtures_by_name
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.misspellings import as_mistake, is_read_by, misspelt_configs, occasion_of, unknown_key
from minidbt.parse.naming import (
    NAMING_MACROS,
    Namer,
    checked_names,
    has_relation,
    printed_none,
    relation_names,
)
from minidbt.parse.parsed import Parsed
from minidbt.parse.typed_configs import typed_config
from minidbt.parse.wrong_configs import occasion_of_wrong_value
from minidbt.resources.config import ConfigError
from minidbt.resources.nodes import CodeNode, DataTest, DocBlock, Json, Mistake, Node, NodeT, Seed, Snapshot
from minidbt.resources.project import Package
from minidbt.templating.values import ValueRenderer

SourceOverrides = dict[tuple[str, str], Json]  # by the package and the name of the source that each is for


class Parser:
    """The steps that all kinds of node share: a context to render in, `configured` and `placed`."""

    def __init__(
        self,
        workspace: Workspace,
        invocation: Invocation,
        files: Mapping[str, Sequence[SourceFile]],
        source_overrides: SourceOverrides,
        errors: LoadErrors,
    ) -> None:
        """`files` are the project's, by their role."""
        self.workspace = workspace
        self.project = workspace.project
        self.adapter = workspace.adapter
        self.errors = errors
        self.fixtures = fixtures_by_name(files["fixture"], errors)
        self.source_overrides = source_overrides
        flags = self.project.flags
        self.nests_test_arguments = bool(flags.get("require_generic_test_arguments_property", True))
        self.analysis_folders: tuple[str, ...] = ("analysis",)  # what leads an analysis's path and fqn
        if flags.get("require_corrected_analysis_fqns"):
            self.analysis_folders = ()
        self._has_own_microbatch = False
        if not flags.get("require_batched_execution_for_custom_microbatch_strategy", True):
            macros = workspace.manifest.macros.values()
            self._has_own_microbatch = any(macro.name == "get_incremental_microbatch_sql" for macro in macros)
        self._invocation = invocation
        self._properties = files["properties"]
        # For each package, the context that runs the naming macros, and whether it has any of its own.
        self._namers: dict[str, tuple[Namer, bool]] = {}

    def context(self, node: Node, quiet: bool = False) -> ParseContext:
        return ParseContext(
            self.workspace, self._invocation, node, quiet=quiet, project_config=self._project_config
        )

    def _project_config(self, node: Node) -> Json:
        """What the project files alone give a node."""
        package = self.project.package_named(node.package)
        try:
            layers = configs.layers(self.project, package, node, (), "settings")
            return configs.merged(layers, node.kind, self.adapter.aliases)
        except ConfigError:
            return {}  # `configured` reports it, with its line

    def renderer(self, package: Package, parsed: Parsed) -> ValueRenderer:
        """For the values of the properties file that is being parsed into `parsed`."""
        names = yaml_names(self._invocation) | {
            "target": self.workspace.target_values,
            "project_name": self.project.name,
            "doc": lambda *names: self._doc(parsed, package.name, *names),
        }
        variables = self.workspace.variables[package.name]
        return ValueRenderer(variables, self.project.environment, False, names, self.workspace.templates)

    def configured(
        self,
        node: NodeT,
        package: Package,
        own: Sequence[Layer],
        misspellings: Mapping[str, Problem] = {},
        settle: Callable[[Json], None] | None = None,
    ) -> NodeT:
        """The node with its config, from its `own` layers and those of the project files.

        `misspellings` are the warnings for near misses in the `own` layers.
        `settle` may change the merged config before it is typed.
        """
        layers = configs.layers(self.project, package, node, own, "settings")
        written = configs.layers(self.project, package, node, own, "unrendered")
        if isinstance(node, DataTest) and not (layers or written or settle or node.tags):
            return node  # most tests have no config at all
        try:
            config = configs.merged(layers, node.kind, self.adapter.aliases)
        except ConfigError as error:
            raise error.at(*self._location(node, layers, error.key, error.value)) from None
        if isinstance(node, DataTest):
            _settle_stored_failures(config)
        if settle:
            settle(config)
        typed = node.config
        problems: dict[str, Problem] = {}
        if config:
            typed, problems = typed_config(type(typed), config)
            problems |= self.adapter.config_class(config).problems()
        node = replace(
            node,
            config=typed,
            raw_config=config,
            unrendered_config=configs.unrendered(written),
            tags=tuple(dict.fromkeys((*node.tags, *typed.tags))),
            group=node.group or typed.group,
        )
        if self._has_own_microbatch and node.is_microbatch:
            node = replace(node, is_unbatched=True)
        if package.undefined or self.project.package.undefined:
            node = with_mistake(node, configs.undefined_in_project_file(written))
        if problems:
            node = self._with_wrong_configs(node, layers, problems)
        if isinstance(node, (Seed, Snapshot, DataTest)) and node.enabled and node.materialized != node.kind:
            raise ProjectError(
                f"The {node.kind} '{node.name}' cannot be materialized as {node.materialized}.",
                hint="Remove `materialized` from its config(), its YAML entry or dbt_project.yml.",
            )
        if config.keys() <= configs.KNOWN_KEYS:
            return node
        for key, meant in misspelt_configs([layer.values for layer in layers]):
            occasion = occasion_of(node, meant, config[key])
            if occasion and not self.reads_config(node, key):
                warning = misspellings.get(key) or self._in_project_file(package, key, meant)
                node = with_mistake(node, as_mistake(warning, meant, occasion))
        return node

    def _with_wrong_configs(
        self, node: NodeT, layers: Sequence[Layer], problems: dict[str, Problem]
    ) -> NodeT:
        context = self.context(node)
        located = {}
        for key, problem in problems.items():
            file, line = self._location(node, layers, key, node.raw_config[key])
            located[key] = replace(problem, path=file, line=line)
            if key in self.adapter.config_class.keys:
                continue  # it fails the node when the adapter reads it
            if occasion := occasion_of_wrong_value(context, key):
                node = with_mistake(node, Mistake(located[key], occasion, key))
        return replace(node, wrong_configs=located)

    def _location(self, node: Node, layers: Sequence[Layer], key: str, value: Any) -> config_places.Location:
        """Where the config `key` was given this value."""
        for layer in reversed(layers):
            if key in layer.values and layer.values[key] == value:
                return self._location_in(node, layer, key)
        return self._location_in(node, Layer({}), key)

    def location_of_config(self, node: Node, own: Sequence[Layer], key: str) -> config_places.Location:
        """The strongest place that sets `key`, or else the start of the node's code."""
        package = self.project.package_named(node.package)
        for layer in reversed(configs.layers(self.project, package, node, own, "settings")):
            for spelling in (key, key.replace("-", "_")):
                if spelling in layer.values:
                    return self._location_in(node, layer, spelling)
        return node.file, node.line

    def _location_in(self, node: Node, layer: Layer, key: str) -> config_places.Location:
        if layer.folder:
            return config_places.in_project_file(*layer.folder, key)
        if layer.entry:
            return self.location_in_entry(*layer.entry, key)
        file, found = self.location_in_code(node, key)
        return file, found or node.line

    def location_in_entry(self, shown: str, line: int, key: str) -> config_places.Location:
        """Where `key` stands in the entry that starts at this line of a properties file."""
        text = next(file.text for file in self._properties if file.shown == shown)
        return config_places.in_entry(shown, text, line, key)

    def location_in_code(self, node: Node, key: str) -> config_places.Location:
        return config_places.in_code(node, self.workspace.manifest.macros.values(), key)

    def reads_config(self, node: Node, key: str) -> bool:
        """Whether the node's code, or any macro, asks `config` for this key."""
        macros = self.workspace.manifest.macros.values()
        return is_read_by(key, [node.raw_code, *(macro.source for macro in macros)])

    def _in_project_file(self, package: Package, key: str, meant: str) -> Problem:
        owner = package if package.line_with(key) else self.project.package
        return unknown_key("config", key, meant, owner.file, owner.line_with(key))

    def placed(self, node: CodeNode, parsed: Parsed, entry_config: Json) -> CodeNode:
        """The node with its database, schema and alias. `entry_config` is its YAML entry's, as written."""
        if node.package not in self._namers:
            namer = Namer(self.workspace, self._invocation, node)
            self._namers[node.package] = namer, any(map(namer.is_overridden, NAMING_MACROS))
        namer, overridden = self._namers[node.package]
        namer.move_to(node)
        if overridden:
            names, mistake = checked_names(namer, node)
            node = with_mistake(node, mistake)
            note_reads(namer.capture, parsed)
        else:
            names = relation_names(namer, node, None)
        node = with_mistake(node, printed_none(self.workspace, node, names, entry_config))
        database, schema, alias = names
        if schema is None:
            message = f"The naming macros gave '{node.name}' no schema."
            if self.project.flags.get("require_valid_schema_from_generate_schema_name"):
                raise ProjectError(message)
            parsed.warnings.append(Problem(message, node.file, name="GenerateSchemaNameNullValueDeprecation"))
        node = replace(node, database=database, schema=schema or "", alias=alias or "")
        if not has_relation(node) or node.is_ephemeral:
            return node
        if not alias or not schema:
            message = f"The naming macros gave '{node.name}' no {'schema' if alias else 'alias'}."
            return with_mistake(node, Mistake(Problem(message, node.file, node.line), "build"))
        return replace(node, relation_name=self.adapter.relation_of(node).render())

    def find_doc(self, asker: str, *names: str) -> DocBlock | None:
        """The block of `doc('name')` or `doc('package', 'name')`, called in the package `asker`."""
        docs = self.workspace.manifest.docs
        packages = names[:-1] or (self.project.name, asker, *(p.name for p in self.project.dependencies))
        for package in packages:
            if doc := docs.get(f"doc.{package}.{names[-1]}"):
                return doc
        return None

    def _doc(self, parsed: Parsed, asker: str, *names: str) -> str:
        if doc := self.find_doc(asker, *names):
            return doc.contents
        if self.errors.may_be_in_gap("docs", str(names[-1])):
            parsed.incomplete = True
            return ""
        hint = did_you_mean(names[-1], (doc.name for doc in self.workspace.manifest.docs.values()))
        raise TemplateError(f"There is no doc block '{names[-1]}'.", hint=hint)


def note_reads(capture: Capture, parsed: Parsed) -> None:
    """Note in a file's result what one of its templates read, for the cache, and what it said."""
    parsed.environment.update(capture.environment)
    parsed.volatile = parsed.volatile or capture.volatile
    parsed.warnings.extend(capture.warnings)
    capture.warnings.clear()
    parsed.logs.extend(capture.logs)
    capture.logs.clear()


def with_edges(node: NodeT, capture: Capture) -> NodeT:
    """The node with what its templates named. Linking turns those names into `parents`."""
    return replace(
        node,
        refs=tuple(capture.refs),
        sources=tuple(capture.sources),
        metrics=tuple(capture.metrics),
        functions=tuple(capture.functions),
        macros=tuple(capture.macros),
    )


def _settle_stored_failures(config: Json) -> None:
    """`store_failures_as` decides if it is given; otherwise it follows `store_failures`."""
    if config.get("store_failures_as") is not None:
        config["store_failures"] = config["store_failures_as"] != "ephemeral"
    elif config.get("store_failures") is not None:
        config["store_failures_as"] = "table" if config["store_failures"] else "ephemeral"


def with_mistake(node: NodeT, mistake: Mistake | None) -> NodeT:
    return replace(node, mistakes=(*node.mistakes, mistake)) if mistake else node
