"""catalog.json: the columns and types that the warehouse really has."""

from __future__ import annotations

from collections.abc import Iterable

from minidbt.adapters.base.relation import Relation
from minidbt.artifacts.catalog_macros import catalog_macro, entries_from_macro
from minidbt.compile.inspector import Inspector, inline_node
from minidbt.context.macros.catalog import table_type
from minidbt.errors import DatabaseError
from minidbt.resources.nodes import DataTest, Json, Node, RefableNode, Source
from minidbt.resources.secrets import Secrets


def empty_sections() -> Json:
    """A catalog with no tables, and without its metadata."""
    return {"nodes": {}, "sources": {}, "errors": None}


def read_catalog(inspector: Inspector, secrets: Secrets, nodes: Iterable[Node] | None = None) -> Json:
    """The catalog of these nodes, or of all, without its metadata.

    A schema that cannot be read is listed under `errors`.
    """
    # If the warehouse cannot be reached at all, fail here rather than write an empty catalog.
    inspector.query("select 1 as id")
    catalog = empty_sections()
    errors: list[str] = []
    groups = _by_schema(inspector, inspector.manifest.nodes.values() if nodes is None else nodes)
    context = inspector.context(inline_node(inspector.workspace, "", "catalog"))
    macro = catalog_macro(context, sum(map(len, groups)))
    for members in groups:
        _, first = members[0]
        schema = first.without_identifier()
        try:
            if macro:
                entries = entries_from_macro(context, macro, [relation for _, relation in members])
            else:
                entries = inspector.adapter.catalog(inspector.connection, schema)
        except DatabaseError as error:
            errors.append(secrets.mask(f"{schema.render()}: {error.message}"))
            continue
        exact = {entry["relation"].identifier: entry for entry in entries}
        folded = {name.lower(): entry for name, entry in exact.items()}
        for node, relation in members:
            name = str(relation.identifier)
            if entry := exact.get(name) or folded.get(name.lower()):
                section = catalog["sources" if isinstance(node, Source) else "nodes"]
                section[node.unique_id] = _table(node, entry, secrets)
    return catalog | {"errors": errors or None}


def _by_schema(inspector: Inspector, nodes: Iterable[Node]) -> list[list[tuple[Node, Relation]]]:
    """The nodes that have a table or view, such as tests that store failures, in a group for each schema."""
    groups: dict[tuple[str | None, str | None], list[tuple[Node, Relation]]] = {}
    for node in nodes:
        if node.relation_name and isinstance(node, Source | RefableNode | DataTest):
            relation = inspector.relation_of(node)
            groups.setdefault((relation.database, relation.schema), []).append((node, relation))
    return list(groups.values())


def _table(node: Node, entry: Json, secrets: Secrets) -> Json:
    relation = entry["relation"]
    # A column without an alias is named after its expression, which may hold a secret.
    columns = secrets.mask_code(entry["columns"])
    return {
        "metadata": {
            "type": entry.get("type") or table_type(relation),
            "schema": secrets.mask_code(relation.schema or node.schema),
            "name": relation.identifier,
            "database": secrets.mask_code(relation.database),
            "comment": secrets.mask_code(entry["comment"]),
            "owner": secrets.mask_code(entry.get("owner")),
        },
        "columns": {
            name: {"type": sql_type, "index": index, "name": name, "comment": comment}
            for index, (name, sql_type, comment) in enumerate(columns, 1)
        },
        "stats": _with_summary(secrets.mask_code(entry.get("stats", {}))),
        "unique_id": node.unique_id,
    }


def _with_summary(stats: Json) -> Json:
    summary = {"id": "has_stats", "label": "Has statistics", "include": False, "description": None}
    return stats | {"has_stats": summary | {"value": bool(stats)}}
