"""A source table's `freshness`, from its own, its source's and the project file's."""

from __future__ import annotations

from typing import Any

from minidbt.errors import ProjectError
from minidbt.resources.nodes import Json

_THRESHOLDS = ("warn_after", "error_after")
_PERIODS = ("minute", "hour", "day")


def inherited_freshness(merged: Json, source: Json, table: Json) -> Json | None:
    """From three configs. Thresholds are inherited one by one, and a null switches off what is above it."""
    if merged.get("freshness") is None:
        return None
    freshness: Json = {}
    for layer in (source.get("freshness"), table.get("freshness"), merged["freshness"]):
        if not isinstance(layer, dict | None):
            raise ProjectError("'freshness' must be a mapping, with warn_after or error_after.")
        freshness = overlaid(freshness, layer or {})
    for key in _THRESHOLDS:
        if _is_incomplete(freshness.get(key)):
            freshness[key] = {}
        elif freshness.get(key):
            freshness[key] = _checked(key, freshness[key])
    return freshness


def overlaid(weaker: Json, stronger: Json) -> Json:
    """A threshold that lacks its count or its period, as `{}` does, leaves the weaker one in place."""
    freshness = weaker | stronger
    for key in _THRESHOLDS:
        if key in weaker and _is_incomplete(stronger.get(key)):
            freshness[key] = weaker[key]
    return freshness


def half_given(freshness: Json) -> list[str]:
    """The thresholds that have a count and no period, or the reverse."""
    incomplete = (key for key in _THRESHOLDS if _is_incomplete(freshness.get(key)))
    return [key for key in incomplete if any(value is not None for value in freshness[key].values())]


def _is_incomplete(threshold: Any) -> bool:
    return isinstance(threshold, dict) and (threshold.get("count") is None or threshold.get("period") is None)


def _checked(key: str, threshold: Any) -> Json:
    if isinstance(threshold, dict) and threshold["period"] in _PERIODS:
        count = threshold["count"]
        if isinstance(count, str) and count.strip().isdecimal():  # as `env_var` gives it
            return threshold | {"count": int(count)}
        if isinstance(count, int | float):
            return threshold
    raise ProjectError(f"'{key}' needs a count, and a period of {', '.join(_PERIODS)}.")
