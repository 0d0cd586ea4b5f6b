"""For the commands that start from dbt_project.yml alone: `clean`, `debug` and `deps`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt.commands.shared.call import CommandCall
from minidbt.session import read_project_file, report_warnings

if TYPE_CHECKING:
    from minidbt.resources.project import Package
    from minidbt.resources.request import Request


def warn_of_project_file(call: CommandCall) -> tuple[Package, Request]:
    """Give its warnings, or raise one that is made an error. Returns it, and a request with its flags."""
    package = read_project_file(call.project_dir, call.flag("vars"))
    request = call.command_line.with_defaults(package.settings.get("flags") or {}).request()
    report_warnings(package.warnings, request, call.output.warn_of)
    return package, request
