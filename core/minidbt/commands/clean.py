"""`minidbt clean`, which needs neither a profile nor installed packages."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall, short_path
from minidbt.commands.shared.project_file import warn_of_project_file
from minidbt.commands.shared.spec import Spec
from minidbt.session import clean_project


def handle(call: CommandCall) -> int:
    warn_of_project_file(call)
    cleaned = clean_project(
        call.project_dir,
        call.flag("vars"),
        profiles_dir=call.flag("profiles_dir"),
        target_path=call.flag("target_path"),
        allow_outside=not call.flag("clean_project_files_only", True),
    )
    for path in cleaned.removed:
        call.output.note("Removed ", (short_path(path), "primary"))
    for path in cleaned.kept:
        call.output.note("Kept ", (short_path(path), "primary"), ", which is a database")
    if not cleaned.removed and not cleaned.kept:
        call.output.note("Nothing to clean.")
    return 0


COMMAND = Spec(
    "clean",
    help="Delete the folders in clean-targets.",
    handle=handle,
    flags=(
        flags.with_variable(
            "--clean-project-files-only", "switch", "Refuse folders outside the project.", on_by_default=True
        ),
    ),
)
