"""A properties file: the nodes that it defines, and what it says about nodes defined elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from minidbt.errors import Problem, ProjectError
from minidbt.parse import declarations, semantic
from minidbt.parse.code_nodes import complete, outline
from minidbt.parse.entries import TEST_KEYS, Entries
from minidbt.parse.entry_rules import check_time_spine, check_versions, refuse_configs_given_twice
from minidbt.parse.files import SourceFile
from minidbt.parse.functions import read_overloads, read_signature
from minidbt.parse.generic_tests import Subject, add_tests
from minidbt.parse.misspellings import meant_key
from minidbt.parse.parsed import EntryMistake, Parsed, Patch
from minidbt.parse.parser import Parser
from minidbt.parse.sources import add_source
from minidbt.resources.config import BUILT_SECTIONS, as_list
from minidbt.resources.nodes import ColumnInfo, Json, Mistake, Ref
from minidbt.templating.functions import plain

# The sections that describe what other files define, with the kind of that.
_PATCHED = {
    "models": "model",
    "seeds": "seed",
    "snapshots": "snapshot",
    "analyses": "analysis",
    "data_tests": "test",
    "macros": "macro",
    "functions": "function",
}
# The sections that define nodes themselves.
_DEFINED = {
    "sources": add_source,
    "exposures": declarations.add_exposure,
    "groups": declarations.add_group,
    "unit_tests": declarations.add_unit_test,
    "semantic_models": semantic.add_semantic_model,
    "metrics": semantic.add_metric,
    "saved_queries": semantic.add_saved_query,
}
_SEMANTIC_SECTIONS = ("semantic_models", "metrics", "saved_queries")
_BESIDE_CONFIG = ("meta", "docs", "access", "group", "contract")
_ENTRY_WORDS = """
    name description config columns constraints versions latest_version relation arguments metrics
    semantic_model quote_columns deprecation_date time_spine returns overloads
    agg_time_dimension primary_entity derived_semantics
"""
_ENTRY_KEYS = frozenset({*_ENTRY_WORDS.split(), *TEST_KEYS, *_BESIDE_CONFIG})
_TOP_KEYS = frozenset({"version", "anchors", *_PATCHED, *_DEFINED})


class _Described(NamedTuple):
    patch: Patch
    entry: Json  # for a version of a model, as that version sees it
    columns: list[ColumnInfo]


def parse_properties(parser: Parser, file: SourceFile) -> Parsed:
    """The file's nodes and patches. An entry that has an error is reported and left out."""
    try:
        entries = Entries(parser, file)
        data = entries.yaml.data or {}
        if not isinstance(data, dict):
            message = "A properties file must be a mapping, with keys such as 'models'."
            raise ProjectError(message, file.shown, 1)
    except ProjectError as error:
        parser.errors.report(error)
        parser.errors.note_gap("properties", file.text)
        return Parsed(incomplete=True)
    _check_top_keys(entries, data)
    _drop_unnamed_tests(entries, data)
    for section in data:
        if section in _DEFINED:
            entries.read_each(data, section, partial(_add_defined, entries, section))
        elif section in _PATCHED:
            entries.read_each(data, section, partial(_add_patches, entries, section))
    entries.parsed.volatile |= entries.renderer.volatile
    return entries.parsed


def _add_defined(entries: Entries, section: str, entry: Json) -> None:
    if section in _SEMANTIC_SECTIONS:
        from minidbt.parse.semantic_rules.entries import check_entry

        check_entry(entries, section, entry)
    _DEFINED[section](entries, entry)


def _check_top_keys(entries: Entries, data: Json) -> None:
    file = entries.file
    entries.check_keys(data, data, _TOP_KEYS)
    if file.package.name == entries.parser.project.name:
        _fail_misspelt_sections(entries, data)
    if "tests" in data:
        message = "A 'tests' key at the top of a file is ignored."
        hint = "Indent it under a model or a column."
        above = f"\n{file.text}".partition("\ntests:")[0]
        entries.parsed.warnings.append(
            Problem(message, file.shown, above.count("\n") + 1, hint, "IgnoredKey")
        )


