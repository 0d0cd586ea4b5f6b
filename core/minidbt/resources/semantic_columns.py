"""The entity and the dimension that a column declares, in the semantic YAML of dbt 1.12."""

from __future__ import annotations

from typing import Any

from minidbt.resources.nodes import ColumnInfo, Json
from minidbt.resources.semantic_shape import VALIDITY, filled


def column_entity(column: ColumnInfo) -> Any:
    """As manifest.json has it on the column: a type alone, a mapping, or None."""
    return _completed(column, column.extra.get("entity"))


def column_dimension(column: ColumnInfo) -> Any:
    """As `column_entity`."""
    written = column.extra.get("dimension")
    dimension = _completed(column, written)
    if isinstance(written, dict):
        validity = written.get("validity_params")
        dimension["is_partition"] = bool(written.get("is_partition"))
        dimension["validity_params"] = filled(VALIDITY, validity) if validity else None
    return dimension


def _completed(column: ColumnInfo, written: Any) -> Any:
    if not isinstance(written, dict):
        return written.lower() if isinstance(written, str) else written
    element: Json = {
        "name": written.get("name") or column.name,
        "type": str(written.get("type")).lower(),
        "description": written.get("description") or column.description,
        "label": written.get("label"),
        "config": written.get("config") or {},
    }
    return element
