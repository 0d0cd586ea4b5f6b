"""A build that fails says whose fault it is: the project's, with a file and a line, or our own."""

import pytest

from minidbt.materialize import models
from minidbt.session import Session
from tests.engine.test_mistakes import BYSTANDER, SNAPSHOT, errors_of

MERGE = (
    "{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id',"
    " on_schema_change='sync_all_columns') }} select 1 as id"
)


def own_materialization(body):
    return f"{{% materialization own, default %}}\n{body}\n{{% endmaterialization %}}"


def test_a_bug_in_a_materialization_is_not_blamed_on_the_config(make_project, monkeypatch):
    monkeypatch.setattr(models, "replace_view", lambda *args: len(7))
    files = {"models/a.sql": "select 1", "models/other.sql": "{{ config(materialized='table') }} select 1"}
    finished = Session(make_project(files)).run()
    bug, bystander = sorted(finished.results, key=lambda result: result.unique_id)
    assert (bug.status, bystander.status) == ("error", "success")
    assert bug.error.message == "minidbt failed unexpectedly (TypeError: object of type 'int' has no len())."
    assert "This is a bug in minidbt" in bug.error.hint
    assert "<lambda> in test_whose_fault.py" in bug.error.hint


def test_a_built_in_that_is_given_bad_arguments_names_the_line_of_the_call(make_project):
    files = {
        "macros/own.sql": own_materialization("{{ get_insert_into_sql(this, this, 7) }}"),
        "models/a.sql": "{{ config(materialized='own') }} select 1 as id",
    }
    (error,) = errors_of(Session(make_project(BYSTANDER | files)).run())
    assert error.path == "models/a.sql"
    assert "not iterable" in error.message
    assert "macros/own.sql:2" in error.message


@pytest.mark.parametrize(
    ("call", "key"),
    [
        ("snapshot_hard_deletes()", "hard_deletes"),
        ("get_merge_sql(this, 'x', 'id', [])", "merge_update_set_expressions"),
        ("get_merge_sql(this, 'x', 'id', [])", "merge_update_columns"),
    ],
)
def test_a_wrong_value_is_refused_when_an_own_materialization_has_it_read(make_project, call, key):
    files = {
        "macros/own.sql": own_materialization(f"{{{{ {call} }}}}"),
        "models/a.sql": f"{{{{ config(materialized='own', {key}=7) }}}} select 1 as id",
    }
    (error,) = errors_of(Session(make_project(BYSTANDER | files)).run())
    assert error.path == "models/a.sql"
    assert key in error.message


@pytest.mark.parametrize("body", ["some text", "{{ return(7) }}", "{{ return([7]) }}"])
@pytest.mark.parametrize(
    "macro",
    [
        "get_columns_in_relation(relation)",
        "diff_columns(new, old)",
        "check_for_schema_changes(source, target)",
        "diff_column_data_types(new, old)",
        "process_schema_changes(mode, source, target)",
        "get_merge_update_columns(updated, excluded, columns)",
        "strategy_dispatch(name)",
        "snapshot_check_all_get_existing_columns(node, exists, columns)",
    ],
)
def test_a_replaced_macro_that_returns_the_wrong_thing_is_named(make_project, macro, body):
    files = {
        "macros/m.sql": f"{{% macro {macro} %}}{body}{{% endmacro %}}",
        "models/a.sql": MERGE,
        "snapshots/s.sql": SNAPSHOT.format("unique_key='id'").replace("snapshot a", "snapshot s"),
    }
    session = Session(make_project(BYSTANDER | files))
    session.run()
    errors = errors_of(session.run())
    assert errors
    for error in errors:
        assert error.message.startswith(f"The macro {macro.partition('(')[0]} must return")
