"""`minidbt run`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec

COMMAND = Spec(
    "run",
    help="Build models.",
    handle=run_nodes,
    flags=flags.BUILDING,
    runs="run",
    example="--select orders+",
)
