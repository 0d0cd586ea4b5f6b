"""How old a source's newest row is."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from minidbt.context.node_context import NodeContext
from minidbt.context.results import Response, StoredResult, stored_rows
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.errors import ProjectError
from minidbt.materialize.outcome import Outcome
from minidbt.resources.results import Freshness, Status
from minidbt.resources.times import in_utc
from minidbt.resources.words import counted
from minidbt.templating.macros import builtins

_SECONDS = {"minute": 60, "hour": 3600, "day": 86400}


def collect_freshness(
    context: NodeContext, source: Any, loaded_at_field: str, filter: str | None = None
) -> Any:
    where = f" where {filter}" if filter else ""
    now = context.call("current_timestamp")
    return _ask(
        context,
        f"select max({loaded_at_field}) as max_loaded_at, {now} as snapshotted_at from {source}{where}",
    )


def collect_freshness_custom_sql(context: NodeContext, source: Any, loaded_at_query: str) -> Any:
    now = context.call("current_timestamp")
    return _ask(context, f"select (\n{loaded_at_query}\n) as max_loaded_at, {now} as snapshotted_at")


def check_freshness(context: RunContext) -> Outcome:
    details = context.node.details
    criteria = details["freshness"]
    if query := details.get("loaded_at_query"):
        result = context.call("collect_freshness_custom_sql", context.this, context.render(query).text)
    elif field := details.get("loaded_at_field"):
        result = context.call("collect_freshness", context.this, field, criteria.get("filter"))
    else:
        raise ProjectError("This source has freshness limits, but no loaded_at_field or loaded_at_query.")
    loaded, now = (stored_rows(result).data if isinstance(result, StoredResult) else result)[0]
    freshness = Freshness(_moment(loaded), _moment(now), criteria)
    limits: tuple[tuple[Status, str], ...] = (("error", "error_after"), ("warn", "warn_after"))
    for status, key in limits:
        limit = criteria.get(key) or {}
        if limit.get("period") and freshness.age_seconds > limit["count"] * _SECONDS[limit["period"]]:
            return Outcome(
                status, f"Older than {counted(limit['count'], limit['period'])}", freshness=freshness
            )
    return Outcome("pass", freshness=freshness)


@fails_while_parsing
def _ask(context: RunContext, sql: str) -> StoredResult:
    context.activity.note_main_statement(sql)
    return StoredResult(context, Response(), context.connection.query(sql))


def _moment(value: Any) -> datetime:
    """A table with no rows is as old as can be."""
    try:
        return in_utc(datetime.min if value is None else value)
    except ValueError:
        raise ProjectError(f"The time of loading must be a timestamp, but it is {value!r}.") from None


MACROS = builtins(collect_freshness, collect_freshness_custom_sql)
