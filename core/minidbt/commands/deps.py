"""`minidbt deps`, which needs no profile."""

from __future__ import annotations

from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.project_file import warn_of_project_file
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.report.tables import column
from minidbt.report.text import width
from minidbt.resources.packages import InstallOptions
from minidbt.resources.words import counted
from minidbt.session import install_packages, report_warnings


def handle(call: CommandCall) -> int:
    output = call.output
    if call.flag("source") and not call.flag("add_package"):
        raise UsageError("--source needs --add-package.")
    options = InstallOptions(
        add=call.flag("add_package"),
        source=call.flag("source", "hub"),
        only_lock=call.flag("lock", False),
        upgrade=call.flag("upgrade", False),
        may_ask=output.may_ask,
    )
    _, request = warn_of_project_file(call)
    installation = install_packages(call.project_dir, call.flag("vars"), options)
    report_warnings(installation.warnings, request, output.warn_of)
    packages = installation.packages
    if not packages:
        output.note("The project lists no packages in packages.yml or dependencies.yml.")
        return 0
    name_width = max(width(package.name) for package in packages)
    for package in packages:
        line = [(f"  {column(package.name, name_width)}", ""), (f"  {package.origin}", "muted")]
        if package.newer:
            line.append((f"  ({package.newer} is available)", "warning"))
        output.say([line], "info", "Package", package)
    verb = "Locked" if options.only_lock else "Installed"
    output.note((f"{verb} {counted(len(packages), 'package')}.", "bold"))
    return 0


COMMAND = Spec(
    "deps",
    help="Install the project's packages.",
    handle=handle,
    flags=(
        Flag("--upgrade", "button", "Take the newest versions allowed, whatever is locked."),
        Flag("--lock", "button", "Write package-lock.yml and install nothing."),
        Flag("--add-package", "text", "Add NAME@VERSION to packages.yml first."),
        Flag("--source", "choice", "Where --add-package is from.", choices=("hub", "git", "local")),
    ),
    example="--add-package dbt-labs/dbt_utils@1.3.0",
)
