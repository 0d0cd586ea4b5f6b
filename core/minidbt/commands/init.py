"""`minidbt init`."""

from __future__ import annotations

import shlex

from minidbt.commands.shared.call import CommandCall, short_path
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.session import create_project


def handle(call: CommandCall) -> int:
    name = call.flag("argument")
    if name is None:
        name = call.output.ask("Name of the project (letters, digits and _): ")
    if not name:
        raise UsageError("The project needs a name.", hint="minidbt init my_project")
    root = create_project(
        call.project_dir, name, profile=call.flag("profile"), with_profile=not call.flag("skip_profile_setup")
    )
    folder = short_path(root)
    call.output.note((f"Created {folder}.", "bold"), " Next:")
    call.output.say([[], [(f"  cd {shlex.quote(folder)}", "")], [("  minidbt build", "")]])
    return 0


COMMAND = Spec(
    "init",
    help="Start a small DuckDB project in a new folder.",
    handle=handle,
    flags=(Flag("--skip-profile-setup -s", "button", "Write no profiles.yml."),),
    arguments=("[NAME]",),
    example="my_project",
)
