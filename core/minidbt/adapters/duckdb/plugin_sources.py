"""Sources whose rows a plugin loads into the database."""

from __future__ import annotations

from contextlib import suppress

import duckdb

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.duckdb.connection import WritingConnection
from minidbt.adapters.duckdb.plugin_api import SourceConfig
from minidbt.adapters.duckdb.plugins import calling
from minidbt.errors import DatabaseError, ProjectError
from minidbt.resources.nodes import Json, Source

_LOADED = "__minidbt_loaded"
_SAVE_MODES = ("overwrite", "ignore", "error_if_exists")


def load_source(adapter: Adapter, writer: WritingConnection, source: Source, meta: Json) -> None:
    """Make the source a table of what its plugin gives. `meta` has its configs too.

    It is a table even where dbt-duckdb makes a view, which only the process that loaded it could read.
    """
    name = str(meta["plugin"])
    plugin = writer.plugins.named(name)
    save_mode = meta.get("save_mode", "overwrite")
    if save_mode not in _SAVE_MODES:
        raise ProjectError(
            f"save_mode cannot be '{save_mode}'.", hint=f"Use one of: {', '.join(_SAVE_MODES)}."
        )
    table = adapter.relation_of(source)
    listed = adapter.list_relations(writer, table)
    old = next((each for each in listed if each.matches(identifier=table.identifier)), None)
    if old and save_mode == "ignore":
        return
    if old and save_mode == "error_if_exists":
        raise ProjectError(f"{table} exists, and the source's save_mode is error_if_exists.")
    with calling(name):
        rows = plugin.load(_source_config(source, meta))
    try:
        writer.cursor.register(_LOADED, rows)
    except (duckdb.Error, TypeError):
        hint = "Return a pandas, Polars or Arrow table."
        raise ProjectError(
            f"The plugin '{name}' gave {type(rows).__name__} for {table}.", hint=hint
        ) from None
    try:
        with writer.atomically():
            adapter.create_schema(writer, table)
            if old and not old.is_table:
                adapter.drop(writer, old)
            writer.execute(adapter.create_table_sql(table, f"select * from {_LOADED}", {}))
    except DatabaseError as error:
        raise ProjectError(error.message) from None
    finally:
        with suppress(duckdb.Error):
            writer.cursor.unregister(_LOADED)


def _source_config(source: Source, meta: Json) -> SourceConfig:
    columns = {
        name: {
            "name": column.name,
            "data_type": column.data_type,
            "description": column.description,
            "meta": column.meta,
            "quote": column.quote,
        }
        for name, column in source.columns.items()
    }
    return SourceConfig(
        source.name, source.alias, source.schema, source.database, meta, list(source.tags), columns
    )
