"""`minidbt docs generate`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall, short_path
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.offline import CONNECT
from minidbt.commands.shared.running import CANNOT_RENDER, exit_code, follow
from minidbt.commands.shared.spec import Spec


def handle(call: CommandCall) -> int:
    request = call.request()
    code = 0
    compiles = call.flag("compile", True)
    is_empty = call.flag("empty_catalog", False)
    if call.flag("connect") or not is_empty:  # there is no catalog offline, so it waits as a build does
        call.cancellation.wait_for(call.session.check_connection)
    if compiles:
        finished = follow(call, request, brief=True)
        code = exit_code(call, finished, CANNOT_RENDER)
        if finished.error or finished.cancelled:  # a node that fails only lacks its compiled SQL on the page
            return code
    else:
        call.session.load(request)
    selecting = request if compiles else None  # as in dbt, only a compile selects
    page = call.cancellation.wait_for(lambda: call.session.generate_docs(is_empty, selecting))
    if call.flag("static"):
        page.with_name("static_index.html").write_bytes(page.read_bytes())
    call.output.note(("Wrote ", "bold"), (short_path(page), "primary"))
    call.output.note(("Open it in a browser, or run: ", "muted"), call.follow_up("docs", "serve"))
    return code


COMMAND = Spec(
    "docs generate",
    help="Write the catalog and the documentation page.",
    handle=handle,
    flags=(
        *flags.SELECTION,
        flags.THREADS,
        CONNECT,
        Flag("--empty-catalog", "button", "Do not read columns and types from the warehouse."),
        Flag(
            "--compile",
            "switch",
            "With --no-compile, leave compiled SQL out, and manifest.json as it is.",
            on_by_default=True,
        ),
        Flag("--static", "button", "Also save the page as static_index.html."),
    ),
    runs="generate",
)
