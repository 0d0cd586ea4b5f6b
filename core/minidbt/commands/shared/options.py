"""Turns commands and flags into click's objects, which parse, write help and complete."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

import click

from minidbt.commands.shared.flags import OUTPUT, PROJECT, STATE, Flag
from minidbt.commands.shared.index import GROUPS, NAMES, SECTIONS, spec_of
from minidbt.commands.shared.spec import Spec
from minidbt.commands.shared.values import value_type
from minidbt.errors import MinidbtError
from minidbt.resources.nodes import REFABLE_KINDS
from minidbt.session import Session

COMPLETION_VARIABLE = "_MINIDBT_COMPLETE"  # the shell sets it when it asks for completions

_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
_HEADINGS = {"Project": PROJECT, "Earlier runs": STATE, "Output": OUTPUT}
_VALUE_NAMES = {"words": "WORD...", "number": "N", "choice": "NAME"}
_KINDS_OF_ARGUMENT: dict[str, Collection[str]] = {"[TEST]": ("test",), "MODEL": REFABLE_KINDS}


def _node_names(
    kinds: Collection[str], context: click.Context, _param: click.Parameter, typed: str
) -> list[str]:
    """Names for the shell's completion. An error gives none, since there is nowhere to show it."""
    operators = typed.removesuffix(typed.lstrip("+@"))
    try:
        nodes = Session(context.params.get("project_dir") or ".").manifest.nodes.values()
    except MinidbtError:
        return []
    names = (operators + node.name for node in nodes if node.kind in kinds)
    return sorted(name for name in names if name.startswith(typed))


def _option(flag: Flag) -> click.Option:
    """A flag that was not given has the value None or (), so that the project's `flags:` can apply."""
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
        shell_complete=partial(_node_names, REFABLE_KINDS) if flag.name in ("select", "exclude") else None,
        type=value_type(flag) if flag.takes_value else None,
    )


def _help_row(flag: Flag) -> tuple[str, str]:
    short = [name for name in flag.names if not name.startswith("--")][:1]
    name = flag.names[0]
    if flag.on_by_default:
        name = f"--[no-]{name[2:]}"
    usage = ", ".join([*short, name])
    if flag.takes_value:
        usage += " " + _VALUE_NAMES.get(flag.shape, flag.shape.upper())
    if flag.shape == "choice":
        return usage, f"{flag.help} One of: {', '.join(flag.choices)}."
    return usage, flag.help


def _argument(name: str, shown: str) -> click.Argument:
    kinds = _KINDS_OF_ARGUMENT.get(shown)
    complete = partial(_node_names, kinds) if kinds else None
    return click.Argument([name], required=not shown.startswith("["), metavar=shown, shell_complete=complete)


class ClickCommand(click.Command):
    """One command."""

    allow_extra_args = True  # they are refused later, with a better hint than click has

    def __init__(self, spec: Spec) -> None:
        params: list[click.Parameter] = [_option(flag) for flag in spec.all_flags]
        params += map(_argument, ("argument", "second_argument"), spec.arguments)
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


class ClickGroup(click.Group):
    """The top level, `docs` or `source`. It serves only `--help` and completion."""

    def __init__(self, name: str = "") -> None:
        about = GROUPS.get(name, "Build a dbt project fast, and find out why a test failed.")
        super().__init__(name or "minidbt", help=about, context_settings=dict(_SETTINGS))
        self.prefix = f"{name} " if name else ""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (name.removeprefix(self.prefix) for name in NAMES if name.startswith(self.prefix))
        return list(dict.fromkeys(name.split()[0] for name in names))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self.prefix + cmd_name
        if name in GROUPS:
            return ClickGroup(name)
        return ClickCommand(spec_of(name)) if name in NAMES else None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            if rows := [
                (name.ljust(16), spec_of(name).help) for name in names if name.startswith(self.prefix)
            ]:
                with formatter.section(heading):
                    formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text("`minidbt COMMAND --help` lists a command's flags, and `--version` the version.")
        formatter.write_text("`minidbt-tui` opens the project on a live screen.")
