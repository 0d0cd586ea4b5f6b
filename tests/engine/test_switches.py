"""A switch or a choice means what it says however it is spelt, and a null stands for the default."""

import pytest

from minidbt.errors import ProjectError
from minidbt.resources.dbt_shape import node_dict
from minidbt.session import Session
from tests.support.projects import PROJECT_FILE

QUERY = "select 1 as id"


def statuses(root, command="build"):
    finished = Session(root).run(command)
    assert finished.error is None
    return {result.unique_id.split(".")[2]: result.status for result in finished.results}


@pytest.mark.parametrize("key", ["severity", "fail_calc", "warn_if", "error_if"])
def test_a_null_in_a_tests_config_stands_for_the_default(make_project, key):
    root = make_project({"tests/t.sql": f"{{{{ config({key}=none) }}}}{QUERY}"})
    assert statuses(root) == {"t": "fail"}
    assert node_dict(Session(root).load().find("t"))["config"][key] is not None


def test_a_null_replaces_what_a_folder_sets(make_project):
    files = {
        "dbt_project.yml": PROJECT_FILE + "models: {+access: public, +contract: {enforced: true}}",
        "models/a.sql": "{{ config(access=none, contract={'enforced': none}) }}" + QUERY,
    }
    shown = node_dict(Session(make_project(files)).load().find("a"))
    assert (shown["access"], shown["contract"]["enforced"]) == ("protected", False)


@pytest.mark.parametrize(
    ("hook", "is_in_transaction"),
    [
        ("{'sql': SQL, 'transaction': 'false'}", False),
        ("{'sql': SQL, 'transaction': 'True'}", True),
        ("{'sql': SQL, 'transaction': none}", True),
        ("make_hook_config(SQL, 'false')", False),
    ],
)
def test_a_hook_runs_however_its_transaction_is_spelt(make_project, hook, is_in_transaction):
    hook = hook.replace("SQL", "'create table hooked as select 1 as id'")
    files = {"models/a.sql": f"{{{{ config(pre_hook={hook}) }}}}select * from hooked"}
    root = make_project(files)
    assert statuses(root) == {"a": "success"}
    assert Session(root).load().find("a").config.pre_hooks[0].transaction is is_in_transaction


def test_a_hook_that_only_starts_like_json_is_sql(make_project):
    root = make_project({"models/a.sql": "{{ config(pre_hook='{\"a') }}" + QUERY})
    assert statuses(root) == {"a": "error"}


@pytest.mark.parametrize(("enforced", "status"), [("false", "success"), ("true", "error")])
def test_a_contract_follows_text_from_jinja(make_project, enforced, status):
    entry = f"""\
models:
- name: a
  config:
    contract: {{enforced: "{{{{ env_var('NOT_SET', '{enforced}') }}}}"}}
  columns: [{{name: other, data_type: int}}]
"""
    assert statuses(make_project({"models/a.sql": QUERY, "models/p.yml": entry})) == {"a": status}


def test_access_holds_in_any_letter_case(make_project):
    files = {
        "models/p.yml": "groups: [{name: g, owner: {name: me}}]",
        "models/a.sql": "{{ config(access='PRIVATE', group='g') }}" + QUERY,
        "models/b.sql": "from {{ ref('a') }}",
    }
    with pytest.raises(ProjectError, match="'a' is private to the group 'g'"):
        Session(make_project(files)).load()


@pytest.mark.parametrize(("written", "is_stored"), [("VIEW", True), ("Ephemeral", False)])
def test_store_failures_as_holds_in_any_letter_case(make_project, written, is_stored):
    root = make_project({"tests/t.sql": f"{{{{ config(store_failures_as='{written}') }}}}{QUERY}"})
    config = Session(root).load().find("t").config
    assert (config.store_failures_as, config.store_failures) == (written.lower(), is_stored)


def test_the_text_false_is_false_in_properties_and_in_the_project_file(make_project):
    entries = """\
models:
- name: a
  quote_columns: "false"
  config: {docs: {show: "false"}, contract: {alias_types: "false"}}
  columns: [{name: id, tests: [unique]}, {name: n, quote: "false", tests: [unique]}]
sources:
- {name: raw, quoting: {identifier: "false"}, tables: [{name: t}]}
"""
    settings = "quoting: {schema: 'false'}\nrestrict-access: 'false'\nflags: {fail_fast: 'false'}"
    files = {"dbt_project.yml": PROJECT_FILE + settings, "models/a.sql": QUERY, "models/p.yml": entries}
    session = Session(make_project(files))
    nodes = session.load().nodes
    model = nodes["model.shop.a"]
    assert (model.config.docs.show, model.config.contract.alias_types) == (False, False)
    assert model.relation_name == '"shop".main."a"'
    assert nodes["source.shop.raw.t"].relation_name == '"shop".raw.t'
    assert {node.test.column_name for node in nodes.values() if node.is_test} == {"id", "n"}
    assert session.project.package.settings["restrict-access"] is False
    assert session.project.flags == {"fail_fast": False}


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("models/a.sql", "\n{{ config(post_hook={'sql': 'x', 'transaction': 'nope'}) }}", 2),
        ("models/p.yml", "models:\n- name: a\n  config:\n    contract: {enforced: nope}", 4),
        ("models/p.yml", "models:\n- name: a\n  columns:\n  - name: id\n    quote: nope", 5),
        (
            "models/p.yml",
            "sources:\n- name: s\n  tables: [{name: t}, {name: u}]\n  quoting: {schema: nope}",
            4,
        ),
        ("dbt_project.yml", PROJECT_FILE + "models:\n  +pre-hook: [x, {sql: x, transaction: nope}]", 6),
        ("dbt_project.yml", PROJECT_FILE + "models: {+schema: x}\nquoting:\n  schema: nope", 7),
    ],
)
def test_any_other_value_is_refused_once_where_it_was_written(make_project, file, text, line):
    root = make_project({"models/a.sql": QUERY, "models/b.sql": QUERY, file: text})
    with pytest.raises(ProjectError, match=r"true or false.* not 'nope'") as raised:
        Session(root).load()
    assert [problem.location for problem in raised.value.problems] == [f"{file}:{line}"]


def test_static_analysis_is_shown_as_text(make_project):
    files = {"dbt_project.yml": PROJECT_FILE + "models: {+static_analysis: off}", "models/a.sql": QUERY}
    assert node_dict(Session(make_project(files)).load().find("a"))["config"]["static_analysis"] == "False"
