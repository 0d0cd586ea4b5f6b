"""Reports a bug in minidbt: a short message, and the traceback in a file."""

from __future__ import annotations

import os
import platform
import tempfile
import traceback

from minidbt import __version__
from minidbt.cli.console import Console
from minidbt.errors import Problem
from minidbt.report.text import paragraph
from minidbt.resources.secrets import Secrets
from minidbt.session import cache_home


def report_crash(error: Exception, console: Console) -> None:
    def masked(text: str) -> str:
        # The session may not exist yet, so the environment's secrets are hidden here too.
        return console.mask(Secrets().mask(text))

    trace = masked("".join(traceback.format_exception(error)))
    if os.environ.get("MINIDBT_TRACEBACK"):
        console.say(paragraph(trace), "error", "Traceback", aside=True)
    try:
        hint = f"This is a bug in minidbt. Please report it with {_save(trace)}"
    except OSError:
        hint = "This is a bug in minidbt. Set MINIDBT_TRACEBACK=1 to see where."
    summary = masked(f"{type(error).__name__}: {error}").partition("\n")[0][:300]
    console.error(Problem(f"minidbt stopped unexpectedly ({summary}).", hint=hint))


def _save(trace: str) -> str:
    folder = cache_home() / "crashes"
    folder.mkdir(parents=True, exist_ok=True)
    about = f"minidbt {__version__}, Python {platform.python_version()}, {platform.platform()}"
    with tempfile.NamedTemporaryFile(
        "w",
        encoding="utf-8",
        errors="backslashreplace",
        dir=folder,
        prefix="crash-",
        suffix=".txt",
        delete=False,
    ) as file:
        file.write(f"{about}\n\n{trace}")
    return file.name
