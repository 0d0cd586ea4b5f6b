"""The semantic YAML of dbt 1.12, where a model's own entry declares its semantic model and its metrics."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from minidbt.parse.declarations import add_declared
from minidbt.parse.entries import Entries, meta_in
from minidbt.parse.semantic import add_metric
from minidbt.parse.semantic_rules.entries import check_inline
from minidbt.resources.config import as_list
from minidbt.resources.nodes import ColumnInfo, Json, SemanticModel
from minidbt.resources.semantic_columns import column_dimension, column_entity


def add_inline(entries: Entries, entry: Json, columns: Sequence[ColumnInfo], description: str) -> None:
    """`entry` is a model's, with the key `semantic_model`. Unless that enables it, nothing is added."""
    declared = entries.value(entry, "semantic_model")
    if isinstance(declared, dict):
        settings = declared
        is_enabled = entries.switch(entry["semantic_model"], "enabled") is not False
    else:
        settings = {}
        is_enabled = bool(entries.switch(entry, "semantic_model"))
    if not is_enabled:
        return
    model = entries.text(entry, "name")
    if entry.get("versions"):
        message = f"'{model}' has versions, so its semantic model and its metrics are ignored, as in dbt."
        problem = entries.error(entry, "semantic_model", message).problem
        entries.parsed.warnings.append(replace(problem, name="IgnoredKey"))
        return
    check_inline(entries, entry)

    name = str(settings.get("name") or model)
    time_dimension = entries.text(entry, "agg_time_dimension") or None
    derived = entries.mapping_of(entry, "derived_semantics")
    entities = [_entity(column) for column in columns if column.extra.get("entity")]
    dimensions = [_dimension(column) for column in columns if column.extra.get("dimension")]
    definition: Json = {
        "model": f"ref('{model}')",
        "defaults": {"agg_time_dimension": time_dimension},
        "primary_entity": entries.text(entry, "primary_entity") or None,
        "entities": entities + as_list(derived.get("entities")),
        "dimensions": dimensions + [_with_type_params(item) for item in as_list(derived.get("dimensions"))],
    }
    own_entry = entries.derived({"name": name, "config": _config(entry["semantic_model"])}, entry)
    node = entries.node(SemanticModel, own_entry, name, definition=definition, declared_on=model)
    add_declared(entries, own_entry, replace(node, description=description), [definition["model"]])
    for metric in entries.named(entry, "metrics"):
        add_metric(entries, metric, declared_on=model, semantic_model=name, time_dimension=time_dimension)


def _config(written: object) -> Json:
    """Not rendered yet. `enabled` is in it whenever a mapping is written, and so beats dbt_project.yml."""
    if not isinstance(written, dict):
        return {}
    config: Json = {"enabled": True}
    if isinstance(written.get("config"), dict):
        config["meta"] = written["config"].get("meta") or {}
    if written.get("group") is not None:
        config["group"] = written["group"]
    return config


def _entity(column: ColumnInfo) -> Json:
    entity = column_entity(column)
    if not isinstance(entity, dict):
        return _named_by_column(column, entity)
    # An entity's own meta replaces the column's, whereas a dimension's adds to it.
    meta = entity["config"].get("meta", column.meta)
    return entity | {"expr": _expression(column, entity), "config": {"meta": meta}}


def _dimension(column: ColumnInfo) -> Json:
    dimension = column_dimension(column)
    if not isinstance(dimension, dict):
        return _named_by_column(column, dimension)
    own = {
        "expr": _expression(column, dimension),
        "granularity": column.extra.get("granularity"),
        "config": {"meta": column.meta | meta_in(dimension["config"])},
    }
    return _with_type_params(dimension | own)


def _named_by_column(column: ColumnInfo, kind: str) -> Json:
    config = {"meta": column.meta}
    return {"name": column.name, "type": kind, "description": column.description, "config": config}


def _expression(column: ColumnInfo, element: Json) -> str | None:
    return None if element["name"] == column.name else column.name


def _with_type_params(dimension: Json) -> Json:
    if not dimension.get("granularity"):
        return dimension
    params = {
        "time_granularity": dimension["granularity"],
        "validity_params": dimension.get("validity_params"),
    }
    return dimension | {"type_params": params}
