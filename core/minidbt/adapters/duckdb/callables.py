"""Which of DuckDB's functions and macros always give the same answer, by its own catalog."""

from __future__ import annotations

from collections.abc import Callable, Collection

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.evidence import Callables, rerun_reason_for_function
from minidbt.adapters.base.sql_effects import CLOCK, Call, Reads
from minidbt.adapters.duckdb.reads import FILE_READERS

# DuckDB gives no stability for table functions. These depend on their arguments and their files alone.
_STABLE_TABLE_FUNCTIONS = FILE_READERS | {
    "range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree",
}  # fmt: skip
# The binder handles the first three itself. `error` is marked volatile only to keep it from being folded.
_STABLE_FORMS = frozenset({"unnest", "unlist", "if", "error"})
# An overload that takes or gives a time with a zone is marked as constant only within a query, because it
# reads the session's time zone. Reuse compares that setting itself, so such an overload counts as stable.
_LISTING = """
select function_name, internal, lower(database_name), function_type = 'table_macro', macro_definition,
    len(parameters),
    stability = 'CONSISTENT' or (
        stability = 'CONSISTENT_WITHIN_QUERY' and len(parameters) > 0
        and regexp_matches(concat(parameter_types::varchar, return_type), 'TIME ZONE|TIMESTAMPTZ')
    )
from duckdb_functions() where function_type not in ('table', 'pragma')
group by all order by all
"""


class DuckDBCallables(Callables):
    def __init__(
        self, connection: Connection, watched: Collection[str], parse: Callable[[str], Reads]
    ) -> None:
        super().__init__()
        self._parse = parse
        self._stable: dict[str, bool] = {}  # false if any overload is not
        self._built_in_macros: dict[tuple[str, bool], list[str]] = {}
        self._parameters: dict[str, int] = {}
        self._elsewhere: set[str] = set()  # macros of databases that are not watched
        self._rerun_reasons: dict[Call, str | None] = {}
        functions = connection.query(_LISTING)
        for name, internal, database, gives_table, body, parameters, stable in functions.data:
            name = name.lower()
            if body is None:
                self._stable[name] = self._stable.get(name, True) and bool(stable)
                continue
            query = body if gives_table else f"select {body}"
            if internal:
                self._built_in_macros.setdefault((name, gives_table), []).append(query)
                continue
            self.macros.setdefault(name, []).append(query)
            self._parameters[name] = max(parameters, self._parameters.get(name, 0))
            if database not in watched:
                self._elsewhere.add(name)

    def knows(self, name: str) -> bool:
        return name in self._stable or name in self.macros or (name, False) in self._built_in_macros

    def rerun_reason_for_macro(self, name: str, arguments: int) -> str | None:
        if name in self._elsewhere:
            return f"it calls {name}(), which cannot be watched"
        # A default may be `now()`, and the catalog does not show it.
        if arguments < self._parameters[name]:
            return f"it leaves an argument of {name}() to its default"
        return None

    def rerun_reason_for(self, call: Call) -> str | None:
        if call not in self._rerun_reasons:
            self._rerun_reasons[call] = None  # some built-in macros call the function of their own name
            self._rerun_reasons[call] = self._find_rerun_reason(call)
        return self._rerun_reasons[call]

    def _find_rerun_reason(self, call: Call) -> str | None:
        name = call.name
        if call.gives_table:
            stable = True if name in _STABLE_TABLE_FUNCTIONS else None
        elif name == "age" and call.arguments < 2:
            return CLOCK  # although DuckDB marks one such overload as consistent
        elif name == "json_serialize_plan":
            stable = False  # marked as consistent too, but it reads the catalog
        else:
            stable = True if name in _STABLE_FORMS else self._stable.get(name)
        definitions = self._built_in_macros.get((name, call.gives_table), [])
        is_unknown = stable is None and not definitions and name not in self.macros
        if stable is False or is_unknown:
            return rerun_reason_for_function(name)
        for reads in map(self._parse, definitions):
            if reads.rerun_reason == CLOCK:
                return CLOCK
            if reads.rerun_reason or reads.tables or any(map(self.rerun_reason_for, reads.calls)):
                return rerun_reason_for_function(name)
        return None
