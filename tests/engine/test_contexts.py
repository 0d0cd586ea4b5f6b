"""Templates call the same names while they are parsed and while they run."""

from inspect import signature

import pytest

from minidbt.context.names import NAMES
from minidbt.errors import MinidbtError
from minidbt.materialize.registry import MACROS
from minidbt.session import Session


def test_both_contexts_have_the_same_names():
    assert NAMES.parse_time.keys() == NAMES.run_time.keys()


def test_each_macro_that_needs_a_run_says_what_it_does_while_parsing():
    def first_annotation(builtin):
        parameters = signature(builtin.function, follow_wrapped=False).parameters
        return next(iter(parameters.values())).annotation

    needing = [builtin for builtin in MACROS.values() if first_annotation(builtin) == "RunContext"]
    assert len(needing) > 20
    assert [builtin.name for builtin in needing if not hasattr(builtin.function, "__wrapped__")] == []


def parsed_meta(make_project, template):
    root = make_project({"models/a.sql": template + "{{ config(meta={'seen': seen}) }} select 1"})
    return Session(root).manifest.find("a").raw_config["meta"]["seen"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% set seen = [is_incremental(), load_relation(this), create_schema(this)] %}", [False, None, ""]),
        ("{% set seen = [adapter.list_schemas(none), config.require('x')] %}", [[], ""]),
        (
            "{% do get_columns_in_relation(this).append(1) %}{% set seen = get_columns_in_relation(this) %}",
            [],
        ),
        ("{% do store_result('r', 'done') %}{% set seen = load_result('r').response %}", "done"),
        ("{% set seen = run_hooks([{'sql': '{% if execute %}select 1{% endif %}'}]) %}", ""),
        ("{% set seen = 'select 1' in create_table_as(false, this, 'select 1') %}", True),
    ],
)
def test_what_is_answered_while_parsing(make_project, template, expected):
    assert parsed_meta(make_project, template) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("is_incremental(1)", r"is_incremental\(\) takes 1 positional argument but 2 were given"),
        ("collect_freshness(this, 'at')", "has to ask the warehouse"),
        ("adapter.unknown + 1", "minidbt's adapter has no 'unknown'"),
    ],
)
def test_what_is_refused_while_parsing(make_project, call, message):
    with pytest.raises(MinidbtError, match=message):
        parsed_meta(make_project, f"{{% set seen = {call} %}}")
