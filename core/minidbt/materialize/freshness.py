"""How old a source's newest row is."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from jinja2 import UndefinedError

from minidbt.adapters.base.relation import Relation
from minidbt.context.activity import MAIN
from minidbt.context.adapter_macros import call_adapter_macro
from minidbt.context.node_context import NodeContext
from minidbt.context.results import Response, StoredResult, response_to, stored_rows
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.context.source_loading import ensure_loaded
from minidbt.errors import ProjectError
from minidbt.materialize.configs import as_written
from minidbt.materialize.keys import plain_name
from minidbt.materialize.lifecycle import warn
from minidbt.materialize.macro_results import wrong_result
from minidbt.materialize.outcome import Outcome
from minidbt.resources.node_configs import MaxAge
from minidbt.resources.nodes import Source
from minidbt.resources.results import Freshness, Status
from minidbt.resources.rows import Rows
from minidbt.resources.times import in_utc
from minidbt.resources.words import counted
from minidbt.templating.macros import builtins

_SECONDS = {"minute": 60, "hour": 3600, "day": 86400}
_METADATA_COLUMNS = ("schema", "identifier", "last_modified", "snapshotted_at")


def collect_freshness(
    context: NodeContext, source: Any, loaded_at_field: str, filter: str | None = None
) -> Any:
    where = f" where {filter}" if filter else ""
    now = context.call("current_timestamp")
    sql = f"select max({loaded_at_field}) as max_loaded_at, {now} as snapshotted_at from {source}{where}"
    return _query(context, sql)


def collect_freshness_custom_sql(context: NodeContext, source: Any, loaded_at_query: str) -> Any:
    now = context.call("current_timestamp")
    return _query(context, f"select (\n{loaded_at_query}\n) as max_loaded_at, {now} as snapshotted_at")


def check_freshness(context: RunContext) -> Outcome:
    """Compare the age of the context's source with its limits."""
    source = context.node
    assert isinstance(source, Source)
    config = source.config
    limits = config.freshness
    ensure_loaded(context, source)
    if config.loaded_at_query:
        query = context.render(config.loaded_at_query).text
        loaded_at, now = _times_from(context, "collect_freshness_custom_sql", context.this, query)
    elif config.loaded_at_field:
        loaded_at, now = _times_from(
            context, "collect_freshness", context.this, config.loaded_at_field, limits.filter
        )
    else:
        loaded_at, now = _times_from_metadata(context)
        if limits.filter:
            message = "Its freshness comes from the warehouse's metadata, so the filter does not apply."
            warn(context, "FreshnessConfigProblem", message, "Give it a loaded_at_field.")
    freshness = Freshness(_timestamp(loaded_at), _timestamp(now), as_written(source).freshness)
    checks: list[tuple[Status, MaxAge | None]] = [("error", limits.error_after), ("warn", limits.warn_after)]
    for status, limit in checks:
        if limit and freshness.age_seconds > limit.count * _SECONDS[limit.period]:
            return Outcome(status, f"Older than {counted(limit.count, limit.period)}", freshness=freshness)
    return Outcome("pass", freshness=freshness)


@fails_while_parsing
def get_relation_last_modified(
    context: RunContext, information_schema: Relation, relations: Iterable[Relation]
) -> StoredResult:
    """A row for each of the relations that exists."""
    adapter = context.adapter
    if not adapter.knows_last_modified:
        raise ProjectError(
            f"{adapter.type} does not record when a table last changed.",
            hint="Give the source a loaded_at_field or a loaded_at_query.",
        )
    data = []
    for relation in relations:
        if times := adapter.last_modified(context.connection, relation):
            data.append((relation.schema, relation.identifier, *times))
    return StoredResult(context, Response(), Rows(_METADATA_COLUMNS, (), data))


def _times_from_metadata(context: RunContext) -> tuple[Any, Any]:
    macro = "get_relation_last_modified"
    source = context.this
    result = call_adapter_macro(context, macro, source.information_schema_only(), [source])
    expected = f"a statement's result with the columns {', '.join(_METADATA_COLUMNS)}"
    if not isinstance(result, StoredResult):
        raise wrong_result(macro, expected, result)
    context.activity.store(MAIN, result)
    rows = stored_rows(result)
    names = [name.lower() for name in rows.columns]
    if not set(_METADATA_COLUMNS).issubset(names):
        raise wrong_result(macro, expected, names)
    wanted = [plain_name(str(part)) for part in (source.schema, source.identifier)]
    for values in rows.data:
        row = dict(zip(names, values, strict=True))
        if [plain_name(str(row[part]).strip()) for part in ("schema", "identifier")] == wanted:
            return row["last_modified"], row["snapshotted_at"]
    raise ProjectError(f"The warehouse's metadata has no {source}.")


def _times_from(context: RunContext, macro: str, *args: Any) -> tuple[Any, Any]:
    """Call a macro that returns a statement's result, or a table, whose first row has two times."""
    result = call_adapter_macro(context, macro, *args)
    rows = result
    if isinstance(result, StoredResult):
        context.activity.store(MAIN, result)  # its response goes into sources.json
        rows = stored_rows(result).data
    try:
        loaded_at, now = rows[0]
    except (TypeError, ValueError, LookupError, UndefinedError):
        raise wrong_result(macro, "a row with the time of loading and the time now", rows) from None
    return loaded_at, now


@fails_while_parsing
def _query(context: RunContext, sql: str) -> StoredResult:
    context.activity.note_main_statement(sql)
    reply = context.connection.execute(sql, fetch=True)
    return StoredResult(context, response_to(reply), reply.rows)


def _timestamp(value: Any) -> datetime:
    """The value as a time in UTC. Null, which a table with no rows gives, counts as the earliest time."""
    try:
        return in_utc(datetime.min if value is None else value)
    except ValueError:
        raise ProjectError(f"The time of loading must be a timestamp, but it is {value!r}.") from None


MACROS = builtins(collect_freshness, collect_freshness_custom_sql, get_relation_last_modified)
