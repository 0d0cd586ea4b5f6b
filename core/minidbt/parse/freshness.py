"""A source table's `freshness`, which it inherits from its source threshold by threshold."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, get_args

from msgspec.structs import replace

from minidbt.errors import ProjectError
from minidbt.parse.entries import Entries
from minidbt.resources.node_configs import Period
from minidbt.resources.nodes import Json

_THRESHOLDS = ("warn_after", "error_after")
_PERIODS = get_args(Period)


def written_freshness(entries: Entries, entry: Json) -> list[Json | None]:
    """That of a source or a table: the one beside `config`, then the one under it. `{}` if there is none."""
    found = []
    for owner in (entry, entries.mapping_of(entry, "config")):
        written = entries.value(owner, "freshness", {})
        try:
            found.append(checked_freshness(written))
        except ProjectError as error:
            raise entries.error(entry, "freshness", error.message) from None
        for key in _THRESHOLDS:
            if written and _is_half_given(written.get(key)):
                message = f"'{key}' is ignored, as it needs both a count and a period."
                problem = entries.error(entry, key, message).problem
                entries.parsed.warnings.append(replace(problem, name="IgnoredKey"))
    return found


def freshness_config(layers: Iterable[Json | None]) -> Json:
    """The config that the layers give, weakest first. It is empty if they leave it to the project file.

    A null switches off what is above it, in place of the whole or of one threshold.
    """
    freshness: Json | None = {}
    for layer in layers:
        if layer is None:
            freshness = None
        elif freshness is not None:
            freshness = freshness | layer
        elif _has_threshold(layer):
            freshness = layer
    if freshness is None or _has_threshold(freshness):
        return {"freshness": freshness}
    return {}


def checked_freshness(written: Any) -> Json | None:
    """Without what sets nothing: a null `filter`, and a threshold that lacks its count or its period."""
    if written is None:
        return None
    if not isinstance(written, dict):
        raise ProjectError("'freshness' must be a mapping, with warn_after or error_after.")
    freshness = {key: value for key, value in written.items() if value is not None or key in _THRESHOLDS}
    for key in _THRESHOLDS:
        if _is_incomplete(freshness.get(key)):
            del freshness[key]
        elif freshness.get(key) is not None:
            freshness[key] = _checked_threshold(key, freshness[key])
    return freshness


def _has_threshold(freshness: Json) -> bool:
    return any(freshness.get(key) for key in _THRESHOLDS)


def _is_incomplete(threshold: Any) -> bool:
    return isinstance(threshold, dict) and (threshold.get("count") is None or threshold.get("period") is None)


def _is_half_given(threshold: Any) -> bool:
    return _is_incomplete(threshold) and any(value is not None for value in threshold.values())


def _checked_threshold(key: str, threshold: Any) -> Json:
    if isinstance(threshold, dict) and threshold["period"] in _PERIODS:
        count = threshold["count"]
        if isinstance(count, str) and count.strip().isdecimal():  # as `env_var` gives it
            return threshold | {"count": int(count)}
        if isinstance(count, int | float):
            return threshold
    raise ProjectError(f"'{key}' needs a count, and a period of {', '.join(_PERIODS)}.")
