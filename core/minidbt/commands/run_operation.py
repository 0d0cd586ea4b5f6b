"""`minidbt run-operation`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec

COMMAND = Spec(
    "run-operation",
    help="Call a macro.",
    handle=run_nodes,
    flags=(Flag("--args", "yaml", "The macro's arguments, as YAML.", key="macro_args"), flags.THREADS),
    runs="run-operation",
    arguments=("MACRO",),
    example="grant_select --args '{role: reporter}'",
)
