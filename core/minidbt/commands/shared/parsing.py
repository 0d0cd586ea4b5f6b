"""From the words that were typed to a `CommandLine`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import click
from click.core import ParameterSource

from minidbt import __version__
from minidbt.commands.shared.command_line import CommandLine
from minidbt.commands.shared.flags import EVERYWHERE, Flag
from minidbt.commands.shared.index import GROUPS, NAMES, all_specs, spec_of
from minidbt.commands.shared.options import ClickCommand, ClickGroup
from minidbt.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from minidbt.resources.nodes import Json

_HELP = frozenset({"--help", "-h"})
_VERSION = frozenset({"--version", "-V", "-v"})
_EXCLUSIVE_PAIRS = (
    ("models", "select"),
    ("models", "resource_types"),
    ("inline", "select"),
    ("inline", "selector"),
    ("inline", "inline_direct"),
    ("inline_direct", "select"),
    ("inline_direct", "selector"),
    ("warn_error", "warn_error_options"),
    ("sample", "event_time_start"),
)


class HelpText(NamedTuple):
    """Help, or the version: there is nothing to run."""

    text: str


def parse(words: Sequence[str]) -> CommandLine | HelpText:
    """Flags are also read from their DBT_ variables. A mistake is a `UsageError`."""
    name, rest = _split_command(words)
    if name not in NAMES:
        return _general_help(name, rest)
    spec = spec_of(name)
    command = ClickCommand(spec)
    program = f"minidbt {name}"
    arguments = list(_one_word_each(rest, spec.all_flags))
    if not _HELP.isdisjoint(arguments):
        return HelpText(click.Context(command, info_name=program, **command.context_settings).get_help())
    if not _VERSION.isdisjoint(arguments):
        return _general_help("", arguments)
    try:
        context = command.make_context(program, arguments)
    except click.NoSuchOption as error:
        known = (name for flag in spec.all_flags if flag.help for name in flag.names)
        hint = did_you_mean(error.option_name, known, 0.75) or f"`{program} --help` lists its flags."
        raise UsageError(f"`{program}` has no flag {error.option_name}.", hint=hint) from None
    except click.UsageError as error:
        raise UsageError(error.format_message(), hint=f"See `{program} --help`.") from None
    if context.args:
        selects = any(flag.name == "select" for flag in spec.flags)
        guess = f"Did you mean `{program} --select {shlex.join(context.args)}`?" if selects else None
        raise UsageError(f"`{program}` does not expect '{context.args[0]}'.", hint=guess)
    given = {name: value for name, value in context.params.items() if value is not None and value != ()}
    _check(given)
    if spec.check:
        spec.check(given)
    typed = (name for name in given if context.get_parameter_source(name) is ParameterSource.COMMANDLINE)
    return CommandLine(spec.name, spec.runs, given, frozenset(typed))


def _general_help(group: str, rest: list[str]) -> HelpText:
    if not _VERSION.isdisjoint(rest):
        return HelpText(f"minidbt {__version__}")
    if rest and _HELP.isdisjoint(rest):
        raise UsageError("A command is missing.", hint="`minidbt --help` lists the commands.")
    branch = ClickGroup(group)
    context = click.Context(branch, info_name=f"minidbt {group}".strip(), **branch.context_settings)
    return HelpText(context.get_help())


def _split_command(words: Sequence[str]) -> tuple[str, list[str]]:
    """The command's name, and all other words: flags may come before it."""
    name = ""
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word.startswith("-"):
            rest.append(word)
            if _takes_value(word):
                rest += islice(remaining, 1)
            continue
        if word == "help" and not name:
            rest.append("--help")
            continue
        name = f"{name} {word}".lstrip()
        if name in NAMES:
            break
        if name not in GROUPS:
            in_group = [full for full in NAMES if full.endswith(f" {word}")]  # `serve` for `docs serve`
            if in_group:
                hint = f"Did you mean '{in_group[0]}'?"
            else:
                hint = did_you_mean(name, NAMES, 0.6) or "`minidbt --help` lists the commands."
            raise UsageError(f"There is no command '{name}'.", hint=hint)
    return name, [*rest, *remaining]


def _takes_value(word: str) -> bool:
    """Whether a flag before the command's name takes the next word.

    The common flags are tried first, since finding any other means importing every command.
    """
    if word in _HELP or word in _VERSION or word.startswith("--no-") or "=" in word:
        return False
    for flag in EVERYWHERE:
        if word in flag.names:
            return flag.takes_value
    return any(flag.takes_value and word in flag.names for spec in all_specs() for flag in spec.flags)


def _one_word_each(words: list[str], flags: list[Flag]) -> Iterator[str]:
    """`--select a b` as `--select a --select b`, which is the form that click knows."""
    greedy = {name: flag for flag in flags if flag.shape == "words" for name in flag.names}
    current = None  # the flag that takes the words that follow
    has_word = True
    for word in words:
        if word.startswith("-"):
            if not has_word:
                raise UsageError(f"{current} needs at least one word after it.")
            name, equals, _ = word.partition("=")
            current = name if name in greedy else None
            has_word = current is None or bool(equals)
        elif current:
            parts = word.split() if greedy[current].choices else [word]
            for part in parts:
                if has_word:
                    yield current
                yield part
                has_word = True
            continue
        yield word


def _check(given: Json) -> None:
    for pair in _EXCLUSIVE_PAIRS:
        if all(given.get(name) for name in pair):
            first, second = (f"--{name.replace('_', '-')}" for name in pair)
            raise UsageError(f"{first} and {second} cannot be used together.")
    start = given.get("event_time_start")
    end = given.get("event_time_end")
    if (start is None) != (end is None):
        raise UsageError("--event-time-start and --event-time-end must be given together.")
    if start and end and start >= end:
        raise UsageError("--event-time-start must be before --event-time-end.")
