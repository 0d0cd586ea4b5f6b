"""`minidbt retry`."""

from __future__ import annotations

from msgspec.structs import replace

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.running import exit_code, follow
from minidbt.commands.shared.spec import Spec


def handle(call: CommandCall) -> int:
    folder = call.take_flag("state")  # where the run is recorded; that run's own --state still applies
    earlier = call.session.retry_request(folder, warned=call.flag("warn_error", False))
    call.use_session(call.session.for_request(earlier))
    asked = call.command_line.request_fields()
    call.apply_project_flags()
    fields = call.command_line.request_fields() | {"other_flags": call.other_flags()}
    # For warnings, this command's own flags come first, then the earlier run's, then the project's `flags:`.
    if "warn_error" in asked or "warn_error_options" in asked:
        earlier = replace(earlier, warn_error=False, warn_error_options={})
    for name in ("warn_error", "warn_error_options"):
        if getattr(earlier, name):
            fields.pop(name, None)
    nothing_left = earlier.only == ()
    if nothing_left:
        call.output.note("Nothing to retry: the last command left nothing failed or skipped.")
    return exit_code(call, follow(call, replace(earlier, **fields), brief=nothing_left))


COMMAND = Spec(
    "retry",
    help="Run what the last run left failed or skipped.",
    handle=handle,
    flags=(flags.THREADS, flags.FAIL_FAST, flags.FULL_REFRESH, flags.REUSE),
)
