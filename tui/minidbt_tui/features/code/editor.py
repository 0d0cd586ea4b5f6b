"""The command that opens the user's editor at a line."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from minidbt.errors import UsageError

_PLACE_AFTER_GOTO = ("code", "code-insiders", "codium", "cursor", "windsurf")
_PLACE_AFTER_COLON = ("subl", "zed", "hx", "helix")


def editor_command(path: Path, line: int) -> list[str]:
    chosen = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    is_windows = os.name == "nt"
    default = "notepad" if is_windows else "vi"
    try:
        words = shlex.split(chosen or default, posix=not is_windows)
    except ValueError as error:
        message = f"The editor's command cannot be read: {error}."
        raise UsageError(message, hint="Check $VISUAL and $EDITOR.") from None
    name = Path(words[0]).stem
    if name in _PLACE_AFTER_GOTO:
        return [*words, "--goto", f"{path}:{line}"]
    if name in _PLACE_AFTER_COLON:
        return [*words, f"{path}:{line}"]
    if name == "notepad":  # it takes no line number
        return [*words, str(path)]
    return [*words, f"+{line}", str(path)]
