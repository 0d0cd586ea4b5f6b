"""User-defined functions on BigQuery."""

from __future__ import annotations

from collections.abc import Mapping

from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.server import WarehouseError
from minidbt.adapters.base.user_functions import UserFunction, lines
from minidbt.adapters.bigquery.connection import BigQueryConnection

_LANGUAGES = {"sql": "", "python": "LANGUAGE python", "javascript": "LANGUAGE js"}


class BigQueryUserFunction(UserFunction):
    forms = frozenset({
        ("scalar", "sql"), ("scalar", "python"), ("scalar", "javascript"),
        ("aggregate", "sql"), ("aggregate", "javascript"),
    })  # fmt: skip
    has_defaults = False
    has_overloads = False

    def exists(self, name: Relation) -> bool:
        name = name.without_own_quotes()
        routine = f"{name.database or self.adapter.database}.{name.schema}.{name.identifier}"
        try:
            BigQueryConnection.of(self.connection).ask("get_routine", routine)
        except WarehouseError as error:
            if error.code != "notFound":
                raise
            return False
        return True

    def volatilities(self) -> Mapping[str, str]:
        if (self.function.config.type, self.function.language) != ("scalar", "javascript"):
            return {}
        return {"deterministic": "DETERMINISTIC", "non-deterministic": "NOT DETERMINISTIC"}

    def language_sql(self) -> str:
        return _LANGUAGES[self.function.language]

    def python_options_sql(self) -> str:
        config = self.function.config
        literal = self.adapter.literal
        options = [
            f"runtime_version = {literal(f'python-{config.runtime_version}')}",
            f"entry_point = {literal(config.entry_point)}",
        ]
        if config.packages:
            options.append(f"packages = [{', '.join(map(literal, config.packages))}]")
        return f"OPTIONS({', '.join(options)})"

    def header_sql(self, name: Relation, arguments: str, language: str, volatility: str, options: str) -> str:
        return lines(self._opening(name, arguments), volatility, language, options, "AS")

    def body_sql(self) -> str:
        if self.function.language == "sql":
            return f"(\n{self.code}\n)"
        if "'''" in self.code:  # it would end the raw string
            return self.adapter.literal(self.code)
        return f"r'''\n{self.code}\n'''"

    def comment_sql(self, name: Relation, text: str) -> None:
        return None
