"""`minidbt clone`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec

COMMAND = Spec(
    "clone",
    help="Copy relations from the run in --state to this target.",
    handle=run_nodes,
    flags=(*flags.RUNNING, flags.FULL_REFRESH, *flags.RESOURCE_TYPES),
    runs="clone",
    example="--state prod-artifacts",
)
