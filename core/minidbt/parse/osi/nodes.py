"""From an OSI document to nodes, and from each dataset's table to the model that builds it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from minidbt.errors import ProjectError, did_you_mean
from minidbt.parse.files import SourceFile
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.osi.document import Dataset, Field, OsiModel, read_document
from minidbt.parse.parsed import Parsed
from minidbt.resources.nodes import AnyNode, Json, Metric, Model, NodeT, Ref, SemanticModel
from minidbt.resources.project import Target


def parse_document(file: SourceFile, errors: LoadErrors) -> Parsed:
    """Its semantic models have no `refs` until `with_models` is called."""
    try:
        document = read_document(file.text, file.shown)
    except ProjectError as error:
        errors.report(error)
        errors.note_gap("properties", file.text)
        return Parsed(incomplete=True)
    parsed = Parsed()
    for subject in document.semantic_model:
        parsed.nodes += (_semantic_model(file, subject, dataset) for dataset in subject.datasets)
        for metric in subject.metrics or ():
            line = _line_of(file, metric.name)
            for node in _metrics(file, subject, metric.name, metric.expression.sql, metric.description):
                parsed.nodes.append(replace(node, line=line))
    return parsed


def with_models(nodes: Sequence[AnyNode], target: Target, errors: LoadErrors) -> Iterator[AnyNode]:
    """The nodes, where each dataset refers to the model whose database, schema and alias are its `source`."""
    models = {
        ".".join(filter(None, (node.database, node.schema, node.alias))).lower(): node
        for node in nodes
        if isinstance(node, Model) and node.enabled
    }
    # With no usable profile, the database and the schema are stand-ins.
    by_alias = {model.alias.lower(): model for model in models.values()} if target.fault else {}
    for node in nodes:
        if not (isinstance(node, SemanticModel) and node.is_from_osi):
            yield node
            continue
        source = node.definition["source"]
        if model := models.get(source.lower()) or by_alias.get(source.lower().rpartition(".")[2]):
            definition = node.definition | {"model": f"ref('{model.name}')"}
            package = None if model.package == node.package else model.package
            yield replace(node, definition=definition, refs=(Ref(model.name, package, model.version),))
            continue
        if not errors.may_be_in_gap("node") and not errors.may_be_in_gap("properties"):
            message = f"The dataset '{node.name}' reads {source}, which no model builds."
            hint = did_you_mean(source.lower(), models) or "Write its source as DATABASE.SCHEMA.TABLE."
            errors.report(ProjectError(message, node.file, node.line, hint))
        yield node


def _node(node_class: type[NodeT], file: SourceFile, name: str, **fields: Any) -> NodeT:
    package = file.package.name
    return node_class(
        unique_id=f"{node_class.kind}.{package}.{name}",
        name=name,
        package=package,
        fqn=(package, name),
        original_file_path=file.original_file_path,
        path=file.original_file_path,
        file=file.shown,
        **fields,
    )


def _line_of(file: SourceFile, name: str) -> int:
    found = re.search(rf'"name"\s*:\s*{re.escape(json.dumps(name))}', file.text)
    return file.text.count("\n", 0, found.start()) + 1 if found else 1


def _semantic_model(file: SourceFile, subject: OsiModel, dataset: Dataset) -> SemanticModel:
    definition: Json = {"source": dataset.source, "entities": [], "dimensions": []}
    for field in dataset.fields or ():
        sql = field.expression.sql
        element: Json = {"name": field.name, "description": field.description, "label": field.label}
        element["expr"] = None if sql == field.name else sql
        if kind := _entity_type(subject, dataset, field.name):
            definition["entities"].append(element | {"type": kind})
        else:
            definition["dimensions"].append(element | _dimension(field))
    description = dataset.description or ""
    line = _line_of(file, dataset.name)
    return _node(SemanticModel, file, dataset.name, line=line, description=description, definition=definition)


def _entity_type(subject: OsiModel, dataset: Dataset, name: str) -> str | None:
    if name in (dataset.primary_key or ()):
        return "primary"
    if any(name in key for key in dataset.unique_keys or ()):
        return "unique"
    for relationship in subject.relationships or ():
        if relationship.dataset == dataset.name and name in relationship.from_columns:
            return "foreign"
    return None


def _dimension(field: Field) -> Json:
    datatype = field.datatype.lower().replace("tz", "_tz") if field.datatype else None
    if field.dimension and field.dimension.is_time:  # OSI knows no granularities
        return {"type": "time", "datatype": datatype, "type_params": {"time_granularity": "day"}}
    return {"type": "categorical", "datatype": datatype}


def _metrics(
    file: SourceFile, subject: OsiModel, name: str, sql: str, description: str | None = None
) -> Iterator[Metric]:
    """The metric, after those that it needs: each side of a ratio becomes one."""
    # sqlglot is slow to import, and is not needed when the document comes from the cache.
    from minidbt.parse.osi.expressions import Aggregation, Ratio, read_expression

    found = read_expression(sql)
    params: Json = {"is_private": False}
    fields: Json = {"description": description or ""}
    if isinstance(found, Ratio):
        for side, side_sql in found._asdict().items():
            params[side] = f"{name}_{side}"
            yield from _metrics(file, subject, params[side], side_sql)
        fields["metrics"] = (params["numerator"], params["denominator"])
        fields["definition"] = {"type": "ratio", "type_params": params}
        yield _node(Metric, file, name, **fields)
        return
    aggregation = found or Aggregation("sum", sql)  # dbt records any other SQL as a sum
    dataset = aggregation.dataset or _dataset_with(subject, aggregation.argument)
    params["expr"] = aggregation.argument
    params["metric_aggregation_params"] = {
        "semantic_model": dataset,
        "agg": aggregation.function,
        "agg_params": None if aggregation.percentile is None else {"percentile": aggregation.percentile},
    }
    fields["definition"] = {"type": "simple", "type_params": params}
    yield _node(Metric, file, name, semantic_model=dataset, **fields)


def _dataset_with(subject: OsiModel, column: str) -> str:
    """The first that has such a field, or else the first of all."""
    for dataset in subject.datasets:
        for field in dataset.fields or ():
            if column in (field.name, field.expression.sql.rpartition(".")[2]):
                return dataset.name
    return subject.datasets[0].name if subject.datasets else subject.name
