"""`minidbt lineage`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.offline import CONNECT, connect_if_asked, warn_if_offline
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.report.lineage import formula, lineage_sides, source_lines
from minidbt.resources.nodes import Node

_DEEPEST_INDENT = 20


def handle(call: CommandCall) -> int:
    call.output.results_only = True
    manifest = call.session.load(call.request())
    name = call.flag("argument")
    column = call.flag("second_argument")
    known = {each for node in manifest.nodes.values() for each in (node.unique_id, node.label)}
    if column is None and name not in known and name.rpartition(".")[0] in known:
        name, _, column = name.rpartition(".")  # MODEL.COLUMN, as the result spells it
    node = manifest.find(name)
    connect_if_asked(call)
    if column is None:
        _print_all_columns(call, node)
    else:
        _print_column(call, node, column)
    warn_if_offline(call)
    return 0


def _print_column(call: CommandCall, node: Node, column: str) -> None:
    output = call.output
    lineage = call.cancellation.wait_for(lambda: call.session.lineage(node.unique_id, column))
    if call.wants_json:
        output.document("Lineage", lineage)
        return
    lines = [[(f"{node.label}.{column}", "bold"), formula(output.mask(lineage.expression))]]
    for side in lineage_sides(lineage, call.label, output.mask, _DEEPEST_INDENT):
        lines += [[], [(side.heading, "")]]
        lines += [line for _, line in side.links]
        lines += [[(output.mask(gap), "muted")] for gap in side.gaps]
    output.say(lines, "result")


def _print_all_columns(call: CommandCall, node: Node) -> None:
    output = call.output
    columns = call.cancellation.wait_for(lambda: call.session.column_sources(node.unique_id))
    if not columns:
        raise UsageError(f"The columns of '{node.label}' are not known.", node.file, hint="Does it build?")
    if call.wants_json:
        output.document("ColumnSources", {"columns": columns})
    else:
        output.say([[(node.label, "bold")], [], *source_lines(columns, call.label, output.mask)], "result")


COMMAND = Spec(
    "lineage",
    help="Say where a column comes from, and where it goes.",
    handle=handle,
    flags=(flags.TEXT_OR_JSON, CONNECT),
    arguments=("MODEL", "[COLUMN]"),
    example="orders amount",
)
