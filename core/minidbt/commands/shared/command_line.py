"""A command with the values of its flags, and the `Request` that they make."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from minidbt.commands.shared.flags import EVERYWHERE, PROJECT_DEFAULTS, Flag
from minidbt.commands.shared.values import value_type
from minidbt.errors import ProjectError
from minidbt.resources.request import Command, Request

if TYPE_CHECKING:
    from minidbt.resources.nodes import Json


class CommandLine(NamedTuple):
    name: str  # the command's own, not an alias
    runs: Command | None
    given: dict[str, Any]  # by flag name; only what was typed or is in the environment
    typed: frozenset[str]  # the names of those that were typed
    words: tuple[str, ...] = ()  # as they were typed

    def with_defaults(self, project_flags: Mapping[str, Any], file: str = "dbt_project.yml") -> CommandLine:
        """Fill in from the project's flags, which are written in `file`."""
        defaults = {
            flag.name: _project_default(flag, project_flags[flag.name], file)
            for flag in EVERYWHERE
            if flag.name in PROJECT_DEFAULTS and project_flags.get(flag.name) is not None
        }
        return self._replace(given=defaults | self.given)

    def request_fields(self) -> Json:
        """The fields of `Request` that the flags set."""
        given = self.given
        fields = {name: given[name] for name in Request.__struct_fields__ if name in given}
        if given.get("single_threaded"):
            fields["threads"] = 1
        if "models" in given:
            fields |= {"select": given["models"], "resource_types": ("model",)}
        if "inline_direct" in given:
            fields["inline"] = "{% raw %}" + given["inline_direct"] + "{% endraw %}"
        if fields.get("limit") == -1:
            fields["limit"] = None
        if self.runs == "run-operation":
            fields["macro"] = given.get("argument")
        return fields

    def request(self, command: Command | None = None) -> Request:
        return Request(command or self.runs or "build", **self.request_fields())


def _project_default(flag: Flag, value: Any, file: str) -> Any:
    try:
        return value_type(flag).convert(value, None, None)
    except (click.BadParameter, AttributeError):
        allowed = ", ".join(flag.choices) or ("a mapping" if flag.takes_value else "true, false")
        message = f"flags.{flag.name} cannot be {value!r}."
        raise ProjectError(message, file, hint=f"It takes: {allowed}.") from None
