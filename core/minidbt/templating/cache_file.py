"""A file in the user's cache folder. Losing it costs only time, so no fault in it is an error."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from zlib import crc32

from minidbt import __version__
from minidbt.files import write_atomically

CACHE_FORMAT = 1
_CHECKSUM_SIZE = 4


def cache_home() -> Path:
    if chosen := os.environ.get("MINIDBT_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("minidbt")


def cache_folder(project_root: Path, source_name: str) -> Path:
    """The folder for one project's caches, with its files read from the source of that name."""
    digest = sha256(os.fsencode(project_root)).hexdigest()[:16]
    return cache_home() / f"{digest}-{source_name}"


@cache
def engine_stamp(*plugin_sources: Path) -> str:
    """Changes with the engine's code, which an install from git does without a new version.

    `plugin_sources` are the packages and modules of an outside adapter, whose code counts too.
    """
    if not plugin_sources:
        return f"{__version__} {source_fingerprint(Path(__file__).parents[1])}"
    return " ".join([engine_stamp(), *map(_plugin_fingerprint, plugin_sources)])


def _plugin_fingerprint(source: Path) -> str:
    if source.is_dir():
        return source_fingerprint(source)
    # A module that is no file of its own is within an archive.
    file = next(path for path in (source, *source.parents) if path.exists())
    status = file.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def source_fingerprint(folder: str | Path) -> str:
    """Changes when a Python file at any depth of the folder is edited, added, removed or moved."""
    parts = []
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            status = entry.stat()
            parts.append(f"{entry.name} {status.st_size} {status.st_mtime_ns}")
        elif entry.is_dir() and entry.name != "__pycache__":
            parts.append(f"{entry.name} {source_fingerprint(entry.path)}")
    return sha256(os.fsencode("\n".join(sorted(parts)))).hexdigest()


class CacheFile:
    """Its content is given back only if it is whole, and was written under the same `conditions`."""

    def __init__(self, folder: Path | None, name: str, conditions: str) -> None:
        self._path = folder / name if folder else None
        self._header = sha256(f"{CACHE_FORMAT} {engine_stamp()} {conditions}".encode()).digest()

    def read(self) -> memoryview | None:
        if self._path is None:
            return None
        seal_size = len(self._header) + _CHECKSUM_SIZE
        with suppress(OSError):
            stored = memoryview(self._path.read_bytes())
            content = stored[seal_size:]
            if stored[:seal_size] == self._seal(content):
                return content
        return None

    def write(self, content: bytes) -> None:
        if self._path:
            with suppress(OSError):
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(self._path, self._seal(content) + content)

    def _seal(self, content: bytes | memoryview) -> bytes:
        return self._header + crc32(content).to_bytes(_CHECKSUM_SIZE)
