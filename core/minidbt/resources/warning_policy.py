"""What --warn-error and --warn-error-options make of each warning."""

from __future__ import annotations

from typing import Literal

from minidbt.errors import Problem, UsageError, did_you_mean
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json

Treatment = Literal["silence", "warn", "error"]

_TREATMENTS: tuple[Treatment, ...] = ("silence", "warn", "error")  # of two that list a name, the first wins
_OLDER_KEYS = {"include": "error", "exclude": "warn"}


class WarningPolicy:
    """A warning's own name decides first, then the group `Deprecations`, then `all` or --warn-error."""

    def __init__(self, warn_error: bool, options: Json) -> None:
        _check_keys(options)
        self._listed: dict[str, set[str]] = {treatment: set() for treatment in _TREATMENTS}
        for key, names in options.items():
            self._listed[_OLDER_KEYS.get(key, key)].update(map(str, as_list(names)))
        self._all_are_errors = warn_error or not self._listed["error"].isdisjoint(("all", "*"))

    @property
    def may_raise(self) -> bool:
        """Whether any warning at all would be an error."""
        return self._all_are_errors or bool(self._listed["error"])

    def treatment(self, warning: Problem) -> Treatment:
        names = [warning_name(warning)]
        if _is_deprecation(names[0]):
            names.append("Deprecations")
        for name in names:
            for treatment in _TREATMENTS:
                if name in self._listed[treatment]:
                    return treatment
        return "error" if self._all_are_errors else "warn"


def warning_name(warning: Problem) -> str:
    return warning.name or "OtherWarning"


def _is_deprecation(name: str) -> bool:
    """Whether it is about something that dbt is phasing out, and not about a model's `deprecation_date`."""
    return name.endswith("Deprecation") and name != "UpcomingReferenceDeprecation"


def _check_keys(options: Json) -> None:
    for key in options:
        if key not in _TREATMENTS and key not in _OLDER_KEYS:
            hint = did_you_mean(str(key), _TREATMENTS) or "Its keys are error, warn and silence."
            raise UsageError(f"warn_error_options has no key '{key}'.", hint=hint)
    for older, key in _OLDER_KEYS.items():
        if options.get(older) and options.get(key):
            message = f"warn_error_options has both '{key}' and its older name '{older}'."
            raise UsageError(message, hint=f"List the names under '{key}' alone.")
