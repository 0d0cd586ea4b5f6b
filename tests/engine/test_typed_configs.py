"""A config is typed once, at parse. A wrong value fails only a node that reads it, where it was written."""

import pytest
from msgspec import structs

from minidbt.errors import ProjectError
from minidbt.parse.configs import Layer, merged
from minidbt.parse.typed_configs import typed_config
from minidbt.resources.config import DEFAULTS
from minidbt.resources.node_configs import (
    CodeConfig,
    Contract,
    DataTestConfig,
    FreshnessLimits,
    Hook,
    MaxAge,
    ModelConfig,
    PersistDocs,
    SeedConfig,
    SnapshotConfig,
    SourceConfig,
)
from minidbt.resources.nodes import DataTest, Exposure, Fixture, Model, Source, UnitTest
from minidbt.session import Session
from tests.engine.test_mistakes import BYSTANDER, errors_of
from tests.support.projects import PROJECT_FILE, write_files

CLASSES = {
    "model": ModelConfig,
    "seed": SeedConfig,
    "snapshot": SnapshotConfig,
    "test": DataTestConfig,
    "source": SourceConfig,
    "analysis": CodeConfig,
}
QUERY = "select 1 as id, date '2025-06-01' as day"
BATCHES = (
    "{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='day',"
    " batch_size='year', begin='2025-01-01') }}"
)
MERGE = "{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id') }}"
WRONG_LOOKBACK = "The config 'lookback' must be a number of batches, not -2."


def typed(kind, written):
    return typed_config(CLASSES[kind], merged([Layer(written)], kind))


@pytest.mark.parametrize(
    ("kind", "written", "field", "value"),
    [
        ("model", {"unique_key": "a, b"}, "unique_key", ("a, b",)),
        ("model", {"unique_key": ["a", 2]}, "unique_key", ("a", "2")),
        ("model", {"unique_key": ""}, "unique_key", ()),
        ("model", {"materialized": None}, "materialized", "view"),
        ("model", {"full_refresh": "False"}, "full_refresh", False),
        ("model", {"lookback": "3"}, "lookback", 3),
        ("model", {"lookback": 0}, "lookback", 0),
        ("model", {"on_schema_change": None}, "on_schema_change", "ignore"),
        ("model", {"predicates": "a", "incremental_predicates": ["b"]}, "incremental_predicates", ("a",)),
        (
            "model",
            {"post_hook": ["a", {"sql": "b", "transaction": 0}]},
            "post_hooks",
            (Hook("a"), Hook("b", False)),
        ),
        ("model", {"contract": {"enforced": 1}}, "contract", Contract(enforced=True)),
        (
            "model",
            {"persist_docs": {"columns": "yes", "other": 1}},
            "persist_docs",
            PersistDocs(columns=True),
        ),
        ("model", {"grants": {"+select": "bi", "insert": None}}, "grants", {"select": ("bi",), "insert": ()}),
        ("seed", {"column_types": {"a": "int", "b": None}}, "column_types", {"a": "int", "b": ""}),
        ("snapshot", {"check_cols": ["a"]}, "check_cols", ("a",)),
        ("test", {"severity": "WARN"}, "severity", "warn"),
        ("test", {"limit": 0}, "limit", 0),
        ("test", {"schema": None}, "schema", None),
        (
            "source",
            {"freshness": {"warn_after": {"count": 0.5, "period": "day"}, "error_after": {"count": None}}},
            "freshness",
            FreshnessLimits(warn_after=MaxAge(0.5, "day")),
        ),
    ],
)
def test_values_are_normalised(kind, written, field, value):
    config, problems = typed(kind, written)
    assert getattr(config, field) == value
    assert not problems


@pytest.mark.parametrize("kind", CLASSES)
def test_the_defaults_are_those_that_templates_see(kind):
    seen, _ = typed(kind, DEFAULTS[kind])
    differing = {
        name for name, value in structs.asdict(seen).items() if value != getattr(CLASSES[kind](), name)
    }
    # For these, the engine tells a value that was set from one that was not.
    assert differing <= {
        "access",
        "on_schema_change",
        "delimiter",
        "materialized",
        "snapshot_meta_column_names",
    }


