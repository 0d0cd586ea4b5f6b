"""What the warehouses that run inside this process share: local paths, and how to stop a query."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.configs import Key, WarehouseConfig, indexes
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation
from minidbt.errors import DatabaseError, Problem, did_you_mean
from minidbt.resources.nodes import Json
from minidbt.resources.project import Target

MEMORY = ":memory:"
LOCK_WAIT_SECONDS = 2.0

_Value = TypeVar("_Value")


class EmbeddedConfig(WarehouseConfig):
    indexes = Key(indexes)


class EmbeddedAdapter(Adapter):
    """For a warehouse whose engine is a library, and whose data is in local files."""

    config_class = EmbeddedConfig
    in_process = True
    groups_nodes = True
    drop_sql_macros = ()
    profile_keys: ClassVar[tuple[str, ...]]  # every key that its profile may have, beside the common ones

    def __init__(self, target: Target, root: Path, quoting: Mapping[str, bool] | None = None) -> None:
        super().__init__(target, root, quoting)
        self.working_folder = Path.cwd()

    def local_path(self, written: str) -> Path:
        """Where a relative path leads.

        dbt starts from the working folder. So do we if that holds profiles.yml, or if it is above the project
        and the file exists only there. Otherwise the path starts from the project's folder, so that
        an unrelated file of the same name in the working folder is never opened.
        """
        path = Path(written).expanduser()
        folder = self.working_folder
        here = folder / path
        in_project = self.root.absolute() / path
        if self.target.profiles_file.resolve().parent == folder:
            return here
        is_above = self.root.resolve().is_relative_to(folder) and not (folder / "dbt_project.yml").exists()
        if is_above and here.exists() and not in_project.exists():
            return here
        return in_project

    def after_create_sql(self, relation: Relation, config: Json) -> list[str]:
        if not relation.is_table:
            return []
        statements = []
        for index in EmbeddedConfig(config).indexes:
            # A table that was renamed keeps its indexes, and so their names.
            name = relation.replace_path(identifier=f"{relation.identifier}_{os.urandom(4).hex()}")
            statements.append(
                f"{index.create_words} {self.index_on(name, relation)} ({', '.join(index.columns)})"
            )
        return statements

    def index_on(self, index: Relation, table: Relation) -> str:
        return f"{self.quote(str(index.identifier))} on {table.render()}"

    def profile_warnings(self) -> list[Problem]:
        """Every key here has a default, so a misspelt one would go unnoticed."""
        known = (*self.profile_keys, "type", "threads", "database", "dbname", "schema")
        target = self.target
        missing = set(known) - target.settings.keys()
        file = target.profiles_file.name
        warnings = []
        for key in target.settings:
            if key not in known and (hint := did_you_mean(str(key), missing, 0.75)):
                warnings.append(Problem(f"Unknown key '{key}'.", file, target.line, hint, "MisspeltKey"))
        return warnings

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
    """A connection whose statements are stopped by the function given to `interruptible`."""

    def __init__(self, read_only: bool) -> None:
        super().__init__(read_only)
        self._stop: Callable[[], None] | None = None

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
