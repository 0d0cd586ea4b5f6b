"""Tells when a project's files are saved."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

_SUFFIXES = (".sql", ".yml", ".yaml", ".csv", ".md", ".py", ".js", ".json", ".jinja", ".j2", ".jinja2")
_DOT_FILES = (".env", ".dbtignore")
_NOT_THE_PROJECT = ("logs", "node_modules", "__pycache__")
_QUIET_MILLISECONDS = 300


class Watcher:
    """Calls `saved` and `failed` from threads of its own."""

    def __init__(self, saved: Callable[[set[Path]], object], failed: Callable[[Exception], object]) -> None:
        self._saved = saved
        self._failed = failed
        self._watched: tuple[list[Path], list[Path]] = ([], [])
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def watch(self, root: Path, artifacts: Path, outside: Iterable[Path | None], since: float) -> None:
        """Start or update the watch. Saves made after `since`, but before it began, are reported too.

        `outside` are files that may lie elsewhere: the profiles and `.env`.
        Artifacts and virtual environments are left out: they are large, and builds write to the first.
        """
        shallow = sorted({root, *(file.parent for file in outside if file and file.parent.is_dir())})
        deep = [
            folder
            for folder in sorted(root.iterdir())
            if folder.is_dir()
            and folder != artifacts
            and not (folder.name.startswith(".") or folder.name in _NOT_THE_PROJECT)
            and not (folder / "pyvenv.cfg").exists()
        ]
        if (shallow, deep) == self._watched:
            return
        self._stop.set()
        self._watched = (shallow, deep)
        self._stop = threading.Event()
        for folders, recursive in ((shallow, False), (deep, True)):
            if folders:
                arguments = (folders, recursive, artifacts, since, self._stop)
                self._threads.append(threading.Thread(target=self._run, args=arguments, daemon=True))
                self._threads[-1].start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(1)

    def _run(
        self, folders: list[Path], recursive: bool, artifacts: Path, since: float, stop: threading.Event
    ) -> None:
        from watchfiles import watch

        def matters(_: object, name: str) -> bool:
            path = Path(name)
            if path.name in _DOT_FILES:
                return not path.is_dir()
            if path.name.startswith(".") or path.name in _NOT_THE_PROJECT or path.is_relative_to(artifacts):
                return False
            # A folder that is moved or removed is reported without its files.
            return path.suffix in _SUFFIXES or (not path.suffix and not path.is_file())

        try:
            batches = watch(
                *folders,
                watch_filter=matters,
                debounce=300,
                step=10,
                stop_event=stop,
                recursive=recursive,
                ignore_permission_denied=True,
                rust_timeout=_QUIET_MILLISECONDS,
                yield_on_timeout=True,
            )
            for number, changes in enumerate(batches):
                paths = {Path(name) for _, name in changes}
                # A folder that is removed and made again is no longer watched.
                if not paths.isdisjoint(self._watched[1]):
                    self._watched = ([], [])
                if number == 0:  # only now is it certain that the watch has begun
                    paths |= {
                        Path(name) for name in _written(folders, recursive, since) if matters(None, name)
                    }
                if paths:
                    self._saved(paths)
        except Exception as error:
            self._failed(error)


def _written(folders: list[Path], recursive: bool, since: float) -> Iterator[str]:
    """The files that were modified after `since`. A time in the future does not count."""
    for folder in folders:
        walk = os.walk(folder) if recursive else islice(os.walk(folder), 1)
        for parent, _, names in walk:
            for path in (os.path.join(parent, name) for name in names):
                with suppress(OSError):
                    if since < os.stat(path).st_mtime <= time.time():
                        yield path
