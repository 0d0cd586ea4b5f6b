"""Exposures, groups and unit tests."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from minidbt.errors import ProjectError, did_you_mean
from minidbt.parse.entries import Entries
from minidbt.parse.parser import absorb, with_edges
from minidbt.resources.dbt_shape import node_dict
from minidbt.resources.nodes import Json, Mistake, Node, Ref
from minidbt.templating.functions import plain

COMMON_KEYS = ("name", "description", "config", "meta", "tags")
_UNIT_TEST_KEYS = frozenset({*COMMON_KEYS, "model", "given", "expect", "overrides", "versions"})


def add_declared(entries: Entries, entry: Json, node: Node, references: Iterable[Any] = ()) -> None:
    """Add a node whose edges are written as calls, such as `ref('orders')`."""
    context = entries.parser.context(node)
    context.capture.refs += node.refs
    context.capture.metrics += node.metrics
    for reference in references:
        context.render(str(reference) if "{{" in str(reference) else f"{{{{ {reference} }}}}")
    absorb(context.capture, entries.parsed)
    config = entries.config(entry, ("meta", "tags"))
    node = entries.parser.configured(with_edges(node, context.capture), entries.file.package, [config])
    node_dict(node)  # refuses a misshapen entry now, and not when the manifest is written
    entries.parsed.nodes.append(node)


def add_exposure(entries: Entries, entry: Json) -> None:
    if not entry.get("type"):
        raise ProjectError(
            f"The exposure '{entry['name']}' needs a type.", hint="For example, type: dashboard"
        )
    details = entries.values(entry, but=(*COMMON_KEYS, "depends_on")) | {
        "owner": entries.mapping_of(entry, "owner")
    }
    node = entries.node("exposure", entry, entries.text(entry, "name"), details=details)
    add_declared(entries, entry, node, entries.list_of(entry, "depends_on"))


def add_group(entries: Entries, entry: Json) -> None:
    details = {"owner": entries.mapping_of(entry, "owner")}
    add_declared(entries, entry, entries.node("group", entry, entries.text(entry, "name"), details=details))


def add_unit_test(entries: Entries, entry: Json) -> None:
    entries.check_keys(entry, entry, _UNIT_TEST_KEYS)
    name, model = entries.text(entry, "name"), entries.text(entry, "model")
    if not model or not isinstance(entry.get("expect"), dict):
        raise ProjectError(f"The unit test '{name}' needs a 'model' and an 'expect'.")
    mistakes: list[Mistake] = []
    given = [
        {"input": str(item["input"])} | _fixture(entries, item, mistakes)
        for item in entries.named(entry, "given", by="input")
    ]
    overrides = entries.mapping_of(entry, "overrides")
    details = {
        "model": model,
        "given": given,
        "expect": _fixture(entries, entry["expect"], mistakes),
        "overrides": {key: entries.mapping_of(overrides, key) for key in ("macros", "vars", "env_vars")}
        if overrides
        else None,
        "versions": entries.mapping_of(entry, "versions") or None,
    }
    node = entries.node("unit_test", entry, model, name, details=details, refs=(Ref(model),))
    add_declared(entries, entry, replace(node, mistakes=tuple(mistakes)))


def _fixture(entries: Entries, item: Json, mistakes: list[Mistake]) -> Json:
    """`rows` becomes a list of dictionaries, or SQL, or None if there are none.

    A file that cannot be read is added to `mistakes`.
    """
    form, name, rows = item.get("format", "dict"), item.get("fixture"), entries.value(item, "rows")
    if name:
        fixtures = entries.parser.fixtures
        file = fixtures.get((entries.file.package.name, name))
        if file is None:
            hint = did_you_mean(str(name), (known for _, known in fixtures)) or "Put it in tests/fixtures/."
            raise entries.refusal(item, "fixture", f"There is no fixture '{name}'.", hint)
        rows = file.text
        if file.mistake:
            rows = ""
            mistakes.append(file.mistake)
    if form == "csv" and isinstance(rows, str):
        read = csv.DictReader(io.StringIO(rows.strip("\r\n"), newline=""))
        rows = [{key: value or None for key, value in row.items()} for row in read]
    listed = isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
    if not (isinstance(rows, str) if form == "sql" else form in ("dict", "csv") and (rows is None or listed)):
        raise entries.refusal(
            item, "", f"These rows do not fit the format '{form}'.", "The formats are dict, csv and sql."
        )
    return {"rows": plain(rows), "format": form, "fixture": name}
