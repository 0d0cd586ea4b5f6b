"""Finding a relation in PostgreSQL's catalog. Each condition is on `pg_class c`, and cannot fail."""

from __future__ import annotations

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.relation import Relation

KINDS = {"r": "table", "p": "table", "f": "external", "v": "view", "m": "materialized_view"}  # by `relkind`


def is_relation_sql(adapter: Adapter, relation: Relation) -> str:
    if not relation.schema:
        return f"c.oid = to_regclass({adapter.literal(relation.include(False, False).render())})"
    name = adapter.stored_name(str(relation.identifier), relation.quote_policy.identifier)
    return f"c.relname = {adapter.literal(name)} and {in_schema_sql(adapter, relation)}"


def in_schema_sql(adapter: Adapter, relation: Relation) -> str:
    name = adapter.stored_name(str(relation.schema), relation.quote_policy.schema)
    return f"c.relnamespace = (select oid from pg_namespace where nspname = {adapter.literal(name)})"
