"""`minidbt snapshot`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec

COMMAND = Spec(
    "snapshot",
    help="Record how rows have changed.",
    handle=run_nodes,
    flags=(*flags.RUNNING, flags.REUSE, flags.EMPTY),
    runs="snapshot",
)
