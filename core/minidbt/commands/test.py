"""`minidbt test`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec

COMMAND = Spec(
    "test",
    help="Run data tests and unit tests.",
    handle=run_nodes,
    flags=(*flags.RUNNING, flags.REUSE, *flags.RESOURCE_TYPES, flags.STORE_FAILURES),
    runs="test",
    example="--select orders",
)
