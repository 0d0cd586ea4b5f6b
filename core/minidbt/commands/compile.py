"""`minidbt compile`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.offline import CONNECT, connect_if_asked
from minidbt.commands.shared.running import CANNOT_RENDER, exit_code, follow, rendered_fields, rendered_name
from minidbt.commands.shared.spec import Spec
from minidbt.report.offline import assumptions_summary
from minidbt.report.text import paragraph
from minidbt.report.units import compact_duration
from minidbt.resources.words import counted


def handle(call: CommandCall) -> int:
    call.output.results_only = True
    request = call.request()
    connect_if_asked(call)
    finished = follow(call, request, brief=True)
    words = request.selected_words
    for result in finished.results:
        if result.compiled_sql is not None and (request.inline or _is_named(call, result.unique_id, words)):
            _print_sql(call, result.unique_id, result.compiled_sql)
    if finished.success:
        nodes = "the query" if request.inline else counted(len(finished.results), "node")
        call.output.note(("Compiled", "bold"), f" {nodes} in {compact_duration(finished.seconds)}")
    if summary := assumptions_summary(finished.results):
        call.output.note((summary, "warning"))
    return exit_code(call, finished, CANNOT_RENDER)


def _is_named(call: CommandCall, unique_id: str, words: set[str]) -> bool:
    """Whether the node was selected by its own name or file."""
    node = call.session.manifest.nodes.get(unique_id)
    return node is not None and not words.isdisjoint((node.name, node.label, node.file))


def _print_sql(call: CommandCall, unique_id: str, sql: str) -> None:
    output = call.output
    document, of_event = rendered_fields(call, unique_id)
    document["compiled"] = sql
    if call.flag("output") == "json":
        output.document("CompiledNode", document, of_event)
    elif output.is_live or output.json:
        output.note((rendered_name(call, unique_id), "bold"))
        output.say([*paragraph(sql.strip("\n")), []], "result", "CompiledNode", document | of_event)
    else:
        output.write(sql.strip("\n") + "\n")  # not escaped, since it may be piped to a database


COMMAND = Spec(
    "compile",
    help="Render SQL into target/compiled.",
    handle=handle,
    flags=(
        *flags.RENDERING,
        CONNECT,
        flags.EMPTY,
        Flag(
            "--inject-ephemeral-ctes",
            "switch",
            "Put ephemeral parents into the SQL as CTEs.",
            on_by_default=True,
        ),
    ),
    runs="compile",
    example="--select orders",
)
