"""Overrides of dbt's macros that have no effect here."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt.errors import Problem
from minidbt.resources.project import Project
from minidbt.templating.macros import DBT, MacroTable

# Steps of dbt's own materializations that ours do not take.
_UNCALLED_MACROS = """
    get_dcl_statement_list get_replace_sql get_replace_table_sql get_replace_view_sql
    get_replace_materialized_view_sql get_alter_materialized_view_as_sql
    get_materialized_view_configuration_changes get_drop_index_sql get_show_indexes_sql py_write_table
"""


def uncalled_overrides(project: Project, macros: MacroTable) -> Iterator[Problem]:
    """A warning for each such macro in the root project."""
    for name in _UNCALLED_MACROS.split():
        dispatched = [f"{prefix}__{name}" for prefix in macros.prefixes]
        for spelling in (name, *dispatched):
            macro = macros.own(spelling, project.name)
            if macro and not macros.in_package(DBT, name):
                message = f"The macro '{spelling}' replaces a step of dbt's that minidbt does not take."
                hint = "It has no effect, unless one of your own macros calls it."
                yield Problem(message, macro.file, macro.line, hint, "UncalledOverride")