def _fail_misspelt_sections(entries: Entries, data: Json) -> None:
    """The nodes that have a config under `model:` or the like fail, as they would be built without it."""
    for key, listed in data.items():
        meant = meant_key(str(key), BUILT_SECTIONS)
        if meant is None or meant in data:
            continue
        message = f"Unknown property '{key}'. The configs under it would be left out."
        problem = entries.error(data, f"{key}:", message, f"Did you mean '{meant}'?").problem
        for entry in as_list(listed):
            if isinstance(entry, dict) and entry.get("config"):
                name = str(entry.get("name"))
                mistake = EntryMistake(
                    entries.file.package.name, _PATCHED[meant], name, Mistake(problem, "build")
                )
                entries.parsed.mistakes.append(mistake)


def _drop_unnamed_tests(entries: Entries, data: Json) -> None:
    """As in dbt, only a warning: generic tests are often indented too little, and land at the top."""
    listed = as_list(data.get("data_tests"))
    named = [entry for entry in listed if isinstance(entry, dict) and "name" in entry]
    if len(named) < len(listed):
        message = "Those of 'data_tests' that have no 'name' are ignored."
        hint = "At the top of a file it describes singular tests. Indent others under a model or a column."
        line = f"\n{entries.file.text}".partition("\ndata_tests:")[0].count("\n") + 1
        entries.parsed.warnings.append(Problem(message, entries.file.shown, line, hint, "IgnoredKey"))
        data["data_tests"] = named


def _add_patches(entries: Entries, section: str, entry: Json) -> None:
    """Add the entry's patch (for a model with versions, one for each), its tests and its metrics."""
    entries.check_keys(entry, entry, _ENTRY_KEYS)
    name = entries.text(entry, "name")
    if section != "macros":
        refuse_configs_given_twice(entries, entry, _BESIDE_CONFIG)
    if entry.get("versions"):
        described = list(_versions(entries, entry, name))
    else:
        described = [_read(entries, section, entry)]
    if section == "models" and "time_spine" in entry:
        check_time_spine(entries, entry, _latest_entry(entry, described))
    for patch, own_entry, columns in described:
        if section == "snapshots" and "relation" in entry:
            _add_snapshot(entries, name, entry["relation"], patch)
        else:
            entries.parsed.patches.append(patch)
        if section in BUILT_SECTIONS:
            quote_columns = bool(entries.switch(entry, "quote_columns"))
            subject = Subject.of_ref(section, Ref(name, None, patch.version), quote_columns)
            add_tests(entries, subject, own_entry, columns)
    if section == "models" and entry.get("semantic_model") is not None:
        from minidbt.parse.semantic_inline import add_inline

        add_inline(entries, entry, described[0].columns, described[0].patch.description)


def _latest_entry(entry: Json, described: list[_Described]) -> Json:
    """That of the version which `latest_version` names. Without that key dbt reads the model's own."""
    if entry.get("latest_version"):
        for patch, own_entry, _ in described:
            if str(patch.version) == str(patch.latest_version):
                return own_entry
    return entry


def _add_snapshot(entries: Entries, name: str, relation: Any, patch: Patch) -> None:
    """A snapshot that has no SQL file. `relation` is what it reads, such as `ref('orders')`."""
    parser = entries.parser
    file = entries.file
    code = f"select * from {{{{ {relation} }}}}"
    node = outline(parser, file, "snapshot", name, file.fqn(name), code, patch.line)
    node = replace(node, path=f"{name}.sql")
    entries.parsed.nodes.append(complete(parser, file.package, node, patch, entries.parsed))


def _read(entries: Entries, section: str, entry: Json) -> _Described:
    file = entries.file
    name = entries.text(entry, "name")
    deprecation_date = entries.value(entry, "deprecation_date") if section == "models" else None
    time_spine = entries.optional_mapping(entry, "time_spine") if section == "models" else None
    constraints = tuple(entries.constraints(entry))
    with entries.deferring_description_errors() as description_errors:
        arguments = tuple(_arguments(entries, entry)) if section in ("macros", "functions") else ()
        description = entries.text(entry, "description")
        columns = entries.columns(entry)
    config = entries.config(entry, _BESIDE_CONFIG)
    if section == "macros" and "meta" in entry:
        config["meta"] = entries.mapping_of(entry, "meta") | entries.mapping_of(config, "meta")
    misplaced = {} if section == "macros" else entries.misplaced_configs(entry, _ENTRY_KEYS)
    patch = Patch(
        kind=_PATCHED[section],
        key=name,
        name=name,
        package=file.package.name,
        file=file.shown,
        line=entries.line(entry),
        patch_path=f"{file.package.name}://{file.original_file_path}",
        description=description,
        doc_blocks=entries.doc_blocks(entry),
        config=config,
        misspellings=entries.misspellings(entry, config),
        misplaced=misplaced,
        columns={column.name: column for column in columns},
        constraints=constraints,
        deprecation_date=str(deprecation_date).replace("/", "-") if deprecation_date else None,
        time_spine=time_spine,
        arguments=arguments,
        unrendered_config=_written_config(entry),
        description_error=next(iter(description_errors), None),
    )
    if section == "functions":
        patch = replace(
            patch, signature=read_signature(entries, entry), overloads=read_overloads(entries, entry)
        )
    return _Described(patch, entry, columns)


