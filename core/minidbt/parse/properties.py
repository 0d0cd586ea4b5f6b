"""A properties file: the nodes that it defines, and what it says about nodes defined elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from minidbt.errors import Problem, ProjectError
from minidbt.parse import declarations, semantic
from minidbt.parse.code_nodes import complete, outline
from minidbt.parse.entries import TEST_KEYS, Entries
from minidbt.parse.files import SourceFile
from minidbt.parse.generic_tests import Subject, add_tests
from minidbt.parse.misspellings import meant_key
from minidbt.parse.parsed import Parsed, Patch
from minidbt.parse.parser import Parser
from minidbt.parse.sources import add_source
from minidbt.resources.config import BUILT_SECTIONS, as_list
from minidbt.resources.nodes import ColumnInfo, Json, Ref
from minidbt.templating.functions import plain

_PATCHED = {
    "models": "model", "seeds": "seed", "snapshots": "snapshot", "analyses": "analysis",
    "data_tests": "test", "macros": "macro",
}  # fmt: skip
_DEFINED = {
    "sources": add_source,
    "exposures": declarations.add_exposure,
    "groups": declarations.add_group,
    "unit_tests": declarations.add_unit_test,
    "semantic_models": semantic.add_semantic_model,
    "metrics": semantic.add_metric,
    "saved_queries": semantic.add_saved_query,
}
_BESIDE_CONFIG = ("meta", "docs", "access", "group", "contract")
_ENTRY_KEYS = frozenset({
    "name", "description", "config", "columns", "constraints", "versions", "latest_version", "relation",
    "arguments", "metrics", "semantic_model", "quote_columns", *TEST_KEYS, *_BESIDE_CONFIG,
    "deprecation_date", "time_spine",
})  # fmt: skip


class _Described(NamedTuple):
    patch: Patch
    entry: Json  # for a version of a model, as that version sees it
    columns: list[ColumnInfo]


def parse_properties(parser: Parser, file: SourceFile) -> Parsed:
    entries = Entries(parser, file)
    data = entries.yaml.data or {}
    if not isinstance(data, dict):
        raise ProjectError("A properties file must be a mapping, with keys such as 'models'.", file.shown, 1)
    if data.get("functions"):
        raise entries.refusal(data, "functions", "User-defined functions ('functions') are not supported.")
    entries.check_keys(data, data, frozenset({"version", "anchors", *_PATCHED, *_DEFINED}))
    if file.package.name == parser.project.name:
        _refuse_misspelt_sections(entries, data)
    if "tests" in data:
        message, hint = (
            "A 'tests' key at the top of a file is ignored.",
            "Indent it under a model or a column.",
        )
        line = f"\n{file.text}".partition("\ntests:")[0].count("\n") + 1
        entries.parsed.warnings.append(Problem(message, file.shown, line, hint, "IgnoredKey"))
    for section in data:
        for entry in entries.named(data, section) if section in _PATCHED or section in _DEFINED else ():
            with entries.blamed(entry):
                if section in _DEFINED:
                    _DEFINED[section](entries, entry)
                else:
                    _add_patches(entries, section, entry)
    entries.parsed.volatile |= entries.renderer.volatile
    return entries.parsed


def _refuse_misspelt_sections(entries: Entries, data: Json) -> None:
    for key, listed in data.items():
        meant = meant_key(str(key), BUILT_SECTIONS)
        if meant is None or meant in data:
            continue
        if any(isinstance(entry, dict) and entry.get("config") for entry in as_list(listed)):
            message = f"Unknown property '{key}'. The configs under it would be left out."
            raise entries.refusal(data, f"{key}:", message, f"Did you mean '{meant}'?")


def _add_patches(entries: Entries, section: str, entry: Json) -> None:
    entries.check_keys(entry, entry, _ENTRY_KEYS)
    name = entries.text(entry, "name")
    described = _versions(entries, entry, name) if entry.get("versions") else [_read(entries, section, entry)]
    for patch, source, columns in described:
        if "relation" in entry and section == "snapshots":
            code = f"select * from {{{{ {entry['relation']} }}}}"
            node = outline(
                entries.parser, entries.file, "snapshot", name, entries.file.fqn(name), code, patch.line
            )
            node = replace(node, path=f"{node.path}/{name}.sql", checksum=entries.file.checksum)
            entries.parsed.nodes.append(
                complete(entries.parser, entries.file.package, node, patch, entries.parsed)
            )
        else:
            entries.parsed.patches.append(patch)
        if section in BUILT_SECTIONS:
            subject = Subject.of_ref(section, Ref(name, None, patch.version))
            subject = subject._replace(quote_columns=bool(entries.value(entry, "quote_columns")))
            add_tests(entries, subject, source, columns)
    semantic.add_inline(entries, entry, name)


def _read(entries: Entries, section: str, entry: Json) -> _Described:
    file, name = entries.file, entries.text(entry, "name")
    deprecation_date = entries.value(entry, "deprecation_date")
    time_spine = entries.optional_mapping(entry, "time_spine") if section == "models" else None
    constraints = tuple(entries.constraints(entry))
    arguments = tuple(
        {
            "name": str(item["name"]),
            "type": item.get("type"),
            "description": entries.text(item, "description"),
        }
        for item in entries.named(entry, "arguments")
    )
    with entries.holding_faults() as faults:
        description = entries.text(entry, "description")
        columns = entries.columns(entry)
    config = entries.config(entry, _BESIDE_CONFIG)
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
        config=config,
        misspellings=entries.misspellings(entry, config),
        misplaced=misplaced,
        columns={column.name: column for column in columns},
        constraints=constraints,
        deprecation_date=str(deprecation_date) if deprecation_date else None,
        time_spine=time_spine,
        arguments=arguments,
        unrendered_config=plain(entry.get("config") or {}),
        fault=next(iter(faults), None),
    )
    return _Described(patch, entry, columns)


def _versions(entries: Entries, entry: Json, name: str) -> Iterator[_Described]:
    versions = list(entries.named(entry, "versions", by="v"))
    numbers = [version["v"] for version in versions]
    numeric = all(str(number).replace(".", "", 1).isdecimal() for number in numbers)
    latest = entries.value(entry, "latest_version", max(numbers, key=float if numeric else str))
    if str(latest) not in map(str, numbers):
        raise entries.refusal(
            entry, "latest_version", f"The latest_version of '{name}' is not one of its versions."
        )
    for version in versions:
        own = {key: value for key, value in version.items() if key not in ("config", "columns")}
        merged = {
            key: value for key, value in entry.items() if not (key in TEST_KEYS and own.keys() & TEST_KEYS)
        }
        merged |= own | {"columns": _version_columns(entries, entry, version)}
        entries.derived(merged, version)
        patch, _, columns = _read(entries, "models", merged)
        key = entries.text(version, "defined_in") or f"{name}_v{version['v']}"
        config = patch.config | entries.config(version)
        misspellings = entries.misspellings(entry, config)
        patch = replace(patch, key=key, config=config, misspellings=misspellings)
        unrendered = patch.unrendered_config | plain(version.get("config") or {})
        patch = replace(patch, unrendered_config=unrendered, version=version["v"], latest_version=latest)
        yield _Described(patch, merged, columns)


def _version_columns(entries: Entries, entry: Json, version: Json) -> list[Json]:
    listed = [column for column in entries.list_of(version, "columns") if isinstance(column, dict)]
    rule = next((column for column in listed if "include" in column), {"include": "all"})
    own = [column for column in listed if "include" not in column]
    left_out = [*(rule.get("exclude") or ()), *(column.get("name") for column in own)]
    inherited = [
        column
        for column in entries.named(entry, "columns")
        if column["name"] not in left_out
        and (rule["include"] in ("all", "*") or column["name"] in rule["include"])
    ]
    return inherited + own
