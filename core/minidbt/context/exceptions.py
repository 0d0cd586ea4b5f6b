"""`exceptions`, as templates know it from dbt: a warning, and errors for a macro to raise."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn

from minidbt.context.node_context import NodeContext
from minidbt.errors import Problem, TemplateError


class Exceptions:
    def __init__(self, context: NodeContext) -> None:
        self._context = context

    def warn(self, msg: Any, node: Any = None) -> str:
        self._context.warn(Problem(str(msg).strip(), self._context.node.file, name="JinjaLogWarning"))
        return ""

    def warn_snapshot_timestamp_data_types(
        self, snapshot_time_data_type: Any, updated_at_data_type: Any
    ) -> str:
        message = (
            f"The snapshot's times are {snapshot_time_data_type}, but updated_at is {updated_at_data_type}."
        )
        self._context.warn(Problem(message, self._context.node.file, name="SnapshotTimestampWarning"))
        return ""

    def raise_compiler_error(self, msg: Any, node: Any = None) -> NoReturn:
        raise TemplateError(str(msg).strip())

    raise_not_implemented = raise_database_error = raise_dependency_error = raise_compiler_error
    raise_fail_fast_error = raise_compiler_error

    def raise_cache_inconsistent(self, message: Any) -> NoReturn:
        raise TemplateError(f"The list of relations is out of date: {message}")

    def relation_wrong_type(self, relation: Any, expected_type: str, model: Any = None) -> NoReturn:
        raise TemplateError(
            f"{relation} is a {relation.type}, not a {expected_type}.", hint="Use --full-refresh."
        )

    def missing_relation(self, relation: Any, model: Any = None) -> NoReturn:
        raise TemplateError(f"{relation} does not exist.")

    def missing_config(self, model: Any, name: str) -> NoReturn:
        raise TemplateError(f"The config '{name}' is required, and is not set.")

    def missing_materialization(self, model: Any, adapter_type: str) -> NoReturn:
        raise TemplateError(
            f"There is no materialization '{model['config']['materialized']}' for {adapter_type}."
        )

    def column_type_missing(self, column_names: Iterable[str]) -> NoReturn:
        raise TemplateError(f"The contract needs a data_type for: {', '.join(column_names)}.")

    def raise_contract_error(self, yaml_columns: Iterable[Any], sql_columns: Iterable[Any]) -> NoReturn:
        declared = _typed_names(yaml_columns)
        selected = _typed_names(sql_columns)
        raise TemplateError(f"The contract declares ({declared}), but the query gives ({selected}).")


def _typed_names(columns: Iterable[Any]) -> str:
    return ", ".join(f"{column['name']} {column['data_type']}" for column in columns)
