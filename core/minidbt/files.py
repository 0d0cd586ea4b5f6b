"""Reading users' files, and writing ours so that nobody sees half of one."""

from __future__ import annotations

import os
import threading
from pathlib import Path

from minidbt.errors import EncodingError, ProjectError


def read_text(path: str | Path, shown: str, encoding: str = "utf-8-sig", errors: str = "strict") -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(encoding, errors)
    except OSError as error:
        raise ProjectError(f"This file cannot be read: {error.strerror}.", shown) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        hint = 'Save it as "CSV UTF-8".' if shown.lower().endswith(".csv") else "Save it as UTF-8."
        raise EncodingError("This file is not UTF-8 text.", shown, line, hint) from None


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
