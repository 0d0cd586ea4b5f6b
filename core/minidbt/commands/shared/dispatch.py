"""Runs the command that some words name, and turns its errors into a message and an exit code."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from minidbt.commands.shared.index import spec_of
from minidbt.commands.shared.parsing import HelpText, parse
from minidbt.errors import Cancelled, MinidbtError, Problem

if TYPE_CHECKING:
    from minidbt.commands.shared.cancellation import Cancellation
    from minidbt.commands.shared.output import CommandOutput

COULD_NOT_RUN = 2
# In the JSON log of `ls`, each line is a node. The others are not commands of dbt.
_WITHOUT_VERSION_LINE = ("ls", "why", "lineage", "timeline", "plan", "completion")


def dispatch(words: Sequence[str], output: CommandOutput, cancellation: Cancellation) -> int:
    """Do what the words say, and give the exit code."""
    line = parse(words)
    if isinstance(line, HelpText):
        output.write(f"{line.text}\n")
        return 0
    from minidbt.commands.shared.call import CommandCall  # --version does without what it imports

    began = time.monotonic()
    output.version_is_due = line.name not in _WITHOUT_VERSION_LINE
    output.configure(line.given)
    call = CommandCall(line._replace(words=tuple(words)), output, cancellation)
    code = reporting_errors(lambda: spec_of(line.name).handle(call), output, cancellation)
    data = {
        "command": f"minidbt {line.name}",
        "success": code == 0,
        "completed_at": datetime.now(UTC),
        "elapsed": time.monotonic() - began,
    }
    output.event("CommandCompleted", "debug", f"minidbt {line.name} ends with exit code {code}", data)
    return code


def reporting_errors(work: Callable[[], int], output: CommandOutput, cancellation: Cancellation) -> int:
    """Call `work` for its exit code. An expected error is printed and gives a code; a bug is raised."""
    try:
        return work()
    except (KeyboardInterrupt, Cancelled):
        output.cancelled()
        return cancellation.exit_code
    except MinidbtError as error:
        output.errors(error.problems)
    except OSError as error:
        if not error.strerror:
            raise
        # A full disk or a denied permission is not a bug in minidbt.
        place = output.mask(str(error.filename)) if error.filename else None
        output.error(Problem(f"{error.strerror}.", place))
    return COULD_NOT_RUN
