"""Each node's SQL under target/compiled and target/run, at the path that dbt would use."""

from __future__ import annotations

import errno
import os
import threading

from minidbt.context.workspace import Workspace
from minidbt.resources.nodes import Node
from minidbt.resources.secrets import Secrets

_DELAY_SECONDS = 0.5


class SqlFiles:
    """Writes the files in batches on a timer thread, so that the workers do not wait for the disk."""

    def __init__(self, workspace: Workspace, secrets: Secrets) -> None:
        self._nodes = workspace.manifest.nodes
        self._secrets = secrets
        self._root = str(workspace.project.target_path)
        self._pending: dict[str, str] = {}  # from path to SQL
        self._timer: threading.Timer | None = None
        self._queueing = threading.Lock()
        self._writing = threading.Lock()
        self._disk_full: OSError | None = None

    def write(self, folder: str, node: Node, sql: str, period: str | None = None) -> None:
        """Queue a file under "compiled" or "run". A node that is not in the manifest gets none.

        The SQL of one batch, named by its `period`, goes into a folder beside the model's own file.
        """
        if node.unique_id not in self._nodes:
            return
        file = node.compiled_file
        if period:
            stem, extension = os.path.splitext(file)
            file = f"{stem}/{os.path.basename(stem)}_{period}{extension}"
        with self._queueing:
            self._pending[f"{self._root}/{folder}/{file}"] = sql
            if self._timer is None:
                self._timer = threading.Timer(_DELAY_SECONDS, self._write_pending)
                self._timer.start()

    def flush(self) -> None:
        """Write what is queued. Only a full disk raises, since nothing depends on these files."""
        self._write_pending()
        error = self._disk_full
        self._disk_full = None
        if error:
            raise error

    def _write_pending(self) -> None:
        with self._writing:
            with self._queueing:
                pending = self._pending
                self._pending = {}
                timer = self._timer
                self._timer = None
            if timer:
                timer.cancel()
            for path, sql in pending.items():
                try:
                    _write(path, self._secrets.mask_code(sql).encode(errors="replace"))
                except OSError as error:
                    if error.errno == errno.ENOSPC:
                        self._disk_full = error


def _write(path: str, content: bytes) -> None:
    try:
        _update(path, content)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        _update(path, content)
    except NotADirectoryError:
        # The file of an earlier run is in the way, such as that of a snapshot whose file is now a folder.
        folder = os.path.dirname(path)
        os.unlink(folder)
        os.mkdir(folder)
        _update(path, content)


def _update(path: str, content: bytes) -> None:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0), 0o666)
    try:
        # Most files are unchanged since the last run, and reading one costs a fraction of writing it.
        old = os.read(descriptor, len(content) + 1)
        if old != content:
            if old:
                os.ftruncate(descriptor, 0)
            os.write(descriptor, content)
    finally:
        os.close(descriptor)
