"""A session on Trino."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from minidbt.adapters.base.server import (
    ConnectionLost,
    OpenResult,
    ServerConnection,
    WarehouseError,
)
from minidbt.errors import Cancelled
from minidbt.sql.dialects import TRINO
from minidbt.sql.statements import Statement


class TrinoConnection(ServerConnection):
    syntax = TRINO

    def __init__(self, driver: Any, handle: Any, read_only: bool) -> None:
        super().__init__(read_only)
        self._driver = driver
        self._handle = handle
        self._cursor: Any = None

    def close(self) -> None:
        self._handle.close()

    def _interrupt(self) -> None:
        errors = self._driver.exceptions
        if cursor := self._cursor:
            with suppress(errors.Error, errors.HttpError):
                cursor.cancel()

    @contextmanager
    def _run_statement(self, statement: Statement, page: int | None) -> Iterator[OpenResult]:
        errors = self._driver.exceptions
        cursor = self._cursor = self._handle.cursor()

        def rows() -> Iterator[Any]:
            yield from iter(cursor.fetchone, None)
            if self.cancelled and cursor.stats.get("state") != "FINISHED":
                raise Cancelled  # the client ends a cancelled query as if it had finished

        try:
            # The client's retries cannot repeat a statement: it starts only when its first page is asked for.
            cursor.execute(statement.text)
            # Nothing is known to have finished until its last page has come.
            taken = rows() if page and not cursor.update_type else list(rows())
            columns = cursor.description or ()
            affected = cursor.rowcount if cursor.rowcount >= 0 else None
            yield OpenResult([c.name for c in columns], [c.type_code for c in columns], taken, affected)
        except errors.TrinoQueryError as error:
            place = re.match(r"line (\d+):\d+: ", error.message)
            message = error.message[place.end() :] if place else error.message
            raise WarehouseError(message, error.error_name, int(place[1]) if place else None) from None
        except (errors.TrinoConnectionError, errors.HttpError) as error:
            self.lost = True
            raise ConnectionLost(error) from None
        except errors.Error as error:
            raise WarehouseError(str(error)) from None
        finally:
            if page and not self.lost:
                self._interrupt()  # in case rows are left
            self._cursor = None
