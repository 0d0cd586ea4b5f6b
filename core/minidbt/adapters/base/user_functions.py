"""The SQL for a user-defined function, in the parts that a project's macros can replace one by one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation
from minidbt.resources.nodes import Argument, Function
from minidbt.sql.dialects import Syntax


class Spelling(Protocol):
    """What is needed of an adapter: how it writes names and values."""

    syntax: ClassVar[Syntax]
    database: str | None

    def literal(self, value: Any) -> str: ...

    def quote(self, identifier: str) -> str: ...

    def stored_name(self, name: str, quoted: bool = True) -> str: ...


class UserFunction(ABC):
    """One function, or one of its overloads, on one warehouse."""

    forms: ClassVar[frozenset[tuple[str, str]]] = frozenset({("scalar", "sql")})  # each (type, language)
    has_defaults: ClassVar[bool] = True  # an argument may have a default
    has_overloads: ClassVar[bool] = True
    # A name has one definition, which holds all its overloads. A second statement would replace the first.
    joins_overloads: ClassVar[bool] = False
    has_grants: ClassVar[bool] = False

    def __init__(self, adapter: Spelling, connection: Connection, function: Function, code: str = "") -> None:
        """`code` is the function's body, compiled."""
        self.adapter = adapter
        self.connection = connection
        self.function = function
        self.code = code

    @abstractmethod
    def exists(self, name: Relation) -> bool:
        """Whether the warehouse has a function of this name, with any arguments."""

    def volatilities(self) -> Mapping[str, str]:
        """The warehouse's words for each value of the config `volatility` that it has."""
        return {}

    def arguments_sql(self) -> str:
        return ", ".join(map(self._argument_sql, self.function.signature.arguments))

    def _argument_sql(self, argument: Argument) -> str:
        declared = f"{self._argument_name(argument)} {argument.data_type}"
        if argument.default_value is None or not self.has_defaults:
            return declared
        return f"{declared} DEFAULT {argument.default_value}"

    def _argument_name(self, argument: Argument) -> str:
        return argument.name

    def language_sql(self) -> str:
        return ""

    def python_options_sql(self) -> str:
        return ""

    def header_sql(self, name: Relation, arguments: str, language: str, volatility: str, options: str) -> str:
        """All of the statement that comes before the body."""
        return lines(self._opening(name, arguments), language, volatility, options, "AS")

    def _opening(self, name: Relation, arguments: str) -> str:
        kind = "AGGREGATE FUNCTION" if self.function.config.type == "aggregate" else "FUNCTION"
        return f"CREATE OR REPLACE {kind} {name.render()} ({arguments})\nRETURNS {self._return_type}"

    @property
    def _return_type(self) -> str:
        returns = self.function.signature.returns
        assert returns  # a function that lacks it is refused before its SQL is written
        return returns.data_type

    @abstractmethod
    def body_sql(self) -> str: ...

    # Once it is created

    def _with_types(self, name: Relation) -> str:
        """The name, and the types that tell it from its overloads."""
        types = ", ".join(argument.data_type for argument in self.function.signature.arguments)
        return f"{name.render()}({types})"

    def comment_sql(self, name: Relation, text: str) -> str | None:
        """None where a function's comment cannot be set."""
        return f"comment on function {self._with_types(name)} is {self.adapter.literal(text)}"

    def grants(self, name: Relation) -> dict[str, list[str]]:
        """From each privilege to those who still hold it from before the function was replaced."""
        return {}

    def grant_sql(self, name: Relation, privilege: str, grantee: str) -> str:
        return f"grant {privilege} on function {self._with_types(name)} to {grantee}"

    def revoke_sql(self, name: Relation, privilege: str, grantee: str) -> str:
        return f"revoke {privilege} on function {self._with_types(name)} from {grantee}"

    def _stored_names(self, name: Relation) -> tuple[str, str]:
        """The schema and the function's own name, as SQL strings to look up in the catalog."""
        quoted = name.quote_policy
        schema = self.adapter.stored_name(str(name.schema), quoted.schema)
        function = self.adapter.stored_name(str(name.identifier), quoted.identifier)
        return self.adapter.literal(schema), self.adapter.literal(function)


def lines(*parts: str) -> str:
    """Those of the parts that are not blank, each on a line."""
    return "\n".join(part.strip() for part in parts if part.strip())
