"""Python models, which DuckDB runs in this process."""

from __future__ import annotations

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from minidbt.adapters.base.sql_effects import Write
from minidbt.adapters.duckdb.connection import WritingConnection
from minidbt.adapters.duckdb.instance import short_message
from minidbt.errors import Cancelled, DatabaseError, MinidbtError, ProjectError
from minidbt.resources.nodes import Node

_RETURNED = "__minidbt_returned"
_CANCEL_CHECK_SECONDS = 0.05
_STOP_TIMEOUT_SECONDS = 1.0  # for a cancelled model to end, before it is left behind


class _ReadingDbt:
    """The model's `dbt` argument, with `ref` and `source` giving rows in place of names."""

    def __init__(self, dbt: Any, session: duckdb.DuckDBPyConnection) -> None:
        self._dbt = dbt
        self._session = session

    def ref(self, *args: Any, **kwargs: Any) -> duckdb.DuckDBPyRelation:
        return self._session.sql(f"select * from {self._dbt.ref(*args, **kwargs)}")

    def source(self, *args: Any, **kwargs: Any) -> duckdb.DuckDBPyRelation:
        return self._session.sql(f"select * from {self._dbt.source(*args, **kwargs)}")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._dbt, name)


@contextmanager
def returned_rows(
    writer: WritingConnection, node: Node, dbt: Any, module_paths: Sequence[str]
) -> Iterator[str]:
    """Call the model, and give a query for what it returned."""
    sys.path.extend(path for path in module_paths if path not in sys.path)
    session = writer.cursor
    writer.journal.append(Write("session"))  # the model may do anything with it

    def call_model() -> Any:
        namespace: dict[str, Any] = {"__name__": node.name, "__file__": node.file}
        exec(compile(node.raw_code, node.file, "exec"), namespace)
        return namespace["model"](_ReadingDbt(dbt, session), session)

    try:
        with writer.interruptible(writer.stop):
            returned = _until_cancelled(call_model, writer)
    except (Exception, SystemExit) as error:
        if writer.cancelled:
            raise Cancelled from None
        raise _located(error, node) from None
    try:
        session.register(_RETURNED, returned)
    except (duckdb.Error, TypeError):
        hint = "Return a DuckDB relation, or a pandas, Polars or Arrow table."
        raise ProjectError(f"model() returned {type(returned).__name__}.", node.file, hint=hint) from None
    try:
        yield f"select * from {_RETURNED}"
    except DatabaseError as error:
        raise ProjectError(error.message, node.file) from None
    finally:
        with suppress(duckdb.Error):  # an aborted transaction takes the view with it
            session.unregister(_RETURNED)


def _until_cancelled(call: Callable[[], Any], writer: WritingConnection) -> Any:
    """On a thread of its own, since a model that sleeps or waits for a server cannot be interrupted."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=work, name="python model", daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_CANCEL_CHECK_SECONDS)
        if writer.cancelled and thread.is_alive():
            # Raise SystemExit in that thread, at its next line of Python, so that it sends no more SQL.
            ident = ctypes.c_ulong(thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(SystemExit))
            thread.join(_STOP_TIMEOUT_SECONDS)
            raise Cancelled
    return outcome.result()


def _located(error: BaseException, node: Node) -> MinidbtError:
    own = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == node.file]
    line = own[-1] if own else getattr(error, "lineno", None)
    if isinstance(error, MinidbtError):
        return error.at(node.file, line)
    text = short_message(error) if isinstance(error, duckdb.Error) else f"{type(error).__name__}: {error}"
    return ProjectError(text, node.file, line)
