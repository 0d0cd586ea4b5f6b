"""Tells when a project's files are saved."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path

_SUFFIXES = (".sql", ".yml", ".yaml", ".csv", ".md", ".py", ".jinja", ".j2", ".jinja2")
_NOT_THE_PROJECT = ("logs", "node_modules", "__pycache__")


class Watcher:
    """Calls `saved` and `failed` from threads of its own."""

    def __init__(self, saved: Callable[[set[Path]], object], failed: Callable[[Exception], object]) -> None:
        self._saved, self._failed = saved, failed
        self._watched: tuple[list[Path], list[Path]] = ([], [])
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def watch(self, root: Path, artifacts: Path, profiles: Path | None) -> None:
        """Artifacts and virtual environments are left out: they are large, and builds write to the first."""
        shallow = sorted({root, profiles.parent if profiles else root})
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
        self._watched, self._stop = (shallow, deep), threading.Event()
        for folders, recursive in ((shallow, False), (deep, True)):
            if folders:
                arguments = (folders, recursive, artifacts, self._stop)
                self._threads.append(threading.Thread(target=self._run, args=arguments, daemon=True))
                self._threads[-1].start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(1)

    def _run(self, folders: list[Path], recursive: bool, artifacts: Path, stop: threading.Event) -> None:
        from watchfiles import watch

        def matters(_: object, name: str) -> bool:
            path = Path(name)
            if path.name.startswith(".") or path.name in _NOT_THE_PROJECT or path.is_relative_to(artifacts):
                return False
            # A folder that is moved or removed is reported without its files.
            return path.suffix in _SUFFIXES or (not path.suffix and not path.is_file())

        try:
            for changes in watch(
                *folders, watch_filter=matters, debounce=300, step=10, stop_event=stop, recursive=recursive,
                ignore_permission_denied=True,
            ):  # fmt: skip
                paths = {Path(name) for _, name in changes}
                # A folder that is removed and made again is no longer watched.
                if not paths.isdisjoint(self._watched[1]):
                    self._watched = ([], [])
                self._saved(paths)
        except Exception as error:
            self._failed(error)