def _arguments(entries: Entries, entry: Json) -> Iterator[Json]:
    for item in entries.named(entry, "arguments"):
        yield {
            "name": str(item["name"]),
            "type": item.get("type"),
            "description": entries.text(item, "description"),
        }


def _written_config(entry: Json) -> Json:
    """Empty if the whole of it is one template."""
    written = entry.get("config")
    return plain(written) if isinstance(written, dict) else {}


def _versions(entries: Entries, entry: Json, name: str) -> Iterator[_Described]:
    """Each version of a model. It inherits from the model's entry whatever it does not say itself."""
    versions = list(entries.named(entry, "versions", by="v"))
    check_versions(entries, name, versions)
    latest = _latest_version(entries, entry, name, [version["v"] for version in versions])
    for version in versions:
        own = {key: value for key, value in version.items() if _replaces_the_models(key, value)}
        inherited = entry
        if own.keys() & TEST_KEYS:  # its tests replace the model's, under whichever key those are
            inherited = {key: value for key, value in entry.items() if key not in TEST_KEYS}
        merged = inherited | own | {"columns": _version_columns(entries, entry, version)}
        entries.derived(merged, version)
        patch, _, columns = _read(entries, "models", merged)
        key = entries.text(version, "defined_in") or f"{name}_v{version['v']}"
        config = _version_config(patch.config, entries.config(version))
        patch = replace(
            patch,
            key=key,
            config=config,
            misspellings=entries.misspellings(entry, config),
            unrendered_config=_version_config(patch.unrendered_config, _written_config(version)),
            version=version["v"],
            latest_version=latest,
        )
        yield _Described(patch, merged, columns)


def _replaces_the_models(key: str, value: Any) -> bool:
    """Whether a version's key does. As in dbt, only `data_tests: []` switches the model's tests off."""
    if key in ("config", "columns"):
        return False
    if key == "data_tests":
        return value is not None
    return bool(value) or key not in ("tests", "description", "constraints", "docs", "access")


def _version_config(of_model: Json, own: Json) -> Json:
    """As in dbt, mappings are merged at any depth, and a version's lists come before the model's."""
    config = of_model | own
    for key in of_model.keys() & own.keys():
        if isinstance(own[key], dict) and isinstance(of_model[key], dict):
            config[key] = _version_config(of_model[key], own[key])
        elif isinstance(own[key], list):
            config[key] = own[key] + as_list(of_model[key])
    return config


def _latest_version(entries: Entries, entry: Json, name: str, numbers: list[Any]) -> Any:
    all_numeric = all(str(number).replace(".", "", 1).isdecimal() for number in numbers)
    highest = max(numbers, key=float) if all_numeric else max(numbers, key=str)
    latest = entries.value(entry, "latest_version", highest)
    if str(latest) not in map(str, numbers):
        message = f"The latest_version of '{name}' is not one of its versions."
        raise entries.error(entry, "latest_version", message)
    return latest


def _version_columns(entries: Entries, entry: Json, version: Json) -> list[Json]:
    """The model's columns that the version's `include` and `exclude` let in, and then its own."""
    listed = [column for column in entries.list_of(version, "columns") if isinstance(column, dict)]
    rule = next((column for column in listed if "include" in column), {"include": "all"})
    own = [column for column in listed if "include" not in column]
    left_out = [*(rule.get("exclude") or ()), *(column.get("name") for column in own)]
    includes_all = rule["include"] in ("all", "*")
    inherited = [
        column
        for column in entries.named(entry, "columns")
        if column["name"] not in left_out and (includes_all or column["name"] in rule["include"])
    ]
    return inherited + own
