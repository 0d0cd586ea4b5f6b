"""`minidbt run-operation`."""

from __future__ import annotations

from minidbt.commands.shared import flags
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.running import run_nodes
from minidbt.commands.shared.spec import Spec
from minidbt.errors import UsageError
from minidbt.resources.nodes import Json


def _check(given: Json) -> None:
    if ("argument" in given) == bool(given.get("sql")):
        message = "`minidbt run-operation` needs either a MACRO or --sql."
        raise UsageError(message, hint="See `minidbt run-operation --help`.")
    if given.get("sql") and given.get("macro_args"):
        raise UsageError("--args and --sql cannot be used together.", hint="--args is for a macro.")


COMMAND = Spec(
    "run-operation",
    help="Call a macro, or run some SQL.",
    handle=run_nodes,
    flags=(
        Flag("--args", "yaml", "The macro's arguments, as YAML.", key="macro_args"),
        Flag("--sql", "text", "SQL to run and commit, in place of a macro. It may call ref() and macros."),
        flags.THREADS,
    ),
    runs="run-operation",
    arguments=("[MACRO]",),
    example="grant_select --args '{role: reporter}'",
    check=_check,
)
