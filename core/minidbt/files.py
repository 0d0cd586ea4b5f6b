"""Reading users' files, from the disk or elsewhere, and writing ours so that nobody sees half of one."""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import Literal, Protocol

from minidbt.errors import EncodingError, ProjectError

EntryKind = Literal["file", "folder", "linked folder"]


class FileSource(Protocol):
    """Where a project's files are read from. A path is the one that the file would have on the disk.

    `list_folder` and `read_bytes` raise the `OSError` that the disk would.
    """

    # Sources with different names have separate parse caches, so that one does not evict another's
    # entries. The cache needs no times or sizes: it goes by each file's content.
    cache_name: str

    def list_folder(self, folder: str | Path) -> dict[str, EntryKind]:
        """What is directly in the folder, by name, in any order."""

    def is_file(self, path: str | Path) -> bool: ...

    def read_bytes(self, path: str | Path) -> bytes: ...


class Disk:
    """The files as they are now."""

    cache_name = "disk"

    def list_folder(self, folder: str | Path) -> dict[str, EntryKind]:
        with os.scandir(folder) as entries:
            return {entry.name: _kind_of(entry) for entry in entries}

    def is_file(self, path: str | Path) -> bool:
        return Path(path).is_file()

    def read_bytes(self, path: str | Path) -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.read()


DISK = Disk()


def _kind_of(entry: os.DirEntry[str]) -> EntryKind:
    if entry.is_symlink():
        return "linked folder" if os.path.isdir(entry) else "file"
    return "folder" if entry.is_dir() else "file"


def read_text(
    path: str | Path,
    shown: str,
    source: FileSource = DISK,
    encoding: str = "utf-8-sig",
    errors: str = "strict",
) -> str:
    """A user's file. Raises a `ProjectError` that names it as `shown`."""
    try:
        return source.read_bytes(path).decode(encoding, errors)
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
