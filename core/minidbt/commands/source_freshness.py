"""`minidbt source freshness`."""

from __future__ import annotations

from pathlib import Path

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.running import exit_code, follow
from minidbt.commands.shared.spec import Spec


def handle(call: CommandCall) -> int:
    request = call.request()
    finished = follow(call, request)
    if call.flag("output") and request.write_json and not (finished.error or finished.cancelled):
        copy = Path(call.flag("output"))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes((call.session.project.target_path / "sources.json").read_bytes())
    return exit_code(call, finished)


COMMAND = Spec(
    "source freshness",
    help="Check how recently each source was loaded.",
    handle=handle,
    flags=(*flags.RUNNING, Flag("--output -o", "path", "Also write sources.json to this file.")),
    runs="freshness",
)
