"""`minidbt seed`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec

COMMAND = Spec(
    "seed",
    help="Load CSV files.",
    handle=run_nodes,
    flags=(*flags.RUNNING, flags.FULL_REFRESH, flags.REUSE, flags.EMPTY, flags.SHOW_SEEDS),
    runs="seed",
)
