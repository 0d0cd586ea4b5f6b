"""State and defer as settings of a session, against a dev target in which only the child is built."""

import json

import pytest
import yaml

from minidbt.errors import DatabaseError, TemplateError, UsageError
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.projects import OUTPUTS, write_files

TARGETS = {name: OUTPUTS["duckdb"] | {"schema": name} for name in ("dev", "prod")}
TABLE = "{{ config(materialized='table') }}\n"
CHILD = TABLE + "with joined as (\n select * from {{ ref('parent') }}\n)\nselect id, made_in from joined"
FILES = {
    "profiles.yml": yaml.safe_dump({"shop": {"target": "dev", "outputs": TARGETS}}),
    "seeds/raw.csv": "id\n1\n2\n",
    "models/parent.sql": TABLE
    + "select nullif(id, 2) as id, '{{ target.name }}' as made_in from {{ ref('raw') }}",
    "models/child.sql": CHILD,
    "models/tests.yml": """
models:
  - {name: child, columns: [{name: id, data_tests: [not_null]}]}
  - {name: parent, columns: [{name: id, data_tests: [{not_null: {config: {severity: warn}}}]}]}
""",
}
RENAMED = {"models/parent.sql": "select 1 as renamed", "models/star.sql": "select * from {{ ref('parent') }}"}
FROM_PROD = [(1, "prod"), (None, "prod")]
FROM_DEV = [(1, "dev"), (None, "dev")]
DEFER = "--defer --state prod-state"


@pytest.fixture
def root(make_project):
    root = make_project(FILES)
    Session(root, target="prod", target_path="prod-state").run("build")
    assert Session(root).run("run", select="child", state="prod-state", defer=True).success
    return root


@pytest.fixture
def session(root):
    return Session(root, state="prod-state", defer=True)


def test_without_the_settings_nothing_is_deferred(root):
    for session in (Session(root), Session(root, state="prod-state")):
        assert '"dev"."parent"' in session.compile("child").sql
        with pytest.raises(DatabaseError):
            session.preview("child")


def test_sql_and_rows_come_from_the_other_environment(session):
    assert '"prod"."parent"' in session.compile("child").sql
    assert session.preview("child").data == FROM_PROD
    assert session.preview("raw").data == [(1,), (2,)]
    rows = session.query("select * from {{ ref('parent') }} union all select * from {{ ref('child') }}")
    assert '"prod"."parent"' in rows.sql and '"dev"."child"' in rows.sql
    assert session.count(rows.sql) == 4
    assert [step.row_count for step in session.ctes("child")] == [2, 2]
    assert session.failing_rows("not_null_parent_id").data == [(None, "prod")]


def test_a_trace_goes_on_into_the_other_environment(session):
    trace = session.why("not_null_child_id")
    assert (trace.origin, trace.file) == ("parent", "models/parent.sql")
    assert '"dev"."child"' in trace.hops[0].sql and '"prod".' in trace.hops[-1].sql
    assert session.why("not_null_parent_id").origin == "parent"


def test_columns_are_those_of_the_deferred_table(root, session):
    links = session.lineage("child", "id").upstream
    assert [(link.unique_id, link.column) for link in links] == [
        ("model.shop.parent", "id"),
        ("seed.shop.raw", "id"),
    ]
    assert [source.unique_id for source in session.column_sources("child")[0].sources] == ["seed.shop.raw"]
    write_files(root, RENAMED)
    session.load()
    assert session.column_names("star") == ["id", "made_in"]
    assert Session(root).column_names("star") == ["renamed"]


def test_the_catalog_has_the_deferred_tables(root, session):
    def schemas(session):
        catalog = json.loads(session.generate_docs().with_name("catalog.json").read_text())
        return {key.rpartition(".")[2]: node["metadata"]["schema"] for key, node in catalog["nodes"].items()}

    assert schemas(session) == {"raw": "prod", "parent": "prod", "child": "dev"}
    assert schemas(Session(root)) == {"child": "dev"}


def test_select_plan_run_and_diff(root, session):
    child = Request("run", select=("child",))
    assert [step.action for step in session.plan(child)] == ["reuse"]
    assert [step.action for step in Session(root).plan(child)] == ["execute"]
    assert [result.reused for result in session.start(child).wait().results] == [True]
    write_files(root, {"models/child.sql": CHILD + " where id is not null"})
    session.load()
    assert [node.name for node in session.select(Request("run", select=("state:modified",)))] == ["child"]
    assert session.run("run", select="state:modified", keep_previous=True).success
    assert session.diff("child").removed == 1


def test_a_request_that_names_its_own_wins(root, session):
    assert not session.run("run", select="child", defer=False).success
    assert not session.start(session.retry_request()).wait().success
    finished = session.run("run", select="child", state="nowhere")
    assert "needs another environment's manifest.json" in finished.error.message
    assert Session(root, state="nowhere", defer=True).run("run", select="child", state="prod-state").success
    assert Session(root, state="prod-state").run("run", select="child", defer=True).success


def test_what_this_target_has_is_deferred_only_with_favor_state(root, session):
    Session(root).run("build")
    assert session.preview("child").data == FROM_DEV
    favoring = Session(root, state="nowhere", defer=True, defer_state=root / "prod-state", favor_state=True)
    assert favoring.preview("child").data == FROM_PROD
    assert '"dev"."raw"' in favoring.preview("raw").sql


def test_with_favor_state_a_test_reads_the_tables_on_which_it_failed(root):
    Session(root).run("build")
    session = Session(root, state="prod-state", defer=True, favor_state=True)
    assert session.failing_rows("not_null_parent_id").data == [(None, "dev")]
    session.run("test", select="parent")
    assert session.failing_rows("not_null_parent_id").data == [(None, "prod")]
    session.run("build", select="parent")
    assert session.failing_rows("not_null_parent_id").data == [(None, "dev")]


def test_what_cannot_be_deferred_is_an_error(root, session):
    with pytest.raises(UsageError, match="needs another environment's"):
        Session(root, defer=True).preview("child")
    with pytest.raises(TemplateError, match="has to ask the warehouse"):
        session.compile("child", offline=True)


def test_the_commands_pass_their_flags_and_variables_on(root, run_minidbt):
    assert "has not been built" in run_minidbt(root, "why not_null_parent_id").stderr
    assert "models/parent.sql" in run_minidbt(root, f"why not_null_parent_id {DEFER}").stdout
    variables = {"DBT_DEFER": "true", "DBT_STATE": "prod-state"}
    assert run_minidbt(root, "run -s child", env=variables).returncode == 0
    plan = run_minidbt(root, "plan -s child --resource-type model --output json", env=variables)
    assert [step["action"] for step in json.loads(plan.stdout)["steps"]] == ["reuse"], plan.stdout
    tested = run_minidbt(root, f"test -s parent {DEFER}").stdout
    assert "made_in" in tested
    assert "minidbt why not_null_parent_id --state prod-state --defer" in tested
    write_files(root, RENAMED)
    assert "made_in" in run_minidbt(root, f"lineage star {DEFER}").stdout
    assert "made_in" not in run_minidbt(root, "lineage star").stdout
