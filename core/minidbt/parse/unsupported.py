"""What a project may ask for that would change its results, and that this engine does not do."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt.errors import Problem, ProjectError
from minidbt.resources.project import Project
from minidbt.templating.macros import DBT, MacroTable

# Each with the value that cannot be honoured.
_FLAGS = {
    "require_ref_searches_node_package_before_root": True,
    "skip_nodes_if_on_run_start_fails": False,
    "source_freshness_run_project_hooks": False,
}
# Steps of dbt's own materializations that ours do not take.
_UNCALLED_MACROS = """
    create_csv_table reset_csv_table load_csv_rows get_fixture_sql get_unit_test_sql get_expected_sql
    build_snapshot_staging_table post_snapshot get_create_index_sql get_grant_sql get_revoke_sql
    get_show_grant_sql get_catalog get_catalog_relations get_relation_last_modified create_or_replace_clone
"""


def refuse_unsupported_flags(project: Project) -> None:
    for name, value in _FLAGS.items():
        if project.flags.get(name) is value:
            message = f"The flag '{name}: {str(value).lower()}' is not supported."
            raise ProjectError(message, project.package.file, project.package.line_with(name), "Remove it.")


def uncalled_overrides(project: Project, macros: MacroTable) -> Iterator[Problem]:
    for name in _UNCALLED_MACROS.split():
        if macros.in_package(DBT, name) is None:
            for spelling in (name, *(f"{prefix}__{name}" for prefix in macros.prefixes)):
                if macro := macros.own(spelling, project.name):
                    message = f"The macro '{spelling}' replaces a step of dbt's that minidbt does not take."
                    hint = "It has no effect, unless one of your own macros calls it."
                    yield Problem(message, macro.file, macro.line, hint, "UncalledOverride")
