"""Moments and periods as dbt takes them."""

import re
from datetime import UTC, datetime, timedelta

Window = tuple[datetime, datetime]  # from its start up to, and without, its end
_PERIODS = r"(?i)\s*(\d{1,5})\s+(hour|day|month|year)s?\s*"

# Python handles a signal only when the main thread wakes. One that reaches another thread, or comes just
# before a wait begins, does not wake it, so a wait must end this often.
SIGNAL_CHECK_SECONDS = 0.1


def in_utc(written: object) -> datetime:
    """From a date, a datetime or ISO text. With no zone it is in UTC. Anything else is a `ValueError`."""
    moment = datetime.fromisoformat(str(written))
    if not moment.tzinfo:
        return moment.replace(tzinfo=UTC)
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError(f"{written} is out of range in UTC") from None


def shifted(moment: datetime, period: str, count: int) -> datetime:
    """`count` hours, days, months or years later. A day that the month lacks becomes its last."""
    if period in ("hour", "day"):
        return moment + timedelta(**{f"{period}s": count})
    from calendar import monthrange  # slow to import, and few runs need it

    months = count * 12 if period == "year" else count
    year, month_index = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    month = month_index + 1
    _, last_day = monthrange(year, month)
    return moment.replace(year, month, min(moment.day, last_day))


def period_start(moment: datetime, period: str, later: int = 0) -> datetime:
    """The start of the period that holds `moment`, or of one that many periods later."""
    start = moment.replace(minute=0, second=0, microsecond=0)
    if period != "hour":
        start = start.replace(hour=0)
    if period not in ("hour", "day"):
        start = start.replace(day=1)
    if period == "year":
        start = start.replace(month=1)
    return shifted(start, period, later)


def latest(written: str) -> Window | None:
    """From text such as "3 days" to the window of that length that ends now. None for other text."""
    if found := re.fullmatch(_PERIODS, written):
        now = datetime.now(UTC)
        return shifted(now, found[2].lower(), -int(found[1])), now
    return None
