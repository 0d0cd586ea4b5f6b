"""`minidbt show`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.running import CANNOT_RENDER, exit_code, follow, rendered_name
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.report.tables import table
from minidbt.resources.nodes import Json
from minidbt.resources.words import counted


def handle(call: CommandCall) -> int:
    output = call.output
    output.results_only = True
    request = call.request()
    finished = follow(call, request, brief=True)
    fetched = {result.unique_id: result.rows for result in finished.results if result.rows is not None}
    words = request.selected_words
    # Tests that only came along with a model are not what was asked for.
    asked = [each for each in fetched if not each.startswith("test.") or rendered_name(call, each) in words]
    for index, unique_id in enumerate(asked or fetched):
        name = rendered_name(call, unique_id)
        rows = fetched[unique_id]
        data = {"node": name, "show": [dict(zip(rows.columns, row, strict=False)) for row in rows.data]}
        if call.flag("output") == "json":
            output.document("ShowNode", data)
            continue
        size = counted(len(rows.data), "row")
        if rows.truncated:
            size = f"first {size}; --limit shows more"
        heading = [(name, "bold"), (f" · {size}", "muted")]
        output.say([[], heading] if index else [heading])
        output.say(table(rows, "", output.room, output.mask), "result", "ShowNode", data)
    return exit_code(call, finished, CANNOT_RENDER)


def _check(given: Json) -> None:
    if given.keys().isdisjoint({"select", "selector", "inline", "inline_direct"}):
        raise UsageError("`minidbt show` needs --select or --inline.", hint="minidbt show --select orders")


COMMAND = Spec(
    "show",
    help="Print the first rows of a node or a query.",
    handle=handle,
    flags=(
        *flags.RENDERING,
        Flag("--limit", "number", "How many rows; -1 for all. Default: 5.", minimum=-1),
        Flag("--inline-direct", "text", "Like --inline, but without Jinja."),
    ),
    runs="show",
    example="--inline \"select count(*) from {{ ref('orders') }}\"",
    check=_check,
)
