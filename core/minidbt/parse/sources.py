"""Sources. A table inherits from its source whatever it does not say itself."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from minidbt.errors import ProjectError
from minidbt.parse.entries import TEST_KEYS, Entries, meta_in, refuse_description
from minidbt.parse.files import SourceFile
from minidbt.parse.freshness import checked_freshness, freshness_config, written_freshness
from minidbt.parse.generic_tests import Subject, add_tests
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.misspellings import as_mistake, meant_key
from minidbt.parse.parser import SourceOverrides
from minidbt.project.yaml_files import parse_yaml
from minidbt.resources.config import as_list, respelled
from minidbt.resources.nodes import Json, Mistake, Node, Source
from minidbt.templating.functions import plain

_BESIDE_CONFIG = ("freshness", "loaded_at_field", "loaded_at_query")
_SHARED_KEYS = ("name", "description", "config", "meta", "tags", "quoting", *_BESIDE_CONFIG)
_SOURCE_KEYS = frozenset(
    {*_SHARED_KEYS, "database", "schema", "project", "dataset", "loader", "tables", "overrides"}
)
_TABLE_KEYS = frozenset({*_SHARED_KEYS, *TEST_KEYS, "identifier", "columns", "external"})
# The keys that say where a source is, and the field of the node that each sets.
_PLACES = {
    "database": "database",
    "project": "database",
    "schema": "schema",
    "dataset": "schema",
    "identifier": "alias",
}


def source_overrides(files: list[SourceFile], errors: LoadErrors) -> SourceOverrides:
    """The entries that override a package's source. A file that is not YAML is reported, and removed."""
    overrides: SourceOverrides = {}
    places: dict[tuple[str, str], str] = {}
    for file in list(files):
        if "overrides" not in file.text or "sources" not in file.text:
            continue  # parsing every file on every load would undo the parse cache
        try:
            yaml = parse_yaml(file.text, file.shown)
        except ProjectError as error:
            errors.report(error)
            errors.note_gap("properties", file.text)
            files.remove(file)
            continue
        if not isinstance(yaml.data, dict):
            continue
        for source in as_list(yaml.data.get("sources")):
            if isinstance(source, dict) and source.get("overrides"):
                key = str(source["overrides"]), str(source.get("name"))
                line = yaml.line_of(source)
                if key in overrides:
                    message = f"The source '{key[1]}' of the package '{key[0]}' is overridden twice."
                    hint = f"The other entry is at {places[key]}."
                    errors.report(ProjectError(message, file.shown, line, hint))
                overrides[key] = source
                places[key] = f"{file.shown}:{line}"
    return overrides


def add_source(entries: Entries, source: Json) -> None:
    """Add a node for each of its tables, and their tests. A table with an error is reported and left out."""
    if package := source.get("overrides"):
        if not entries.parser.workspace.macros.is_package(str(package)):
            message = f"There is no package '{package}' to override a source of."
            problem = entries.error(source, "overrides", message).problem
            entries.parsed.warnings.append(replace(problem, name="UnusedTables"))
        return  # the package's own entry takes it in
    _check_load_times(entries, source)
    source = _overridden(entries, _respelled(entries, source))
    entries.check_keys(source, source, _SOURCE_KEYS)
    name = entries.text(source, "name")
    database = entries.text(source, "database") or entries.text(source, "project")
    schema = entries.text(source, "schema") or entries.text(source, "dataset")
    shared = {
        "database": database or entries.parser.adapter.database,
        "schema": schema or name,
        "source_name": name,
    }
    add_table = partial(
        _add_table, entries, source, shared, _config(entries, source), written_freshness(entries, source)
    )
    entries.read_each(source, "tables", add_table, name)


def _check_load_times(entries: Entries, source: Json) -> None:
    """Refuse what dbt does in the `loaded_at_field` of the source and of its tables."""
    for entry in (source, *as_list(source.get("tables"))):
        if not isinstance(entry, dict):
            continue
        config = entry["config"] if isinstance(entry.get("config"), dict) else {}
        if "loaded_at_field" not in entry and "loaded_at_field" not in config:
            continue
        field = entries.value(entry, "loaded_at_field")
        if field == "":
            hint = "To have none, write null."
            raise entries.error(entry, "loaded_at_field", "'loaded_at_field' cannot be empty text.", hint)
        has_query = entry.get("loaded_at_query") or config.get("loaded_at_query")
        if has_query and (field or entries.value(config, "loaded_at_field")):
            message = "Use 'loaded_at_field' or 'loaded_at_query' here, not both."
            raise entries.error(entry, "loaded_at_query", message)


def _respelled(entries: Entries, source: Json) -> Json:
    """With the warehouse's own words for keys replaced, such as Trino's `catalog` for `database`."""
    aliases = entries.parser.adapter.aliases
    if aliases.keys().isdisjoint(source):
        return source
    return entries.derived(respelled(source, aliases), source)


