"""Which files and entries of a project count."""

import json

import pytest

from minidbt.resources.nodes import DataTest
from minidbt.session import Session
from tests.support.projects import PROJECT_FILE, write_files


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ("*\n!models/", {"top", "deep", "keep"}),
        ("models/*\n!models/top.sql", {"top"}),
        ("models/old/\n!models/old/keep.sql", {"top", "deep", "keep"}),
        ("*.sql\n!models/marts", {"deep"}),
    ],
)
def test_the_last_matching_line_of_dbtignore_decides(make_project, rules, kept):
    files = dict.fromkeys(["models/top.sql", "models/marts/deep.sql", "models/old/keep.sql"], "select 1")
    nodes = Session(make_project(files | {".dbtignore": rules})).load().nodes
    assert {node.name for node in nodes.values()} == kept


@pytest.mark.parametrize("written", ['"overrides": kit', "overrides :\n    kit", "overrides: &p kit"])
def test_a_source_override_counts_in_any_spelling_and_after_an_edit(make_project, written):
    files = {
        "dbt_packages/kit/dbt_project.yml": "name: kit",
        "dbt_packages/kit/models/s.yml": "sources: [{name: raw, schema: demo, tables: [{name: t}]}]",
        "dbt_project.yml": PROJECT_FILE,
    }
    root = make_project(files)
    for schema in ("live", "other"):
        write_files(root, {"models/s.yml": f"sources:\n- name: raw\n  {written}\n  schema: {schema}"})
        assert Session(root).load().nodes["source.kit.raw.t"].schema == schema


@pytest.mark.parametrize(
    "owner", ["models: [{name: a, %s}]", "sources: [{name: s, tables: [{name: t, %s}]}]"]
)
def test_each_entry_of_a_repeated_column_gives_its_own_tests_its_tags_and_quoting(make_project, owner):
    columns = "columns: [{name: id, tags: [x], quote: true, tests: [unique]}, {name: id, tests: [not_null]}]"
    nodes = Session(make_project({"models/a.sql": "select 1", "models/p.yml": owner % columns})).load().nodes
    data_tests = [node for node in nodes.values() if isinstance(node, DataTest)]
    tests = {node.test.name: (node.tags, node.test.column_name) for node in data_tests}
    assert tests == {"unique": (("x",), '"id"'), "not_null": ((), "id")}


def test_of_a_columns_blocks_only_the_description_keeps_its_last_line_break(make_project):
    column = "  - name: id\n    data_type: |\n      int\n    description: |\n      Key.\n    quote: false"
    root = make_project(
        {"models/a.sql": "select 1", "models/p.yml": f"models:\n- name: a\n  columns:\n{column}"}
    )
    found = Session(root).load().nodes["model.shop.a"].columns["id"]
    assert (found.data_type, found.description) == ("int", "Key.\n")


def test_a_description_within_meta_is_rendered_at_the_depths_where_dbt_renders_it(make_project):
    text = {"description": "{{ 1 + 1 }}"}
    entries = [
        {"name": "a", "meta": {**text, "notes": [text]}},
        {"name": "b", "config": {"meta": {**text, "notes": [text]}}},
    ]
    files = {
        "models/a.sql": "select 1",
        "models/b.sql": "select 1",
        "models/p.yml": json.dumps({"models": entries}),
    }
    nodes = Session(make_project(files)).load().nodes
    assert nodes["model.shop.a"].raw_config["meta"] == {**text, "notes": [{"description": "2"}]}
    assert nodes["model.shop.b"].raw_config["meta"] == {"description": "2", "notes": [text]}
