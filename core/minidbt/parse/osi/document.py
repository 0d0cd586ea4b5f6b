"""The parts of an OSI document that become nodes. Other keys, such as `ai_context`, are passed over."""

from __future__ import annotations

import json
from typing import Literal

import msgspec
from msgspec import Struct, field

from minidbt.errors import ProjectError

_VERSIONS = ("0.1.0", "0.1.1")
DataType = Literal[
    "String", "Integer", "Decimal", "Float", "Boolean", "Date", "Time", "DateTime", "DateTimeTz", "Opaque"
]  # fmt: skip


class DialectExpression(Struct):
    dialect: str
    expression: str


class Expression(Struct):
    dialects: list[DialectExpression]

    @property
    def sql(self) -> str:
        """In standard SQL if it is given so, and otherwise in the first dialect."""
        standard = [spelling for spelling in self.dialects if spelling.dialect == "ANSI_SQL"]
        spellings = standard or self.dialects
        return spellings[0].expression if spellings else ""


class Dimension(Struct):
    is_time: bool


class Field(Struct):
    name: str
    expression: Expression
    dimension: Dimension | None = None
    datatype: DataType | None = None
    label: str | None = None
    description: str | None = None


class Dataset(Struct):
    name: str
    source: str
    primary_key: list[str] | None = None
    unique_keys: list[list[str]] | None = None
    description: str | None = None
    fields: list[Field] | None = None


class Relationship(Struct):
    dataset: str = field(name="from")
    from_columns: list[str]


class Measurement(Struct):
    """One of `metrics`."""

    name: str
    expression: Expression
    description: str | None = None


class OsiModel(Struct):
    """One of `semantic_model`. Each of its datasets is what dbt calls a semantic model."""

    name: str
    datasets: list[Dataset]
    relationships: list[Relationship] | None = None
    metrics: list[Measurement] | None = None


class Document(Struct):
    semantic_model: list[OsiModel]
    version: str = _VERSIONS[-1]


def read_document(text: str, shown: str) -> Document:
    try:
        document = msgspec.convert(json.loads(text), Document)  # `json` tells the line of a mistake
    except json.JSONDecodeError as error:
        raise ProjectError(f"This OSI document is not JSON: {error.msg}.", shown, error.lineno) from None
    except msgspec.ValidationError as error:
        raise ProjectError(f"This is not an OSI document: {error}.", shown) from None
    if document.version not in _VERSIONS:
        hint = f"The known versions are {' and '.join(_VERSIONS)}."
        raise ProjectError(f"OSI documents of version {document.version} cannot be read.", shown, hint=hint)
    return document
