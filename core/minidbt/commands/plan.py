"""`minidbt plan`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.spec import Spec
from minidbt.report.plan import plan_lines


def handle(call: CommandCall) -> int:
    session = call.session
    output = call.output
    output.results_only = True
    request = call.request("build")
    steps = call.cancellation.wait_for(lambda: session.plan(request))
    if call.wants_json:
        output.document("Plan", {"steps": steps})
    else:
        output.say(plan_lines(steps, session.manifest.nodes, output.shows("debug"), output.mask), "result")
    return 0


COMMAND = Spec(
    "plan",
    help="Say what a build would execute, and why.",
    handle=handle,
    flags=(*flags.BUILDING, *flags.RESOURCE_TYPES, flags.STORE_FAILURES, flags.TEXT_OR_JSON),
)
