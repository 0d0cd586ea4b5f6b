"""Nodes as manifest.json has them. Templates see the same dictionaries as `model` and `graph`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict

from minidbt.errors import ProjectError
from minidbt.resources import dbt_checksums, semantic_shape
from minidbt.resources.config import as_list, with_defaults
from minidbt.resources.nodes import (
    ColumnInfo,
    DataTest,
    Exposure,
    Fixture,
    Function,
    Group,
    Json,
    Metric,
    Model,
    Node,
    Operation,
    SavedQuery,
    Seed,
    SemanticModel,
    SemanticNode,
    Signature,
    Source,
    UnitTest,
)
from minidbt.resources.semantic_columns import column_dimension, column_entity
from minidbt.resources.semantic_shape import filled

# The key of manifest.json that holds each kind.
SECTIONS = {
    "model": "nodes", "seed": "nodes", "snapshot": "nodes", "test": "nodes", "analysis": "nodes",
    "operation": "nodes", "source": "sources", "exposure": "exposures", "metric": "metrics",
    "group": "groups", "saved_query": "saved_queries", "semantic_model": "semantic_models",
    "unit_test": "unit_tests", "function": "functions",
}  # fmt: skip

_CONSTRAINT: Json = {
    "type": None, "name": None, "expression": None, "warn_unenforced": True, "warn_unsupported": True,
    "to": None, "to_columns": [],
}  # fmt: skip
_PERIOD: Json = {"count": None, "period": None}
_EXTERNAL: Json = dict.fromkeys(["location", "file_format", "row_format", "tbl_properties", "partitions"])
_NO_RETURN_TYPE: Json = {"data_type": "INVALID_TYPE", "description": None}  # the schema wants one
_QUOTING: Json = dict.fromkeys(["database", "schema", "identifier", "column"])


def node_dict(node: Node) -> Json:
    """The node's entry in manifest.json. The dictionary is new, but values within may be the node's own."""
    shape: Json = {
        "name": node.name,
        "resource_type": node.kind,
        "package_name": node.package,
        "path": node.path,
        "original_file_path": node.original_file_path,
        "unique_id": node.unique_id,
        "config": with_defaults(node),
    }
    if not isinstance(node, Group):
        shape["fqn"] = list(node.fqn)
        shape["created_at"] = 0.0
    try:
        shape.update(_OWN_FIELDS[node.kind](node, shape["config"]))
    except ProjectError as error:
        message = f"In the {node.kind.replace('_', ' ')} '{node.label}': {error.message}"
        raise ProjectError(message, node.file, node.line) from None
    return shape


def freshness_dict(written: Json | None) -> Json | None:
    """A source's `freshness`, with every key that dbt's schema wants."""
    if written is None:
        return None
    shape: Json = {}
    for key in ("warn_after", "error_after"):
        threshold = written.get(key, {})
        shape[key] = None if threshold is None else filled(_PERIOD, threshold)
    return shape | {"filter": written.get("filter")}


def _parsed(node: Node, config: Json) -> Json:
    checksum = node.checksum
    method = "sha256" if checksum else "none"
    return {
        "database": node.database,
        "schema": node.schema,
        "alias": node.alias,
        "checksum": {"name": method, "checksum": checksum},
        "tags": list(node.tags),
        "description": node.description,
        "columns": _columns(node) if node.columns else {},
        "meta": config["meta"],
        "group": node.group,
        "docs": config.get("docs") or {"show": True, "node_color": None},
        "patch_path": node.patch_path,
        "build_path": None,
        "unrendered_config": node.unrendered_config,
        "relation_name": node.relation_name,
        "raw_code": node.raw_code,
        "doc_blocks": list(node.doc_blocks),
    }


def _compilable(node: Node, config: Json) -> Json:
    shape = _parsed(node, config)
    shape.update(_links(node))
    shape["functions"] = _functions(node) if node.functions else []
    shape["language"] = node.language
    shape["compiled_path"] = None
    shape["contract"] = {"enforced": False, "alias_types": True, "checksum": None}
    return shape


def _functions(node: Node) -> list[list[str]]:
    return [[ref.package, ref.name] if ref.package else [ref.name] for ref in node.functions]


def _links(node: Node) -> Json:
    return {
        "refs": _refs(node),
        "sources": list(map(list, node.sources)),
        "metrics": [[metric] for metric in node.metrics] if node.metrics else [],
        "depends_on": _depends_on(node),
    }


def _refs(node: Node) -> list[Json]:
    return [{"name": ref.name, "package": ref.package, "version": ref.version} for ref in node.refs]


def _depends_on(node: Node) -> Json:
    return {"macros": list(node.macros), "nodes": list(node.parents)}


def _columns(node: Node) -> Json:
    return {name: _column(column) for name, column in node.columns.items()}


def _column(column: ColumnInfo) -> Json:
    tags = list(column.tags)
    return {
        "granularity": None,
        "doc_blocks": [],
        **column.extra,
        "dimension": column_dimension(column) if column.extra else None,
        "entity": column_entity(column) if column.extra else None,
        "name": column.name,
        "description": column.description,
        "meta": column.meta,
        "data_type": column.data_type,
        "constraints": [filled(_CONSTRAINT, constraint) for constraint in column.constraints],
        "quote": column.quote,
        "config": {"meta": column.meta, "tags": tags},
        "tags": tags,
    }


def _model(node: Model, config: Json) -> Json:
    shape = _compilable(node, config)
    if node.is_microbatch and config["begin"]:
        config["begin"] = _moment(str(config["begin"]), needs_zone=False)
    shape["access"] = config["access"]
    shape["constraints"] = [
        filled(_CONSTRAINT | {"columns": []}, constraint) for constraint in node.table_constraints
    ]
    shape["version"] = node.version
    shape["latest_version"] = node.latest_version
    shape["deprecation_date"] = _moment(node.deprecation_date) if node.deprecation_date else None
    shape["primary_key"] = []
    shape["time_spine"] = semantic_shape.time_spine(node.time_spine) if node.time_spine else None
    if "contract" in node.raw_config:
        shape["contract"].update(filled({"enforced": False, "alias_types": True}, config["contract"]))
    if shape["contract"]["enforced"]:
        shape["contract"]["checksum"] = dbt_checksums.contract(shape, config["materialized"])
    return shape


def _moment(written: str, needs_zone: bool = True) -> str:
    from datetime import datetime

    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return written
    if needs_zone and not moment.tzinfo:
        moment = moment.astimezone()
    return moment.isoformat()


def _seed(node: Seed, config: Json) -> Json:
    own = {"root_path": None, "depends_on": {"macros": list(node.macros)}}
    return _parsed(node, config) | own


def _operation(node: Operation, config: Json) -> Json:
    return _compilable(node, config) | {"index": node.index}


def _function(node: Function, config: Json) -> Json:
    shape = _compilable(node, config) | _signature(node.signature)
    shape["returns"] = shape["returns"] or _NO_RETURN_TYPE
    shape["overloads"] = [
        {
            "defined_in": overload.defined_in,
            **_signature(overload.signature),
            "description": overload.description,
            "raw_body": overload.raw_code,
            "compiled_body": None,
        }
        for overload in node.overloads
    ]
    return shape


def _signature(signature: Signature) -> Json:
    return {
        "arguments": [asdict(argument) for argument in signature.arguments],
        "returns": asdict(signature.returns) if signature.returns else None,
    }


def _test(node: DataTest, config: Json) -> Json:
    shape = _compilable(node, config)
    if test := node.test:
        shape["column_name"] = test.column_name
        shape["file_key_name"] = test.file_key_name
        shape["attached_node"] = node.attached_node
        shape["test_metadata"] = {"name": test.name, "kwargs": test.kwargs, "namespace": test.namespace}
    return shape


def _source(node: Source, config: Json) -> Json:
    loading = {key: config[key] for key in ("loaded_at_field", "loaded_at_query")}
    # dbt records these settings whether or not they were written, and compares them for `state:`.
    unrendered = node.unrendered_config | loading | {key: config[key] for key in ("meta", "tags")}
    freshness = freshness_dict(config["freshness"])
    if "freshness" in unrendered:
        unrendered["freshness"] = freshness
    elif freshness is None:
        freshness = freshness_dict({})  # only a written null is None
    loading["freshness"] = freshness
    config["tags"] = list(node.tags)
    config.update(loading)
    return loading | {
        "database": node.database,
        "schema": node.schema,
        "source_name": node.source_name,
        "source_description": node.source_description,
        "loader": node.loader,
        "identifier": node.alias,
        "quoting": filled(_QUOTING, node.quoting),
        "external": _external(node.external) if node.external else None,
        "description": node.description,
        "columns": _columns(node),
        "meta": config["meta"],
        "source_meta": node.source_meta,
        "tags": list(node.tags),
        "patch_path": node.patch_path,
        "unrendered_config": unrendered,
        "relation_name": node.relation_name,
        "unrendered_database": node.unrendered_database,
        "unrendered_schema": node.unrendered_schema,
        "doc_blocks": list(node.doc_blocks),
    }


def _external(written: Json) -> Json:
    external = _EXTERNAL | written
    if isinstance(external["partitions"], list):
        external["partitions"] = [
            {"description": "", "meta": {}} | item if isinstance(item, dict) else item
            for item in external["partitions"]
        ]
    return external


def _owner(node: Exposure | Group) -> Json:
    return {"email": None, "name": None, **node.owner}


def _exposure(node: Exposure, config: Json) -> Json:
    config["tags"] = sorted(node.tags)
    return _links(node) | {
        "type": node.type,
        "label": node.title,
        "maturity": node.maturity,
        "url": node.url,
        "owner": _owner(node),
        "description": node.description,
        "meta": config["meta"],
        "tags": sorted(node.tags),
        "unrendered_config": node.unrendered_config,
    }


def _group(node: Group, config: Json) -> Json:
    return {"owner": _owner(node), "description": node.description or None}


def _fixture(fixture: Fixture) -> Json:
    rows = fixture.rows
    if isinstance(rows, str):
        rows = rows.rstrip()
    elif rows:
        rows = _full_row_first(rows)
    return {"rows": rows, "format": fixture.format, "fixture": fixture.fixture}


def _full_row_first(rows: list[Json]) -> list[Json]:
    """dbt swaps the first row with the first that has no null, and `state:` compares rows in order."""
    ordered = list(rows)
    for position, row in enumerate(rows):
        if None not in row.values():
            ordered[0], ordered[position] = row, ordered[0]
            break
    return ordered


def _unit_test(node: UnitTest, config: Json) -> Json:
    overrides = node.overrides
    versions = node.versions
    shape: Json = {
        "model": node.model,
        "given": [{"input": given.input} | _fixture(given) for given in node.given],
        "expect": _fixture(node.expect),
        "description": node.description,
        "overrides": filled({"macros": {}, "vars": {}, "env_vars": {}}, overrides) if overrides else None,
        "depends_on": _depends_on(node),
        "schema": node.schema or None,
        "versions": filled({"include": None, "exclude": None}, versions) if versions else None,
        "version": node.version,
    }
    shape["checksum"] = dbt_checksums.unit_test(shape)
    return shape


def _semantic(node: SemanticNode, config: Json) -> Json:
    return {
        "description": node.description or None,
        "label": node.definition.get("label"),
        "metadata": None,
        "refs": _refs(node),
        "depends_on": _depends_on(node),
        "unrendered_config": node.unrendered_config,
        "group": config["group"],
    }


def _metric(node: Metric, config: Json) -> Json:
    own = {
        "description": node.description,
        "label": node.definition.get("label") or node.name,
        "meta": config["meta"] or node.definition.get("meta") or {},
        "tags": list(node.tags),
        "sources": [],
        "metrics": [],  # those that it reads are in `depends_on` alone
    }
    shape: Json = _semantic(node, config) | semantic_shape.metric(node.definition) | own
    if node.is_flat:
        shape["meta"] = {}
    if node.is_from_osi:
        shape["type_params"]["metrics"] = None
    return shape


def _semantic_model(node: SemanticModel, config: Json) -> Json:
    shape = _semantic(node, config) | semantic_shape.semantic_model(node.definition, config["meta"])
    if node.declared_on:
        shape["description"] = node.description
    if node.is_from_osi:
        for element in (*shape["entities"], *shape["dimensions"]):
            element["config"] = None
    return shape


def _saved_query(node: SavedQuery, config: Json) -> Json:
    tags = sorted(node.tags or as_list(config.get("tags")))
    return _semantic(node, config) | semantic_shape.saved_query(node, config) | {"tags": tags}


# Each function takes the class of its kind.
_OWN_FIELDS: dict[str, Callable[[Any, Json], Json]] = {
    "model": _model,
    "seed": _seed,
    "snapshot": _compilable,
    "test": _test,
    "analysis": _compilable,
    "operation": _operation,
    "function": _function,
    "source": _source,
    "exposure": _exposure,
    "group": _group,
    "unit_test": _unit_test,
    "metric": _metric,
    "semantic_model": _semantic_model,
    "saved_query": _saved_query,
}
