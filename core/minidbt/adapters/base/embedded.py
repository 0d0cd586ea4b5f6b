"""What the warehouses that run inside this process share: local paths, and how to stop a query."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from minidbt.adapters.base.adapter import Adapter, configured_indexes
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation
from minidbt.errors import DatabaseError, Problem, did_you_mean
from minidbt.resources.nodes import Json
from minidbt.resources.project import Target

MEMORY = ":memory:"
LOCK_WAIT_SECONDS = 2.0

_Value = TypeVar("_Value")


class EmbeddedAdapter(Adapter):
    profile_keys: ClassVar[tuple[str, ...]]

    def __init__(self, target: Target, root: Path, quoting: Mapping[str, bool] | None = None) -> None:
        super().__init__(target, root, quoting)
        self.working_folder = Path.cwd()

    def local_path(self, written: str) -> Path:
        """Where a relative path leads.

        dbt starts from the working folder. So do we when it holds the profile, or when it holds the
        project and alone has the file. A project opened from anywhere else gets its own file, not a namesake.
        """
        path = Path(written).expanduser()
        folder = self.working_folder
        here = folder / path
        in_project = self.root.absolute() / path
        if self.target.profiles_file.resolve().parent == folder:
            return here
        above = self.root.resolve().is_relative_to(folder) and not (folder / "dbt_project.yml").exists()
        return here if above and here.exists() and not in_project.exists() else in_project

    def after_create_sql(self, relation: Relation, config: Json) -> list[str]:
        statements = []
        for create, columns, _ in configured_indexes(config) if relation.is_table else ():
            # A table that was renamed keeps its indexes, and so their names.
            name = relation.replace_path(identifier=f"{relation.identifier}_{os.urandom(4).hex()}")
            statements.append(f"{create} {self.index_on(name, relation)} ({columns})")
        return statements

    def index_on(self, index: Relation, table: Relation) -> str:
        return f"{self.quote(str(index.identifier))} on {table.render()}"

    def profile_warnings(self) -> list[Problem]:
        """Every key here has a default, so a misspelt one would go unnoticed."""
        known = (*self.profile_keys, "type", "threads", "database", "dbname", "schema")
        target = self.target
        return [
            Problem(f"Unknown key '{key}'.", target.profiles_file.name, target.line, hint, "MisspeltKey")
            for key in target.settings
            if key not in known
            and (hint := did_you_mean(str(key), set(known) - target.settings.keys(), 0.75))
        ]

    def profile_value(self, key: str, default: _Value) -> _Value:
        """A key of the profile, which must be of the same type as its default."""
        value: Any = self.target.settings.get(key)
        if value is None:
            return default
        if not isinstance(value, type(default)):
            wanted = {"dict": "a mapping", "list": "a list"}.get(type(default).__name__, "text")
            raise self.profile_error(f"'{key}' must be {wanted}.")
        return value


class EmbeddedConnection(Connection):
    """Its nodes can share a transaction, and its statements can be given a time limit."""

    def __init__(self, read_only: bool) -> None:
        super().__init__(read_only)
        self._stop: Callable[[], None] | None = None
        self._grouped = False

    def free_memory(self) -> None:
        """Called now and then in a long run, while no writer is in a transaction."""

    def begin_group(self) -> None:
        """Until `end_group`, the transactions that are asked for are all one."""
        self.begin()
        self._grouped = True

    def end_group(self, commit: bool) -> None:
        self._grouped = False
        if commit:
            with self.uninterrupted():
                self.commit()
        self.rollback()

    def commit(self) -> None:
        if not self._grouped:
            super().commit()

    def rollback(self) -> None:
        if not self._grouped:
            super().rollback()

    def impatient(self, seconds: float) -> Callable[[], None]:
        """Make statements fail once that time is up, until the function that this gives is called."""
        done = threading.Event()

        def watch() -> None:
            pause = seconds
            while not done.wait(pause):
                pause = 0.02
                self._interrupt()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()

        def relax() -> None:
            done.set()
            watcher.join()

        return relax

    @contextmanager
    def interruptible(self, stop: Callable[[], None] | None) -> Iterator[None]:
        """Like `cancellable`, with the function that stops this use of the driver."""
        with self.cancellable():
            self._stop = None if self._shielded else stop
            try:
                yield
            finally:
                self._stop = None

    def _interrupt(self) -> None:
        if stop := self._stop:
            stop()


class OnlyQueries(DatabaseError):
    """A read-only connection refused a statement."""


def only_queries(sql: str) -> DatabaseError:
    return OnlyQueries("This connection is read-only: it runs one query, and changes nothing.", sql)
