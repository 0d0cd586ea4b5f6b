"""The entry point: it sets up the process, runs one command, and exits."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

_KILLED = 128  # exit codes above this say which signal it was


def main() -> NoReturn:
    # A load makes millions of objects that live to the end, and each collection would walk them all.
    gc.set_threshold(200_000, 30, 100)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: SIM115 (it is None if it was closed)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        setattr(sys, name, stream)
    code = 2
    # Registered first, so it runs last: threads have ended and other exit handlers have run.
    atexit.register(lambda: _exit_now(code))
    try:
        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        code = _KILLED + 2
    if code > _KILLED:
        _exit_now(code)  # without waiting for a thread that would not stop
    sys.exit(code)


def _exit_now(code: int) -> None:
    """Exit without freeing every object, which takes longer than a small build's SQL."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(code)


def run(words: Sequence[str]) -> int:
    """Do what the words say, and give the exit code."""
    from minidbt.cli.console import Console
    from minidbt.cli.signals import Signals
    from minidbt.commands.shared.dispatch import COULD_NOT_RUN, dispatch, reporting_errors
    from minidbt.commands.shared.options import COMPLETION_VARIABLE, ClickGroup
    from minidbt.commands.shared.variables import set_other_names
    from minidbt.session import export_env_file

    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from click.shell_completion import shell_complete

        return shell_complete(ClickGroup(), {}, "minidbt", COMPLETION_VARIABLE, instruction)
    console = Console()
    signals = Signals()

    def command() -> int:
        with signals.installed():
            export_env_file()  # first, since it may set the variables of flags
            set_other_names(os.environ)
            return dispatch(words, console, signals)

    try:
        return reporting_errors(command, console, signals)
    except Exception as error:
        from minidbt.cli.crash import report_crash

        report_crash(error, console)
        return COULD_NOT_RUN


if __name__ == "__main__":
    main()
