"""Turns the tables of commands and flags into click's objects."""

from __future__ import annotations

from datetime import datetime
from typing import Any

import click

from minidbt.cli.commands import GROUPS, SECTIONS, SPECS, Spec
from minidbt.cli.flags import OUTPUT, PROJECT, STATE, Flag
from minidbt.errors import MinidbtError, ProjectError
from minidbt.resources.nodes import REFABLE_KINDS
from minidbt.resources.times import Window, in_utc, latest

_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
_ON_BY_DEFAULT = (
    "reuse", "print", "write_json", "use_colors", "compile", "browser", "clean_project_files_only",
    "introspect", "inject_ephemeral_ctes",
)  # fmt: skip
_HEADINGS = {"Project": PROJECT, "Earlier runs": STATE, "Output": OUTPUT}


class _Mapping(click.ParamType):  # type: ignore[type-arg]
    name = "yaml"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str):
            from minidbt.project.yaml_files import parse_yaml

            # The value is never repeated in a message: it may hold a secret.
            try:
                value = parse_yaml(value, "").data
            except (ProjectError, UnicodeError):
                self.fail("it is not valid YAML. Write a mapping: '{name: value}'.", param, ctx)
        # YAML reads {a:1} as the key "a:1".
        if not isinstance(value, dict | None) or any(
            ":" in str(k) and v is None for k, v in (value or {}).items()
        ):
            self.fail("it must be a mapping, with a space after each colon: '{name: value}'.", param, ctx)
        return {str(key): item for key, item in (value or {}).items()}


class _Place(click.Path):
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


def _value_type(flag: Flag) -> Any:
    if flag.choices:
        return click.Choice(flag.choices, case_sensitive=False)
    if flag.shape == "number":
        return click.IntRange(min=flag.minimum)
    own = {"yaml": _Mapping(), "time": _Time(), "window": _Window(), "path": _Place()}
    return own.get(flag.shape, click.STRING)


def _node_names(context: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    """For the shell's completion, which has nowhere to show an error."""
    from minidbt.session import Session

    start = typed[: len(typed) - len(typed.lstrip("+@"))]
    try:
        nodes = Session(context.params.get("project_dir") or ".").manifest.nodes.values()
    except MinidbtError:
        return []
    kinds = ("test",) if context.info_name == "why" else REFABLE_KINDS
    return sorted(
        name for node in nodes if node.kind in kinds and (name := start + node.name).startswith(typed)
    )


def option(flag: Flag) -> click.Option:
    """Its value is None, or no words, when it was not given: a weaker default may then apply."""
    names = flag.names
    if flag.shape == "switch":
        names[0] = f"{names[0]}/--no-{names[0][2:]}"
    return click.Option(
        [flag.name, *names],
        default=None,
        envvar=[f"DBT_ENGINE_{flag.variable}", f"DBT_{flag.variable}"] if flag.variable else None,
        help=flag.help,
        hidden=not flag.help,
        is_flag=None if flag.takes_value else True,
        multiple=flag.shape == "words",
        shell_complete=_node_names if flag.name in ("select", "exclude") else None,
        type=_value_type(flag) if flag.takes_value else None,
    )


def _help_row(flag: Flag) -> tuple[str, str]:
    short = [name for name in flag.names if not name.startswith("--")][:1]
    name = flag.names[0]
    if flag.name in _ON_BY_DEFAULT:
        name = f"--[no-]{name[2:]}"
    value = {"words": "WORD...", "number": "N", "choice": "NAME"}.get(flag.shape, flag.shape.upper())
    choices = f" One of: {', '.join(flag.choices)}." if flag.shape == "choice" else ""
    return ", ".join([*short, name]) + (f" {value}" if flag.takes_value else ""), flag.help + choices


class Leaf(click.Command):
    allow_extra_args = True  # they are refused later, with a better hint than click has

    def __init__(self, spec: Spec) -> None:
        params: list[click.Parameter] = [option(flag) for flag in spec.all_flags]
        for name, word in zip(("argument", "second_argument"), (spec.argument or "").split(), strict=False):
            required, names = not word.startswith("["), _node_names if word in ("[TEST]", "MODEL") else None
            params.append(click.Argument([name], required=required, metavar=word, shell_complete=names))
        super().__init__(spec.name.split()[-1], dict(_SETTINGS), params=params, help=spec.help)
        self.spec = spec

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, flags in {"Options": self.spec.flags, **_HEADINGS}.items():
            if rows := [_help_row(flag) for flag in flags if flag.help]:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=34)
        if self.spec.example:
            with formatter.section("Example"):
                formatter.write(f"  minidbt {self.spec.name} {self.spec.example}\n")


class Branch(click.Group):
    """The top level, `docs` or `source`. It serves only `--help` and completion."""

    def __init__(self, name: str = "") -> None:
        about = GROUPS.get(name, "Build a dbt project fast, and find out why a test failed.")
        super().__init__(name or "minidbt", help=about, context_settings=dict(_SETTINGS))
        self.prefix = f"{name} " if name else ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (name.removeprefix(self.prefix) for name in SPECS if name.startswith(self.prefix))
        return list(dict.fromkeys(name.split()[0] for name in names))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self.prefix + cmd_name
        return Branch(name) if name in GROUPS else Leaf(SPECS[name]) if name in SPECS else None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, specs in SECTIONS.items():
            if rows := [(s.name.ljust(16), s.help) for s in specs if s.name.startswith(self.prefix)]:
                with formatter.section(heading):
                    formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text("`minidbt COMMAND --help` lists a command's flags, and `--version` the version.")
        formatter.write_text("`minidbt-tui` opens the project on a live screen.")
