"""Exposures, groups and unit tests."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from minidbt.errors import ProjectError, did_you_mean
from minidbt.parse.configs import Layer
from minidbt.parse.entries import Entries, refuse_description
from minidbt.parse.parser import note_reads, with_edges
from minidbt.resources.dbt_shape import node_dict
from minidbt.resources.nodes import AnyNode, Exposure, Fixture, Group, Json, Metric, Mistake, Ref, UnitTest
from minidbt.templating.functions import plain

COMMON_KEYS = ("name", "description", "config", "meta", "tags")
_EXPOSURE_CHOICES = {
    "type": ("dashboard", "notebook", "analysis", "ml", "application"),
    "maturity": ("low", "medium", "high"),
}
_UNIT_TEST_KEYS = frozenset({*COMMON_KEYS, "model", "given", "expect", "overrides", "versions"})


def add_declared(entries: Entries, entry: Json, node: AnyNode, references: Iterable[Any] = ()) -> None:
    """Add a node whose edges are written as calls, such as `ref('orders')`."""
    context = entries.parser.context(node)
    context.capture.refs += node.refs
    context.capture.metrics += node.metrics
    for reference in references:
        template = str(reference)
        if "{{" not in template:
            template = f"{{{{ {template} }}}}"
        context.render(template)
    note_reads(context.capture, entries.parsed)
    # What stands beside `config` is a weaker layer of it, though a metric's `meta` is no config at all.
    beside: Json = {key: entries.value(entry, key) for key in ("meta", "tags") if key in entry}
    if isinstance(node, Metric) and "meta" in beside:
        node = replace(node, definition=node.definition | {"meta": entries.mapping_of(entry, "meta")})
        del beside["meta"]
    layers = [replace(entries.layer(entry, beside), written={}), entries.layer(entry, entries.config(entry))]
    if isinstance(node, Exposure):
        layers.insert(0, Layer(_shared_exposure_meta(entries), written={}))
    node = entries.parser.configured(with_edges(node, context.capture), entries.file.package, layers)
    node_dict(node)  # refuses a misshapen entry now, and not when the manifest is written
    entries.parsed.nodes.append(node)


def _shared_exposure_meta(entries: Entries) -> Json:
    """Right under `exposures:` in dbt_project.yml, dbt takes `meta` for a config even with no `+`."""
    section = entries.file.package.settings.get("exposures")
    meta = section.get("meta") if isinstance(section, dict) else None
    return {"meta": plain(meta)} if isinstance(meta, dict) else {}


def optional_text(written: Json, key: str) -> str | None:
    return None if written.get(key) is None else str(written[key])


def add_exposure(entries: Entries, entry: Json) -> None:
    if not entry.get("type"):
        raise ProjectError(
            f"The exposure '{entry['name']}' needs a type.", hint="For example, type: dashboard"
        )
    written = entries.values(entry, but=(*COMMON_KEYS, "depends_on"))
    for key, choices in _EXPOSURE_CHOICES.items():
        if written.get(key) not in (None, *choices):
            message = f"An exposure's {key} must be one of {', '.join(choices)}, not {written[key]!r}."
            raise entries.error(entry, f"{key}:", message)
    with entries.deferring_description_errors() as description_errors:
        node = entries.node(
            Exposure,
            entry,
            entries.text(entry, "name"),
            type=optional_text(written, "type") or "dashboard",
            title=optional_text(written, "label"),
            maturity=optional_text(written, "maturity"),
            url=optional_text(written, "url"),
            group=optional_text(written, "group"),
            owner=_owner(entries, entry),
        )
    add_declared(entries, entry, node, entries.list_of(entry, "depends_on"))
    refuse_description(entries.parsed.nodes[-1], description_errors)


def add_group(entries: Entries, entry: Json) -> None:
    node = entries.node(Group, entry, entries.text(entry, "name"), owner=_owner(entries, entry))
    add_declared(entries, entry, node)


def _owner(entries: Entries, entry: Json) -> Json:
    owner = entries.mapping_of(entry, "owner")
    if owner.get("name") is None and owner.get("email") is None:
        raise entries.error(entry, "name", f"'{entry['name']}' needs an owner, with a name or an email.")
    return owner


def add_unit_test(entries: Entries, entry: Json) -> None:
    entries.check_keys(entry, entry, _UNIT_TEST_KEYS)
    name = entries.text(entry, "name")
    model = entries.text(entry, "model")
    if not model or not isinstance(entry.get("expect"), dict):
        raise ProjectError(f"The unit test '{name}' needs a 'model' and an 'expect'.")
    mistakes: list[Mistake] = []
    given = tuple(
        replace(_fixture(entries, item, mistakes), input=str(item["input"]))
        for item in entries.named(entry, "given", by="input")
    )
    overrides = None
    if written := entries.mapping_of(entry, "overrides"):
        overrides = {key: entries.mapping_of(written, key) for key in ("macros", "vars", "env_vars")}
    expect = _fixture(entries, entry["expect"], mistakes)
    if entry["expect"].get("rows") is None and not entry["expect"].get("fixture"):
        message = f"The unit test '{name}' does not say which rows it expects."
        raise entries.error(entry, "expect", message, "For no rows, write `rows: []`.")
    versions = entries.mapping_of(entry, "versions")
    if versions.get("include") and versions.get("exclude"):
        raise entries.error(entry, "versions", "A unit test may include versions or exclude some, not both.")
    node = entries.node(
        UnitTest,
        entry,
        model,
        name,
        model=model,
        given=given,
        expect=expect,
        overrides=overrides,
        versions=versions or None,
        refs=(_tested(model),),
        mistakes=tuple(mistakes),
    )
    add_declared(entries, entry, node)


def _tested(model: str) -> Ref:
    """dbt takes a version after the model's name, as in `model: orders 2`."""
    name, _, version = model.strip().partition(" ")
    return Ref(name, None, version.strip() or None)


