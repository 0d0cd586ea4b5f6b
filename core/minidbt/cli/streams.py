"""Lines as a terminal's colour codes, and writing to a stream whose reader may have gone."""

from __future__ import annotations

import errno
import os
from typing import TextIO

from minidbt.report.text import Line, escaped

_CODES = {"bold": 1, "muted": 2, "faint": 2, "error": 31, "success": 32, "warning": 33, "primary": 36}


def render(line: Line, colour: bool = False) -> str:
    """The line as text, with colour codes if asked for. Control characters in it are escaped."""
    if not colour:
        return escaped("".join([text for text, _ in line]))
    parts = []
    for text, roles in line:
        if text and roles:
            codes = ";".join(str(_CODES[role]) for role in roles.split())
            parts.append(f"\x1b[{codes}m{escaped(text)}\x1b[0m")
        else:
            parts.append(escaped(text))
    return "".join(parts)


def write_through(stream: TextIO, text: str) -> None:
    """Write and flush. A closed pipe or terminal is not an error."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):
            raise
        # The reader has gone. Discard later output, so that the work can still finish or stop gracefully.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
