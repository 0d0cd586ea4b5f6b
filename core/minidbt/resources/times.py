"""Moments as dbt takes them."""

from datetime import UTC, datetime


def in_utc(written: object) -> datetime:
    """From a date, a datetime or ISO text. With no zone it is in UTC. Anything else is a `ValueError`."""
    moment = datetime.fromisoformat(str(written))
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
