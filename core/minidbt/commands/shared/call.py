"""What a command's handler is given."""

from __future__ import annotations

import shlex
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minidbt.commands.shared.flags import OUTPUT, PROJECT, STATE, WITHOUT_EFFECT
from minidbt.report.problems import quoted_line
from minidbt.resources.request import Command, Request
from minidbt.resources.secrets import SECRET_PREFIX
from minidbt.session import Session

if TYPE_CHECKING:
    from minidbt.commands.shared.cancellation import Cancellation
    from minidbt.commands.shared.command_line import CommandLine
    from minidbt.commands.shared.output import CommandOutput
    from minidbt.report.text import Line
    from minidbt.resources.nodes import Json

_SESSION_SETTINGS = [flag.name for flag in (*PROJECT, *STATE) if flag.name != "project_dir"]
_PASSED_ON = [
    *(flag.name for flag in (*OUTPUT, *WITHOUT_EFFECT) if flag.name not in Request.__struct_fields__),
    "profile", "target_path", "single_threaded", "output", "show", "compile", "static", "empty_catalog",
]  # fmt: skip


class CommandCall:
    """One use of a command: its flags, a session, somewhere to write, and a way to be cancelled."""

    def __init__(self, command_line: CommandLine, output: CommandOutput, cancellation: Cancellation) -> None:
        self.command_line = command_line
        self.output = output
        self.cancellation = cancellation

    def flag(self, name: str, default: Any = None) -> Any:
        """The value of a flag or an argument, by its `Flag.name`; `default` if it was not given."""
        return self.command_line.given.get(name, default)

    def take_flag(self, name: str) -> Any:
        """Remove a flag and give its value, so that it reaches neither the session nor a request."""
        given = dict(self.command_line.given)
        value = given.pop(name, None)
        self.command_line = self.command_line._replace(given=given)
        return value

    @property
    def project_dir(self) -> Path:
        return Path(self.flag("project_dir", ".")).expanduser()

    @property
    def wants_json(self) -> bool:
        return self.flag("output") == "json" or self.output.json

    @cached_property
    def session(self) -> Session:
        """A session for the project and target in the flags, opened on first use. Its secrets are masked."""
        given = self.command_line.given
        settings = {name: given[name] for name in _SESSION_SETTINGS if name in given}
        session = Session(self.project_dir, env_dir=".", **settings)
        self.use_session(session)
        return session

    def use_session(self, session: Session) -> None:
        """Make it the call's `session` from now on."""
        self.session = session
        self.output.mask = session.mask
        self.output.mask_code = session.mask_code

    def apply_project_flags(self) -> None:
        """Take defaults from `flags:` in dbt_project.yml, and configure the output again with them."""
        project = self.session.project
        self.command_line = self.command_line.with_defaults(project.flags, project.flags_file)
        self.output.configure(self.command_line.given)

    def request(self, command: Command | None = None) -> Request:
        """What the flags ask for, after `apply_project_flags`."""
        self.apply_project_flags()
        return replace(self.command_line.request(command), other_flags=self.other_flags())

    def other_flags(self) -> Json:
        """For `Request.other_flags`, with no secret."""
        given = self.command_line.given
        values = {}
        for name in _PASSED_ON:
            if name in given:
                value = given[name]
                values[name] = self.output.mask(value) if isinstance(value, str) else value
        # A secret in --vars may be spelt in a way that only YAML takes for its value.
        words = ("..." if SECRET_PREFIX in word else word for word in self.command_line.words)
        values["invocation_command"] = self.output.mask(" ".join(("minidbt", *words)))
        return values

    def label(self, unique_id: str) -> str:
        """A node's name, or its id if it is no longer in the project, as in an old recorded run."""
        node = self.session.manifest.nodes.get(unique_id)
        return node.label if node else unique_id

    def quote(self, path: str | None, number: int | None, indent: str) -> list[Line]:
        """That line of the project's code, if it can be shown."""
        if not (path and number):
            return []
        text = self.session.source_line(path, number)
        return [quoted_line(self.output.mask(text), number, indent)] if text else []

    def follow_up(self, *words: str) -> str:
        """A shell command to suggest, with the project and target flags that were typed for this one."""
        typed = self.command_line.typed
        command = ["minidbt", *words]
        for name in ("project_dir", "profiles_dir", "profile", "target"):
            if name in typed:
                command += [f"--{name.replace('_', '-')}", self.flag(name)]
        if "vars" in typed:
            command += ["--vars", "..."]  # they may hold secrets, so they are not repeated
        return shlex.join(command)

    def deferral_words(self) -> list[str]:
        """The typed flags with which a `follow_up` defers as this command does."""
        if not self.flag("defer"):
            return []
        words: list[str] = []
        for flag in STATE:
            value = self.flag(flag.name)
            if value and flag.name in self.command_line.typed:
                words += [flag.names[0], value] if flag.takes_value else [flag.names[0]]
        return words


def short_path(path: Path) -> str:
    """The path relative to the working folder, if it is inside it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
