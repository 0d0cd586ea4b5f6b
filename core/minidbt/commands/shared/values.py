"""How the text after a flag becomes its value."""

from __future__ import annotations

from datetime import datetime
from typing import Any

import click

from minidbt.commands.shared.flags import Flag
from minidbt.errors import ProjectError
from minidbt.resources.times import Window, in_utc, latest
from minidbt.session import parse_yaml


class _Mapping(click.ParamType):  # type: ignore[type-arg]
    name = "yaml"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str):
            # The value is never repeated in a message: it may hold a secret.
            try:
                value = parse_yaml(value)
            except (ProjectError, UnicodeError):
                self.fail("it is not valid YAML. Write a mapping: '{name: value}'.", param, ctx)
        if value is None:
            return {}
        # YAML reads {a:1} as the key "a:1".
        if not isinstance(value, dict) or any(":" in str(key) and value[key] is None for key in value):
            self.fail("it must be a mapping, with a space after each colon: '{name: value}'.", param, ctx)
        return {str(key): item for key, item in value.items()}


class _Path(click.Path):
    """Completes as a path. Whoever opens it says what is wrong with it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if "\0" in value:
            self.fail("it is not a path.", param, ctx)
        return value


class _Time(click.ParamType):  # type: ignore[type-arg]
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        try:
            return in_utc(value)
        except (ValueError, OverflowError):
            self.fail(f"'{value}' is not a time such as 2024-01-31 or '2024-01-31 18:00:00'.", param, ctx)


class _Window(click.ParamType):  # type: ignore[type-arg]
    name = "window"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Window:
        try:
            if window := latest(value):
                return window
            ends = _Mapping().convert(value, param, ctx)
            return in_utc(ends["start"]), in_utc(ends["end"])
        except (KeyError, ValueError, OverflowError, click.BadParameter):
            self.fail("write it as '3 days', or as '{start: 2024-01-01, end: 2024-02-01}'.", param, ctx)


def value_type(flag: Flag) -> Any:
    """click's type for the flag."""
    if not flag.takes_value:
        return click.BOOL
    if flag.choices:
        return click.Choice(flag.choices, case_sensitive=False)
    if flag.shape == "number":
        return click.IntRange(min=flag.minimum)
    own = {"yaml": _Mapping, "time": _Time, "window": _Window, "path": _Path}
    return own[flag.shape]() if flag.shape in own else click.STRING
