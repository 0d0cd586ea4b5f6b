"""`debug`: each thing that a build needs, in the order in which it needs them."""

from __future__ import annotations

import platform
from collections.abc import Callable

from minidbt import __version__
from minidbt.cli.job import Job, short_path
from minidbt.cli.text import Line, problem_lines
from minidbt.errors import MinidbtError
from minidbt.project.loading import find_root, read_package
from minidbt.resources.words import counted

# Only these are shown, so that no new kind of credential can ever be.
_HARMLESS_SETTINGS = (
    "path", "host", "port", "user", "account", "role", "warehouse", "project", "dataset", "location",
    "database", "dbname", "catalog", "schema", "method",
)  # fmt: skip


def debug(job: Job) -> int:
    console, session = job.console, job.session
    if job.flag("config_dir"):
        console.say([[str(session.project.target.profiles_file.parent)]], "result")
        return 0

    def project() -> list[str]:
        package = read_package(find_root(job.project_dir), job.flag("vars", {}))
        return [f"{package.name} in {package.root}"]

    def profile() -> list[str]:
        target = session.project.target
        settings = session.adapter.target_values() | target.settings  # with the defaults that apply
        shown = [f"{key}: {settings[key]}" for key in _HARMLESS_SETTINGS if key in settings]
        return [
            f"{target.profile_name} in {short_path(target.profiles_file)}",
            f"target {target.name}: {target.type}, {counted(target.threads, 'thread')}",
            *(line.partition("?")[0] for line in shown),  # a path's query may hold a token
        ]

    def connection() -> list[str]:
        def ask() -> None:
            with session.adapter.connection(read_only=True) as opened:
                opened.query("select 1 as id")

        job.signals.wait_for(ask, lambda: None)
        return ["the warehouse answers"]

    def files() -> list[str]:
        manifest = session.load(job.request("parse"))
        found = [counted(len(manifest.nodes), "node"), counted(len(session.project.dependencies), "package")]
        if manifest.warnings:
            found.append(f"{counted(len(manifest.warnings), 'warning')} (see `minidbt parse`)")
        return [", ".join(found)]

    console.note((f"minidbt {__version__}", "bold"), (f" · Python {platform.python_version()}", "dim"))
    checks = [profile, connection] if job.flag("connection") else [project, profile, connection]
    if not all(_passes(job, check) for check in checks):
        return 1
    # As in dbt, a fault in a model is not a fault of the set-up.
    if not job.flag("connection") and not _passes(job, files):
        console.note(("The set-up works, but the project's files need attention.", "bold"))
    else:
        console.note(("All checks passed.", "bold"))
    return 0


def _passes(job: Job, check: Callable[[], list[str]]) -> bool:
    console, name, indent = job.console, check.__name__.ljust(12), " " * 18
    try:
        first, *rest = map(console.mask, check())
    except MinidbtError as error:
        head, *tail = problem_lines(console.masked(error.problem), name, indent)
        console.say(
            [[("ERROR ", "red"), *head], *tail], "error", "Checked", {"check": check.__name__, "ok": False}
        )
        return False
    lines: list[Line] = [[("ok    ", "green"), name, first]]
    lines += [[indent, (line, "dim")] for line in rest]
    console.say(lines, "info", "Checked", {"check": check.__name__, "ok": True})
    return True
