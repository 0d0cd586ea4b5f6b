"""`minidbt parse`."""

from __future__ import annotations

import time
from collections import Counter

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.reporter import Reporter
from minidbt.commands.shared.spec import Spec
from minidbt.report.kinds import counted_kind
from minidbt.report.units import compact_duration


def handle(call: CommandCall) -> int:
    began = time.monotonic()
    request = call.request("parse")
    manifest = call.session.load(request, Reporter(call).report)
    if request.write_json:
        call.session.write_manifest(call.output.invocation_id)
    kinds = Counter(node.kind for node in manifest.nodes.values())
    found = ", ".join(counted_kind(number, kind) for kind, number in kinds.most_common())
    took = compact_duration(time.monotonic() - began)
    call.output.note((f"Parsed {manifest.project_name}", "bold"), f" in {took}: {found or 'no nodes'}")
    return 0


COMMAND = Spec(
    "parse",
    help="Check the project's files and write manifest.json.",
    handle=handle,
    flags=(flags.THREADS,),
)
