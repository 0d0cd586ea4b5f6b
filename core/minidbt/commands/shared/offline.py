"""For the commands that only look: `--connect`, and saying that they are offline."""

from __future__ import annotations

from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.flags import with_variable
from minidbt.errors import offline_warning
from minidbt.session import report_warnings

CONNECT = with_variable(
    "--connect", "switch", "Sign in first, however long that takes, and fail rather than work offline."
)


def connect_if_asked(call: CommandCall) -> None:
    if call.flag("connect"):
        call.cancellation.wait_for(call.session.check_connection)


def warn_if_offline(call: CommandCall) -> None:
    if cause := call.session.why_offline:
        report_warnings([offline_warning(cause)], call.request(), call.output.warn_of)
