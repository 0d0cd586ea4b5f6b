"""Which relations exist, asked of the warehouse once for each schema."""

from __future__ import annotations

import threading

from minidbt.adapters.base import Adapter
from minidbt.adapters.connection import Connection
from minidbt.adapters.relation import Relation

_SchemaKey = tuple[str, str]


class RelationCache:
    def __init__(self) -> None:
        self._schemas: dict[_SchemaKey, dict[str, Relation]] = {}
        self._lock = threading.Lock()

    def find(self, adapter: Adapter, connection: Connection, relation: Relation) -> Relation | None:
        key = _schema_key(adapter, relation)
        with self._lock:
            if key not in self._schemas:
                listed = adapter.list_relations(connection, relation.without_identifier())
                self._schemas[key] = {adapter.stored_name(str(r.identifier)): r for r in listed}
            found = self._schemas[key].get(_name_key(adapter, relation))
        return relation.incorporate(type=found.type, row_filter=None) if found else None

    def add(self, adapter: Adapter, relation: Relation) -> None:
        with self._lock:
            self._schemas.get(_schema_key(adapter, relation), {})[_name_key(adapter, relation)] = relation

    def remove(self, adapter: Adapter, relation: Relation) -> None:
        with self._lock:
            self._schemas.get(_schema_key(adapter, relation), {}).pop(_name_key(adapter, relation), None)

    def clear(self) -> None:
        with self._lock:
            self._schemas.clear()


def _schema_key(adapter: Adapter, relation: Relation) -> _SchemaKey:
    quoted = relation.quote_policy
    database = adapter.stored_name(relation.database or adapter.database or "", quoted.database)
    return database, adapter.stored_name(relation.schema or "", quoted.schema)


def _name_key(adapter: Adapter, relation: Relation) -> str:
    return adapter.stored_name(relation.identifier or "", relation.quote_policy.identifier)
