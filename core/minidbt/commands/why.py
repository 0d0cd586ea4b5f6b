"""`minidbt why`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.offline import CONNECT, connect_if_asked
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.report.trace import trace_lines
from minidbt.resources.nodes import DataTest
from minidbt.session import Session

_LISTED_TESTS = 10


def handle(call: CommandCall) -> int:
    session = call.session
    output = call.output
    output.results_only = True
    session.load(call.request())
    test = _test_meant(session, call.flag("argument"))
    connect_if_asked(call)
    trace = call.cancellation.wait_for(lambda: session.why(test))
    if call.wants_json:
        output.document("Trace", trace)
    else:
        quoted = call.quote(trace.file, trace.line, "  ")
        output.say(trace_lines(trace, call.label(trace.test_id), quoted, output.room, output.mask), "result")
    return 0


def _test_meant(session: Session, name: str | None) -> str:
    """The test that is named; else the one that failed in the last run, on the named node if there is one."""
    manifest = session.manifest
    node = manifest.find(name) if name else None
    if node and node.is_test:
        return node.unique_id
    run = session.last_run()
    results = run.results if run else ()
    failures = (manifest.nodes.get(each.unique_id) for each in results if each.status in ("fail", "warn"))
    failed = [test for test in failures if isinstance(test, DataTest)]
    if node:
        failed = [test for test in failed if node.unique_id in test.parents]
    if len(failed) == 1:
        return failed[0].unique_id
    of_node = f"of {node.label} " if node else ""
    if not failed:
        listing = f"ls --select {node.name}" if node else "ls --resource-type test"
        hint = f"Name a test: `minidbt {listing}` lists them."
        raise UsageError(f"No test {of_node}failed in the last run.", hint=hint)
    hint = "\n".join(["Name one of them:", *(test.label for test in failed[:_LISTED_TESTS])])
    raise UsageError(f"{len(failed):,} tests {of_node}failed in the last run.", hint=hint)


COMMAND = Spec(
    "why",
    help="Trace a failed test to the line that caused it.",
    handle=handle,
    flags=(flags.TEXT_OR_JSON, CONNECT),
    arguments=("[TEST]",),
    example="unique_orders_order_id",
)
