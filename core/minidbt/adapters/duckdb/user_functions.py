"""User-defined functions on DuckDB, which calls them macros."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import get_args

from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.user_functions import UserFunction
from minidbt.resources.node_configs import Volatility
from minidbt.resources.nodes import Argument
from minidbt.sql.lexer import tokens

_TYPED_PARAMETERS_SINCE = (1, 4)  # the version of the file's format


class DuckDBUserFunction(UserFunction):
    forms = frozenset({("scalar", "sql"), ("aggregate", "sql")})
    joins_overloads = True

    def exists(self, name: Relation) -> bool:
        schema, function = self._stored_names(name)
        found = self.connection.query(
            f"select 1 from duckdb_functions() where lower(database_name) = {self._database} "
            f"and lower(schema_name) = {schema} and lower(function_name) = {function} and not internal"
        )
        return bool(found.data)

    @property
    def _database(self) -> str:
        return f"lower({self.adapter.literal(self.function.database or self.adapter.database)})"

    def volatilities(self) -> Mapping[str, str]:
        return dict.fromkeys(get_args(Volatility), "")  # DuckDB sees it from the body

    def _argument_sql(self, argument: Argument) -> str:
        parameter = self._argument_name(argument)
        if self._declares_types:
            parameter += f" {argument.data_type}"
        if argument.default_value is None:
            return parameter
        return f"{parameter} := {argument.default_value}"

    def _argument_name(self, argument: Argument) -> str:
        if self._has_own_columns:
            return self.adapter.quote(argument.name.strip('"') + "__argument")
        return argument.name

    @cached_property
    def _declares_types(self) -> bool:
        """An older file cannot store them. Overloads need them all the same, and DuckDB then says so."""
        if self.function.overloads:
            return True
        rows = self.connection.query(
            "select tags['storage_version'] from duckdb_databases() "
            f"where lower(database_name) = {self._database}"
        )
        written = str(rows.data[0][0]) if rows.data else ""
        version = tuple(map(int, re.findall(r"\d+", written)))
        return not version or version >= _TYPED_PARAMETERS_SINCE

    @cached_property
    def _has_own_columns(self) -> bool:
        """Whether the body is, or holds, a query with a `from`.

        DuckDB pastes a caller's arguments into the body. There, the caller's `orders.id` would be taken for
        the column of the body's own `orders`. So such a body reads its arguments from an outer query.
        """
        if self.function.config.type == "aggregate" or not self.function.signature.arguments:
            return False
        words = [token.text.lower() for token in tokens(self.code, self.adapter.syntax)]
        return words[:1] == ["from"] or ("select" in words and "from" in words)

    def header_sql(self, name: Relation, arguments: str, language: str, volatility: str, options: str) -> str:
        return f"create or replace macro {name.render()}({arguments}) as"

    def body_sql(self) -> str:
        value = f"(\n{self.code}\n)"
        if self._has_own_columns:
            arguments = self.function.signature.arguments
            columns = ", ".join(f"{self._argument_name(each)} as {each.name}" for each in arguments)
            value = f"(select {value} from (select {columns}) as arguments)"
        return f"cast({value} as {self._return_type})"

    def comment_sql(self, name: Relation, text: str) -> str:
        return f"comment on macro {name.render()} is {self.adapter.literal(text)}"