def _fixture(entries: Entries, item: Json, mistakes: list[Mistake]) -> Fixture:
    """`rows` becomes a list of dictionaries, or SQL, or None if there are none.

    A file that cannot be read is added to `mistakes`.
    """
    form = item.get("format", "dict")
    name = item.get("fixture")
    rows = entries.value(item, "rows")
    if form == "csv" and not (name or isinstance(rows, str)):
        hint = "Write them as text after `rows: |`, name a 'fixture', or use the format 'dict'."
        raise entries.error(item, "format", "The format 'csv' needs rows of CSV.", hint)
    if name and not (form == "dict" and isinstance(rows, list)):  # as in dbt, such rows win over a file
        if isinstance(name, list | dict):
            hint = "Write rows under 'rows'."
            raise entries.error(item, "fixture", f"'fixture' must be a file's name, not {name!r}.", hint)
        fixtures = entries.parser.fixtures
        file = fixtures.get((entries.file.package.name, name))
        if file is None and entries.parser.errors.may_be_in_gap("fixture", str(name)):
            entries.parsed.incomplete = True
            return Fixture([])
        if file is None:
            hint = did_you_mean(str(name), (known for _, known in fixtures)) or "Put it in tests/fixtures/."
            raise entries.error(item, "fixture", f"There is no fixture '{name}'.", hint)
        rows = file.text
        if file.mistake:
            rows = ""
            mistakes.append(file.mistake)
    if form == "csv" and isinstance(rows, str):
        read = csv.DictReader(io.StringIO(rows.strip("\r\n"), newline=""))
        rows = [{key: value or None for key, value in row.items()} for row in read]
    if not _rows_fit(rows, form):
        message = f"These rows do not fit the format '{form}'."
        hint = "The formats are dict, csv and sql."
        raise ProjectError(message, entries.file.shown, entries.line(item), hint)
    return Fixture(plain(rows), form, name or None)


def _rows_fit(rows: Any, form: Any) -> bool:
    if form == "sql":
        return isinstance(rows, str)
    if form not in ("dict", "csv"):
        return False
    return rows is None or (isinstance(rows, list) and all(isinstance(row, dict) for row in rows))
