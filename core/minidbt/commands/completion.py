"""`minidbt completion`."""

from __future__ import annotations

from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.options import COMPLETION_VARIABLE, ClickGroup
from minidbt.commands.shared.spec import Spec
from minidbt.errors import MinidbtError


def handle(call: CommandCall) -> int:
    from click.shell_completion import get_completion_class

    shell = call.flag("argument")
    completion = get_completion_class(shell)
    if completion is None:
        raise MinidbtError(f"There is no completion for '{shell}'.", hint="Use bash, zsh or fish.")
    call.output.write(completion(ClickGroup(), {}, "minidbt", COMPLETION_VARIABLE).source() + "\n")
    return 0


COMMAND = Spec(
    "completion",
    help="Print the completion script for bash, zsh or fish.",
    handle=handle,
    arguments=("SHELL",),
    example="bash >> ~/.bashrc",
)