def _overridden(entries: Entries, source: Json) -> Json:
    """With each key that the project's override gives, and likewise for each table that it names."""
    override = entries.parser.source_overrides.get((entries.file.package.name, entries.text(source, "name")))
    if override is None:
        return source
    changed = {str(table["name"]): table for table in entries.named(override, "tables")}
    tables = [
        entries.derived(table | changed.get(str(table["name"]), {}), table)
        for table in entries.named(source, "tables")
    ]
    return entries.derived(source | _respelled(entries, override) | {"tables": tables}, source)


def _add_table(
    entries: Entries,
    source: Json,
    shared: Json,
    source_config: Json,
    source_freshness: list[Json | None],
    table: Json,
) -> None:
    """`shared` has the fields that all the source's nodes get."""
    entries.check_keys(table, table, _TABLE_KEYS)
    parser = entries.parser
    source_name = shared["source_name"]
    name = entries.text(table, "name")
    own_config = _config(entries, table)
    own_config |= freshness_config(source_freshness + written_freshness(entries, table))
    alias = entries.text(table, "identifier") or name
    with entries.deferring_description_errors() as description_errors:
        listed_columns = entries.columns(table)
        columns = {column.name: column for column in listed_columns}
        node = entries.node(Source, table, source_name, name, alias=alias, columns=columns, **shared)
        source_description = entries.text(source, "description")
    mistakes = (
        *_misspelt_places(entries, node, source, _SOURCE_KEYS),
        *_misspelt_places(entries, node, table, _TABLE_KEYS),
    )
    node = replace(node, mistakes=mistakes)
    misspellings = entries.misspellings(source, source_config) | entries.misspellings(table, own_config)
    layers = [entries.layer(source, source_config), entries.layer(table, own_config)]
    settle = partial(_settle_freshness, own_config)
    node = parser.configured(node, entries.file.package, layers, misspellings, settle)
    refuse_description(node, description_errors)
    quoting = entries.switches(source, "quoting") | entries.switches(table, "quoting")
    quoting = respelled(quoting, parser.adapter.aliases)
    node = replace(
        node,
        tags=tuple(sorted(node.tags)),
        source_description=source_description,
        source_meta=source_config.get("meta") or {},
        loader=entries.text(source, "loader"),
        quoting=quoting,
        external=entries.optional_mapping(table, "external"),
        unrendered_database=plain(source.get("database") or source.get("project")),
        unrendered_schema=plain(source.get("schema") or source.get("dataset")),
    )
    # In dbt's manifest a source's name follows the project's quoting, though `source()` does not.
    policy = parser.adapter.quoting.updated(node.quoting or node.config.quoting)
    relation_name = parser.adapter.relation_of(node).replace(quote_policy=policy).render()
    entries.parsed.nodes.append(replace(node, relation_name=relation_name))
    subject = Subject(
        name=f"{source_name}_{name}",
        reference=f"source('{source_name}', '{name}')",
        file_key_name=f"sources.{source_name}",
        source=(source_name, name),
        tags=tuple(str(tag) for entry in (source, table) for tag in as_list(entries.value(entry, "tags"))),
        quote_columns=bool(quoting.get("column")),
    )
    add_tests(entries, subject, table, listed_columns)


def _misspelt_places(entries: Entries, node: Node, entry: Json, known: frozenset[str]) -> Iterator[Mistake]:
    """A mistake for each misspelt key, such as `shema`, without which the wrong relation would be read."""
    given = {_PLACES[key] for key in entry.keys() & _PLACES}
    for key, warning in entries.misspellings(entry, entry, known, "property").items():
        meant = meant_key(key, known)
        value = entry.get(key)
        if meant not in _PLACES or _PLACES[meant] in given:
            continue
        if isinstance(value, str) and value != getattr(node, _PLACES[meant]):
            yield as_mistake(warning, meant, "build")


def _config(entries: Entries, entry: Json) -> Json:
    """A source's or a table's config, joined with the keys that may stand beside `config`."""
    config = entries.config(entry, _BESIDE_CONFIG)
    config.pop("freshness", None)  # a table gets it from `freshness_config`
    if entry.get("meta") or "meta" in config:
        config["meta"] = entries.mapping_of(entry, "meta") | meta_in(config)
    if entry.get("tags"):
        config["tags"] = as_list(entries.value(entry, "tags")) + as_list(config.get("tags"))
    return config


def _settle_freshness(table: Json, merged: Json) -> None:
    """A table's own way of telling when it was loaded replaces its source's other way."""
    try:
        merged["freshness"] = checked_freshness(merged.get("freshness"))
    except ProjectError as error:
        error.shared_cause = repr(merged["freshness"])  # it is the project file's, and as wrong for others
        raise
    for key, other in (("loaded_at_field", "loaded_at_query"), ("loaded_at_query", "loaded_at_field")):
        if table.get(key) and other not in table:
            merged[other] = None
