"""Moments and periods as dbt takes them."""

import re
from datetime import UTC, datetime, timedelta

Window = tuple[datetime, datetime]  # from its start up to, and without, its end
_PERIODS = re.compile(r"\s*(\d{1,5})\s+(hour|day|month|year)s?\s*", re.IGNORECASE)

# Python handles a signal only when the main thread wakes. One that reaches another thread, or comes just
# before a wait begins, does not wake it, so a wait must end this often.
SIGNAL_CHECK_SECONDS = 0.1


def in_utc(written: object) -> datetime:
    """From a date, a datetime or ISO text. With no zone it is in UTC. Anything else is a `ValueError`."""
    moment = datetime.fromisoformat(str(written))
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def shifted(moment: datetime, period: str, count: int) -> datetime:
    if period in ("hour", "day"):
        return moment + timedelta(**{f"{period}s": count})
    from calendar import monthrange  # slow to import, and few runs need it

    year, month = divmod(moment.year * 12 + moment.month - 1 + count * (12 if period == "year" else 1), 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))


def period_start(moment: datetime, period: str, later: int = 0) -> datetime:
    """The start of the period that holds `moment`, or of one that many periods later."""
    start = moment.replace(minute=0, second=0, microsecond=0)
    if period != "hour":
        start = start.replace(hour=0, day=moment.day if period == "day" else 1)
    return shifted(start.replace(month=1) if period == "year" else start, period, later)


def latest(written: str) -> Window | None:
    """From "3 days"."""
    if found := _PERIODS.fullmatch(written):
        now = datetime.now(UTC)
        return shifted(now, found[2].lower(), -int(found[1])), now
    return None
