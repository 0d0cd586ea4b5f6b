"""What the `external` materialization asks of a warehouse that can keep a model's rows in files."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation


class ExternalFiles(ABC):
    """The files of one model."""

    location: str  # as the user knows it

    @abstractmethod
    def is_read_by(self, external: str) -> bool:
        """Whether a source's location (a path, a pattern or a function of them) takes in these files."""

    @abstractmethod
    def is_read_in(self, connection: Connection, sql: str) -> bool:
        """Whether a query names these files, alone or by a pattern."""

    @abstractmethod
    def replaced(self, connection: Connection, sql: str) -> AbstractContextManager[str]:
        """Write the query's rows, and give a query that reads them.

        If the block fails, the old rows come back where that is possible.
        """

    @abstractmethod
    def hand_over(self, connection: Connection, view: Relation, config: Any) -> None:
        """Give the written files to the model's plugin, if it has one. `config` is the template's."""

    @abstractmethod
    def existing_sql(self, connection: Connection) -> str:
        """A query for the files that an earlier run wrote."""
