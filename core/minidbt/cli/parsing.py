"""From the words that were typed to a `Request`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from click.core import ParameterSource

from minidbt import __version__
from minidbt.cli.commands import GROUPS, SPECS, Spec
from minidbt.cli.flags import EVERYWHERE, PROJECT, PROJECT_DEFAULTS, Flag
from minidbt.cli.options import Branch, Leaf, option
from minidbt.errors import ProjectError, UsageError, did_you_mean
from minidbt.resources.request import Command, Request

if TYPE_CHECKING:
    from minidbt.resources.nodes import Json


class Answer(NamedTuple):
    """Help, or the version: there is nothing to run."""

    text: str


class CommandLine(NamedTuple):
    spec: Spec
    given: dict[str, Any]  # by flag name; only what was typed or is in the environment
    typed: frozenset[str]  # the names of those that were typed

    def with_defaults(self, project_flags: Mapping[str, Any]) -> CommandLine:
        """Fill in from `flags:` in dbt_project.yml."""
        defaults = {}
        for flag in EVERYWHERE:
            if flag.name in PROJECT_DEFAULTS and project_flags.get(flag.name) is not None:
                try:
                    defaults[flag.name] = option(flag).type.convert(project_flags[flag.name], None, None)
                except (click.BadParameter, AttributeError):
                    allowed = ", ".join(flag.choices) or ("a mapping" if flag.takes_value else "true, false")
                    message = f"flags.{flag.name} cannot be {project_flags[flag.name]!r}."
                    raise ProjectError(message, "dbt_project.yml", hint=f"It takes: {allowed}.") from None
        return self._replace(given=defaults | self.given)

    def request_fields(self) -> Json:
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
        if self.spec.runs == "run-operation":
            fields["macro"] = given["argument"]
        return fields

    def request(self, command: Command | None = None) -> Request:
        return Request(command or self.spec.runs or "build", **self.request_fields())


def parse(words: Sequence[str]) -> CommandLine | Answer:
    name, rest = _split_command(words)
    if name not in SPECS:
        return _answer(name, rest)
    spec = SPECS[name]
    command, program = Leaf(spec), f"minidbt {name}"
    arguments = list(_one_word_each(rest, spec.all_flags))
    if "--help" in arguments or "-h" in arguments:
        return Answer(click.Context(command, info_name=program, **command.context_settings).get_help())
    if not _VERSION.isdisjoint(arguments):
        return _answer("", arguments)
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
    _check(spec, given)
    typed = (name for name in given if context.get_parameter_source(name) is ParameterSource.COMMANDLINE)
    return CommandLine(spec, given, frozenset(typed))


_VERSION = frozenset({"--version", "-V", "-v"})


def _answer(group: str, rest: list[str]) -> Answer:
    if not _VERSION.isdisjoint(rest):
        return Answer(f"minidbt {__version__}")
    if rest and "--help" not in rest and "-h" not in rest:
        raise UsageError("A command is missing.", hint="`minidbt --help` lists the commands.")
    branch = Branch(group)
    context = click.Context(branch, info_name=f"minidbt {group}".strip(), **branch.context_settings)
    return Answer(context.get_help())


def _split_command(words: Sequence[str]) -> tuple[str, list[str]]:
    """The command's name, and all other words: flags may come before it."""
    valued = {
        name for spec in SPECS.values() for flag in spec.flags if flag.takes_value for name in flag.names
    }
    valued.update(name for flag in EVERYWHERE if flag.takes_value for name in flag.names)
    name, rest, remaining = "", [], iter(words)
    for word in remaining:
        if word.startswith("-"):
            rest.append(word)
            if word in valued and (value := next(remaining, None)) is not None:
                rest.append(value)
            continue
        if word == "help" and not name:
            rest.append("--help")
            continue
        name = f"{name} {word}".lstrip()
        if name in SPECS:
            break
        if name not in GROUPS:
            ending = next((f"Did you mean '{full}'?" for full in SPECS if full.endswith(f" {word}")), None)
            hint = ending or did_you_mean(name, SPECS, 0.6) or "`minidbt --help` lists the commands."
            raise UsageError(f"There is no command '{name}'.", hint=hint)
    return name, [*rest, *remaining]


def _one_word_each(words: list[str], flags: list[Flag]) -> Iterator[str]:
    """`--select a b` as `--select a --select b`, which is the form that click knows."""
    greedy = {name: flag for flag in flags if flag.shape == "words" for name in flag.names}
    current, has_word = None, True
    for word in words:
        if word.startswith("-"):
            if not has_word:
                raise UsageError(f"{current} needs at least one word after it.")
            name, equals, _ = word.partition("=")
            current = name if name in greedy else None
            has_word = current is None or bool(equals)
        elif current:
            for part in word.split() if greedy[current].choices else [word]:
                yield from (current, part) if has_word else (part,)
                has_word = True
            continue
        yield word


def _check(spec: Spec, given: Json) -> None:

    for pair in (
        ("models", "select"), ("models", "resource_types"), ("inline", "select"), ("inline", "inline_direct"),
        ("inline_direct", "select"), ("warn_error", "warn_error_options"), ("sample", "event_time_start"),
    ):  # fmt: skip
        if all(given.get(name) for name in pair):
            first, second = (f"--{name.replace('_', '-')}" for name in pair)
            raise UsageError(f"{first} and {second} cannot be used together.")
    start, end = given.get("event_time_start"), given.get("event_time_end")
    if (start is None) != (end is None):
        raise UsageError("--event-time-start and --event-time-end must be given together.")
    if start and end and start >= end:
        raise UsageError("--event-time-start must be before --event-time-end.")
    if spec.runs == "show" and given.keys().isdisjoint({"select", "selector", "inline", "inline_direct"}):
        raise UsageError("`minidbt show` needs --select or --inline.", hint="minidbt show --select orders")


def request_from_arguments(words: list[str], project_flags: Mapping[str, Any] | None = None) -> Request:
    """For a prompt inside an open session. A leading `minidbt` or `dbt` is allowed."""
    words = words[1:] if words[:1] in (["minidbt"], ["dbt"]) else words
    line = parse(words)
    if isinstance(line, Answer) or line.spec.runs is None:
        names = ", ".join(dict.fromkeys(spec.name for spec in SPECS.values() if spec.runs))
        raise UsageError("That command does not run nodes.", hint=f"Use one of: {names}.")
    for flag in PROJECT:
        if flag.name in line.typed:
            raise UsageError(f"{flag.names[0]} cannot be changed for one command of an open project.")
    return line.with_defaults(project_flags or {}).request()
