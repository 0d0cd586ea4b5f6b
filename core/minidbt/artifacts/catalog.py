"""catalog.json: the columns and types that the warehouse really has."""

from __future__ import annotations

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.errors import DatabaseError
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import REFABLE_KINDS, Json, Node
from minidbt.resources.secrets import Secrets

_NO_STATS = {
    "has_stats": {
        "id": "has_stats", "label": "Has statistics", "value": False, "include": False, "description": None,
    }
}  # fmt: skip


def read_catalog(
    manifest: Manifest, adapter: Adapter, connection: Connection | None, secrets: Secrets
) -> Json:
    """One look at each schema, given a connection. One that cannot be read is listed under `errors`."""
    if connection:
        connection.query("select 1 as id")  # a warehouse that cannot be reached must not empty the catalog
    by_schema: dict[tuple[str | None, str], list[Node]] = {}
    for node in manifest.nodes.values():
        if node.kind == "source" or (node.kind in REFABLE_KINDS and not node.is_ephemeral):
            by_schema.setdefault((node.database, node.schema), []).append(node)
    sections: dict[str, Json] = {"nodes": {}, "sources": {}}
    errors: list[str] = []
    for nodes in by_schema.values():
        schema = adapter.relation_of(nodes[0]).without_identifier()
        try:
            entries = adapter.catalog(connection, schema) if connection else []
        except DatabaseError as error:
            errors.append(secrets.mask(f"{schema.render()}: {error.message}"))
            continue
        exact = {entry["relation"].identifier: entry for entry in entries}
        folded = {name.lower(): entry for name, entry in exact.items()}
        for node in nodes:
            if entry := exact.get(node.alias) or folded.get(node.alias.lower()):
                section = sections["sources" if node.kind == "source" else "nodes"]
                section[node.unique_id] = _table(node, entry, secrets)
    return {**sections, "errors": errors or None}


def _table(node: Node, entry: Json, secrets: Secrets) -> Json:
    relation = entry["relation"]
    kind = relation.type or "table"
    return {
        "metadata": {
            "type": "BASE TABLE" if kind == "table" else kind.replace("_", " ").upper(),
            "schema": secrets.mask_code(relation.schema or node.schema),
            "name": relation.identifier,
            "database": secrets.mask_code(relation.database),
            "comment": secrets.mask_code(entry["comment"]),
            "owner": None,
        },
        "columns": {
            name: {"type": sql_type, "index": index, "name": name, "comment": comment}
            # A column without an alias is named after its expression, which may hold a secret.
            for index, (name, sql_type, comment) in enumerate(secrets.mask_code(entry["columns"]), 1)
        },
        "stats": _NO_STATS,
        "unique_id": node.unique_id,
    }
