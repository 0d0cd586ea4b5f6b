"""`minidbt docs serve`."""

from __future__ import annotations

import threading

from minidbt.commands.shared.call import CommandCall, short_path
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.resources.times import SIGNAL_CHECK_SECONDS


def handle(call: CommandCall) -> int:
    from minidbt.commands.shared.docs_server import DocsServer

    call.apply_project_flags()
    folder = call.session.project.target_path
    if not (folder / "index.html").is_file():
        hint = f"Run `{call.follow_up('docs', 'generate')}` first."
        raise UsageError(f"There is no page in {short_path(folder)} yet.", hint=hint)
    server = DocsServer(folder, call.flag("host", "127.0.0.1"), call.flag("port", 8080))
    with server, call.cancellation.cancelling(server.shutdown):
        line = [("Serving the docs at ", ""), (server.url, "primary"), (" (Ctrl+C stops)", "muted")]
        call.output.say([line], "result", "Serving", {"url": server.url})
        if call.flag("browser", call.output.is_live):
            import webbrowser

            # A browser that runs in the terminal returns only once it has been served.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever(SIGNAL_CHECK_SECONDS)
    return 0


COMMAND = Spec(
    "docs serve",
    help="Serve the documentation page on this machine.",
    handle=handle,
    flags=(
        Flag("--port", "number", "Default: 8080. With 0, any free port."),
        Flag("--host", "text", "A loopback address. Default: 127.0.0.1.", variable="HOST"),
        Flag("--browser", "switch", "Open the page in a browser.", on_by_default=True),
    ),
)