def test_every_key_takes_or_refuses_a_value_of_any_shape():
    values = [7, -1.5, True, None, "", "x", [], [None], [[1]], [{"a": 1}], {}, {"a": [None]}]
    refused = set()
    for kind, config_class in CLASSES.items():
        for key in set(config_class.__struct_encode_fields__) - {"freshness"}:  # sources check that first
            for value in values:
                try:
                    _, problems = typed(kind, {key: value})
                except ProjectError:
                    continue
                assert all(key in problem.message for problem in problems.values())
                refused |= problems.keys()
    assert {"lookback", "delimiter", "strategy", "warn_if"} <= refused


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (
            {"models/in/a.sql": BATCHES + "\n-- lookback\n{{ config(lookback=-2) }}" + QUERY},
            "models/in/a.sql:3",
        ),
        (
            {
                "models/p.yml": "models:\n- name: z\n  config: {lookback: 1}\n"
                "- name: a\n  config:\n    lookback: -2"
            },
            "models/p.yml:6",
        ),
        (
            {
                "dbt_project.yml": PROJECT_FILE + "models:\n  NAME:\n    out:\n      +lookback: 1\n"
                "    in:\n      +lookback: -2\n    +lookback: 2"
            },
            "dbt_project.yml:10",
        ),
        (
            {
                "macros/m.sql": "{% macro late() %}\n{{ config(lookback=-2) }}{% endmacro %}",
                "models/in/a.sql": BATCHES + "{{ late() }}" + QUERY,
            },
            "macros/m.sql:2",
        ),
    ],
)
def test_a_wrong_value_fails_its_node_where_it_was_written(make_project, files, place):
    root = make_project(BYSTANDER | {"models/in/a.sql": BATCHES + QUERY, "models/z.sql": QUERY})
    name = Session(root).project.name
    write_files(root, {path: text.replace("NAME", name) for path, text in files.items()})
    session = Session(root)
    assert session.run("compile").success
    assert [(error.location, error.message) for error in errors_of(session.run())] == [
        (place, WRONG_LOOKBACK)
    ]


def test_the_line_follows_an_entry_that_moves(make_project):
    entry = "models:\n- name: a\n  config: {lookback: -2}"
    root = make_project(BYSTANDER | {"models/a.sql": BATCHES + QUERY, "models/p.yml": entry})
    assert [error.line for error in errors_of(Session(root).run())] == [3]
    write_files(root, {"models/p.yml": "\n\n" + entry})
    assert [error.line for error in errors_of(Session(root).run())] == [5]


def test_a_value_that_stops_parsing_is_also_shown_where_it_was_written(make_project):
    root = make_project({"models/a.sql": QUERY, "dbt_project.yml": PROJECT_FILE + "models:\n  +group: 7"})
    error = Session(root).run().error
    assert (error.location, error.message) == ("dbt_project.yml:6", "The config 'group' must be text, not 7.")


def test_a_setting_of_merges_fails_only_a_build_that_merges(make_project):
    code = MERGE + "\n{{ config(merge_update_set_expressions=['day']) }}" + QUERY
    session = Session(make_project(BYSTANDER | {"models/a.sql": code}))
    assert session.run().success
    assert [error.location for error in errors_of(session.run())] == ["models/a.sql:2"]
    assert session.run(full_refresh=True).success


def test_a_wrong_value_that_the_engine_does_not_read_fails_nothing(make_project):
    own = "{% materialization incremental, adapter='duckdb' %}{% call statement('main') %}"
    own += "create or replace table {{ this }} as select '{{ config.get('on_schema_change').mode }}' as mode"
    own += "{% endcall %}{{ adapter.commit() }}{{ return({'relations': [this]}) }}{% endmaterialization %}"
    root = make_project(
        {
            "macros/own.sql": own,
            "models/a.sql": "{{ config(lookback=-2, batch_size=5, event_time=['day']) }}" + QUERY,
            "models/b.sql": MERGE + "{{ config(on_schema_change={'mode': 'mine'}) }}" + QUERY,
        }
    )
    session = Session(root)
    assert session.run().success
    assert session.query("from {{ ref('b') }}").data == [("mine",)]
    node = session.manifest.find("a")
    node.refuse_wrong_config("unique_key")
    with pytest.raises(ProjectError, match=WRONG_LOOKBACK):
        node.refuse_wrong_config("lookback")


def test_each_kind_comes_back_from_the_cache_with_its_class(make_project):
    properties = """
sources: [{name: raw, loader: hand, tables: [{name: feed}]}]
models: [{name: a, columns: [{name: id, tests: [unique]}]}]
exposures: [{name: board, type: ml, label: 2025, owner: {name: me}}]
unit_tests: [{name: sums, model: a, expect: {rows: [{id: 1}]}}]
"""
    root = make_project({"models/a.sql": MERGE + QUERY, "models/p.yml": properties})
    parsed, cached = Session(root).load(), Session(root).load()
    assert cached.nodes == parsed.nodes
    assert {type(node) for node in cached.nodes.values()} == {Source, Model, DataTest, Exposure, UnitTest}
    assert cached.find("a").config.unique_key == ("id",)
    assert cached.find("board").title == "2025"
    assert cached.find("sums").expect == Fixture([{"id": 1}])
