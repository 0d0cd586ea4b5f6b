"""The `dbt` argument of a Python model. The adapter turns the relations that it names into frames."""

from __future__ import annotations

from typing import Any

from minidbt.context.run_context import RunContext
from minidbt.resources.config import with_defaults
from minidbt.resources.nodes import Json


class PythonConfig:
    """`dbt.config`."""

    def __init__(self, values: Json) -> None:
        self._values = values

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        """Does nothing: the parser has already read the arguments of `dbt.config(...)`."""

    def get(self, key: str, default: Any = None) -> Any:
        value = self._values.get(key)
        return default if value is None else value

    def meta_get(self, key: str, default: Any = None) -> Any:
        return self._values["meta"].get(key, default)


class PythonDbt:
    """`dbt`. Its `ref` and `source` give SQL that can follow `from`."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self.config = PythonConfig(with_defaults(context.node))
        self.this = context.this
        self.is_incremental = bool(context.call("is_incremental"))

    def ref(self, *names: str, **version: Any) -> str:
        from minidbt.compile.compiler import Compiler

        context = self._context
        context.take_ephemerals()  # discard those of earlier calls
        relation = context.call("ref", *names, **version)
        if not relation.is_cte:
            return str(relation)
        (ephemeral,) = context.take_ephemerals()
        sql = f"(\n{Compiler().compile(context.for_node(ephemeral)).sql}\n)"
        return f"(with {relation.identifier} as {sql} select * from {relation})"

    def source(self, *names: str) -> str:
        return str(self._context.call("source", *names))
