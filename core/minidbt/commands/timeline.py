"""`minidbt timeline`."""

from __future__ import annotations

from msgspec.structs import asdict

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.report.kinds import short_kind_words
from minidbt.report.run_time import limit, measure
from minidbt.report.timeline import run_heading, timeline_sections

_LISTED_NODES = 10


def handle(call: CommandCall) -> int:
    session = call.session
    output = call.output
    output.results_only = True
    request = call.request()
    manifest = session.load(request)
    run = session.last_run(request.state)
    entries = session.timeline(run) if run else []
    if not (run and entries):
        raise UsageError("No run with timed nodes is recorded.", hint="`minidbt build` records one.")
    seconds = max(run.seconds, *(entry.start + entry.seconds for entry in entries), 1e-9)
    load = measure(entries)
    verdict = limit(entries, load, seconds, call.label)
    if call.wants_json:
        nodes = [asdict(each) | {"own_seconds": load.shares[each.unique_id]} for each in entries]
        facts = {"command": run.command, "seconds": seconds, "threads": load.most_at_once}
        output.document("Timeline", facts | {"explanation": verdict, "nodes": nodes})
        return 0

    def kind(unique_id: str) -> str:
        node = manifest.nodes.get(unique_id)
        return short_kind_words(node) if node else unique_id.partition(".")[0]

    most = call.flag("limit", _LISTED_NODES)
    sections = timeline_sections(entries, load, call.label, kind, None if most < 0 else most)
    output.say([run_heading(run, seconds, load), [(verdict, "bold")], *sections], "result")
    return 0


COMMAND = Spec(
    "timeline",
    help="Say where the last run's time went.",
    handle=handle,
    flags=(
        Flag("--limit", "number", "How many nodes in each list; -1 for all. Default: 10.", minimum=-1),
        flags.TEXT_OR_JSON,
    ),
    example="--limit 20",
)
