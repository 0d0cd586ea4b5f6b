"""How old a source's newest row is."""

from __future__ import annotations

from datetime import UTC, date, datetime, time
from typing import Any

from minidbt.context.node_context import NodeContext
from minidbt.context.statements import Response, StoredResult, stored_rows
from minidbt.errors import ProjectError
from minidbt.materialize.outcome import Outcome
from minidbt.resources.results import Freshness, Status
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


def check_freshness(context: NodeContext) -> Outcome:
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
            plural = "s" * (limit["count"] != 1)
            return Outcome(
                status, f"Older than {limit['count']} {limit['period']}{plural}", freshness=freshness
            )
    return Outcome("pass", freshness=freshness)


def _ask(context: NodeContext, sql: str) -> StoredResult:
    context.executed_sql = sql
    return StoredResult(context, Response(), context.connection.query(sql))


def _moment(value: Any) -> datetime:
    """A time with no zone is in UTC, and a table with no rows is as old as can be."""
    try:
        moment = (
            datetime.min
            if value is None
            else datetime.fromisoformat(value)
            if isinstance(value, str)
            else value
        )
        moment = datetime.combine(moment, time()) if type(moment) is date else moment
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, AttributeError):
        raise ProjectError(f"The time of loading must be a timestamp, but it is {value!r}.") from None


MACROS = builtins(collect_freshness, collect_freshness_custom_sql)
