"""The version of the data files that a query or a seed reads."""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from minidbt.runner.reuse.record import fingerprint

_READ_BYTES = 4_000_000  # how much of one pattern's files is hashed; the rest go by size and times
# How far apart two writes must be to get different file times, on a usual and on a coarse file system.
_CLOCK_TICK_NS = 20_000_000
_COARSE_CLOCK_TICK_NS = 2_000_000_000
# A URL, or a pattern with a backslash before a wildcard.
_NOT_FOLLOWED = re.compile(r"[A-Za-z][A-Za-z0-9_+]+:|.*\\[*?\[]")


def pattern_version(pattern: str, folders: Iterable[Path]) -> str | None:
    """A version of the files that a path or glob matches in any of `folders`.

    None if it matches nothing, or anything but plain files on this machine.
    """
    import glob

    if _NOT_FOLLOWED.match(pattern):
        return None
    pattern = os.path.expanduser(pattern)
    found: set[str] = set()
    for folder in folders:
        matches = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)
        found.update(os.path.join(folder, match) for match in matches)
        if os.path.exists(literal := os.path.join(folder, pattern)):
            found.add(literal)
    if "**" in pattern:
        found = {path for path in found if not os.path.isdir(path)}
    return files_version(sorted(found)) if found else None


def files_version(paths: Iterable[str]) -> str | None:
    """A fingerprint that changes whenever one of the files does. None unless all are readable plain files."""
    parts = []
    budget = _READ_BYTES
    try:
        for path in paths:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                return None
            if status.st_size <= budget:
                budget -= status.st_size
                parts.append((path, fingerprint(Path(path).read_bytes())))
            elif _too_recent(status):
                parts.append((path, os.urandom(8).hex()))  # equal to no other version
            else:
                metadata = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                parts.append((path, metadata))
    except OSError:
        return None
    return fingerprint(repr(parts))


def _too_recent(status: os.stat_result) -> bool:
    """Whether another write could still come within the same tick, and leave the times as they are."""
    has_fine_times = status.st_ctime_ns % 1_000_000 != 0  # it has digits below a millisecond
    tick = _CLOCK_TICK_NS if has_fine_times else _COARSE_CLOCK_TICK_NS
    return time.time_ns() - status.st_ctime_ns < tick
