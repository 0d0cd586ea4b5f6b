"""`minidbt debug`: each thing that a build needs, in the order in which it needs them."""

from __future__ import annotations

from collections.abc import Callable

from minidbt import __version__
from minidbt.commands.shared.call import CommandCall, short_path
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.project_file import warn_of_project_file
from minidbt.commands.shared.spec import Spec
from minidbt.errors import MinidbtError, ProjectError, TemplateError, UsageError
from minidbt.report.problems import problem_lines
from minidbt.resources.words import counted

# An allow-list, so that a new kind of credential is never printed by accident.
_HARMLESS_SETTINGS = (
    "path", "host", "port", "user", "account", "role", "warehouse", "project", "dataset", "location",
    "database", "dbname", "catalog", "schema", "method",
)  # fmt: skip
_PROJECT_FILE = "dbt_project.yml"
_INDENT = " " * 18


def handle(call: CommandCall) -> int:
    import platform

    output = call.output
    session = call.session
    if not call.project_dir.is_dir():
        raise UsageError(f"--project-dir: there is no folder {call.project_dir}.")
    if call.flag("config_dir"):
        output.say([[(str(session.project.target.profiles_file.parent), "")]], "result")
        return 0
    output.note((f"minidbt {__version__}", "bold"), (f" · Python {platform.python_version()}", "muted"))
    checks = {"project": _project, "profile": _profile, "connection": _connection}
    if call.flag("connection"):
        del checks["project"]
    for name, check in checks.items():
        if error := _error_of(call, name, check):
            return _exit_code(error)
    error = None if call.flag("connection") else _error_of(call, "files", _files)
    if error is None:
        output.note(("All checks passed.", "bold"))
        return 0
    # The project file's configs are read only with the models, since they may depend on the target.
    if error.path == _PROJECT_FILE:
        return _exit_code(error)
    # As in dbt, a fault in a model is not a fault of the set-up.
    output.note(("The set-up works, but the project's files need attention.", "bold"))
    return 0


def _exit_code(error: MinidbtError) -> int:
    """As in dbt, Jinja that fails in the project file stops the command, and is more than a failed check."""
    return 2 if isinstance(error, TemplateError) and error.path == _PROJECT_FILE else 1


def _error_of(call: CommandCall, name: str, check: Callable[[CommandCall], list[str]]) -> MinidbtError | None:
    """Make a check, and print what it found or its error."""
    output = call.output
    label = (name.ljust(12), "")
    try:
        first, *rest = map(output.mask, check(call))
    except MinidbtError as error:
        lines = problem_lines(output.masked(error.problem), label, _INDENT)
        lines[0].insert(0, ("ERROR ", "error"))
        if error.further_problems:
            more = counted(len(error.further_problems), "more error")
            lines.append([(_INDENT, ""), (f"`minidbt parse` lists {more}.", "muted")])
        output.say(lines, "error", "Checked", {"check": name, "ok": False})
        return error
    lines = [[("ok    ", "success"), label, (first, "")]]
    lines += [[(_INDENT, ""), (line, "muted")] for line in rest]
    output.say(lines, "info", "Checked", {"check": name, "ok": True})
    return None


def _project(call: CommandCall) -> list[str]:
    package, _ = warn_of_project_file(call)
    return [f"{package.name} in {package.root}"]


def _profile(call: CommandCall) -> list[str]:
    target = call.session.project.target
    if fault := target.fault:  # the profile is missing, or one of its variables is not set
        raise ProjectError(fault.message, fault.path, fault.line, fault.hint)
    settings = call.session.adapter.target_values() | target.settings  # with the defaults that apply
    shown = [f"{key}: {settings[key]}" for key in _HARMLESS_SETTINGS if key in settings]
    return [
        f"{target.profile_name} in {short_path(target.profiles_file)}",
        f"target {target.name}: {target.type}, {counted(target.threads, 'thread')}",
        *(line.partition("?")[0] for line in shown),  # a path's query may hold a token
    ]


def _connection(call: CommandCall) -> list[str]:
    call.cancellation.wait_for(call.session.check_connection)
    return ["the warehouse answers"]


def _files(call: CommandCall) -> list[str]:
    manifest = call.session.load(call.request("parse"))
    packages = call.session.project.dependencies
    found = [counted(len(manifest.nodes), "node"), counted(len(packages), "package")]
    if manifest.warnings:
        found.append(f"{counted(len(manifest.warnings), 'warning')} (see `minidbt parse`)")
    return [", ".join(found)]


COMMAND = Spec(
    "debug",
    help="Check the project, the profile and the connection.",
    handle=handle,
    flags=(
        Flag("--connection", "button", "Check only the connection."),
        Flag("--config-dir", "button", "Print the folder of the profiles.yml in use."),
    ),
)
