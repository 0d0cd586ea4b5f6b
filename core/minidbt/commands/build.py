"""`minidbt build`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec

COMMAND = Spec(
    "build",
    help="Build seeds, models and snapshots, and test each in turn.",
    handle=run_nodes,
    flags=(*flags.BUILDING, *flags.RESOURCE_TYPES, flags.STORE_FAILURES, flags.SHOW_SEEDS),
    runs="build",
    example="--select +orders --exclude tag:slow",
)
