"""A load from the cache, in this process or the next, equals a load from nothing."""

import random

import pytest

from minidbt.errors import MinidbtError
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.projects import write_files

FORMS = {
    "models/a.sql": [
        "select 1 as id",
        "{{ config(alias=env_var('PLACE', 'a0')) }} select 1 as id",
        "{{ config(materialized=kind(), tags=var('tag', 't')) }} select 1 as id",
        "{{ config(enabled=false) }} select 1",
    ],
    "models/b.sql": [
        None,
        "from {{ ref('a') }}",
        "from {{ ref(parent()) }}",
        "from {{ source('raw', 't') }}",
        "{% if %}",
    ],
    "models/deep/c.sql": [None, "from {{ ref('a') }}", "select 2 as id"],
    "seeds/s.csv": ["id\n1\n", "id\n2\n"],
    "macros/m.sql": [
        f"{{% macro kind() %}}{kind}{{% endmacro %}}{{% macro parent() %}}{parent}{{% endmacro %}}"
        for kind, parent in [("table", "a"), ("view", "s"), ("ephemeral", "a")]
    ],
    "macros/names.sql": [
        None,
        "{% macro generate_schema_name(custom, node) %}{{ env_var('PLACE', 'x') }}{% endmacro %}",
    ],
    "models/docs.md": ["{% docs d %}one{% enddocs %}", "{% docs d %}two{% enddocs %}", "{% docs d %}"],
    "models/p.yml": [
        None,
        "models: [{name: a, description: \"{{ doc('d') }}\", columns: [{name: id, tests: [unique]}]}]",
        "models: [{name: c, config: {alias: \"{{ env_var('PLACE', 'c') }}_\", meta: {day: 2024-01-01}}}]",
        "models: [{name: a, config: {enabled: false}}, {name: b, columns: 1}]",
        "models: [{name: c, columns: [{name: id, tests: [{relationships: {to: ref('b'), field: id}}]}]}]",
    ],
    "models/sources.yml": [
        f"sources: [{{name: raw, schema: {s}, tables: [{{name: t}}]}}]" for s in ("x", "y")
    ],
    "selectors.yml": [None, "selectors: [{name: n, definition: a}]"],
    "dbt_project.yml": [
        f"{{name: shop, profile: shop, {more}}}"
        for more in (
            "",
            "vars: {tag: u}",
            "models: {+materialized: table, +tags: all}",
            "models: {shop: {deep: {+schema: \"{{ env_var('PLACE', 'd') }}\"}}}",
        )
    ],
}


def outcome(session):
    try:
        manifest = session.load()
    except MinidbtError as error:
        return error.problems
    return (
        manifest.nodes,
        manifest.disabled,
        manifest.macros,
        manifest.docs,
        manifest.selectors,
        manifest.warnings,
    )


@pytest.mark.parametrize("seed", range(5))
def test_cached_load_equals_cold_load(seed, make_project, monkeypatch, tmp_path):
    rng = random.Random(seed)
    root = make_project({name: forms[0] for name, forms in FORMS.items() if forms[0]})
    kept = Session(root)
    for step in range(40):
        name = rng.choice([*FORMS, "PLACE", "PLACE"])
        if name == "PLACE":
            monkeypatch.setenv(name, rng.choice(["p", "q"]))
        elif (content := rng.choice(FORMS[name])) is None:
            (root / name).unlink(missing_ok=True)
        else:
            write_files(root, {name: content})
        monkeypatch.setenv("MINIDBT_CACHE_DIR", str(tmp_path / f"cold{step}"))
        cold = outcome(Session(root))
        monkeypatch.setenv("MINIDBT_CACHE_DIR", str(tmp_path / "kept"))
        assert outcome(Session(root)) == cold
        assert outcome(kept) == cold


def test_a_damaged_cache_is_discarded(make_project, monkeypatch, tmp_path):
    monkeypatch.setenv("MINIDBT_CACHE_DIR", str(tmp_path / "cache"))
    root = make_project({"models/a.sql": "{{ config(alias='b') }} select 1"})
    before = outcome(Session(root))
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    for path in files:
        path.write_bytes(path.read_bytes()[:-7] + b"damaged")
    assert len(files) == 2
    assert outcome(Session(root)) == before


@pytest.mark.parametrize(
    "files",
    [
        {"models/a.sql": "{{ config(alias='b' if should_store_failures() else 'a') }} select 1"},
        {"models/a.sql": "{{ config(alias='b' if dbt.should_full_refresh() else 'a') }} select 1"},
        {"models/a.sql": "{{ config(alias='b' if builtins.flags.STORE_FAILURES else 'a') }} select 1"},
    ],
)
def test_what_read_the_flags_is_not_taken_from_the_cache(make_project, files):
    root = make_project(files)
    assert Session(root).load().find("a").alias == "a"
    assert Session(root).load(Request(store_failures=True, full_refresh=True)).find("a").alias == "b"


def test_a_properties_file_that_read_the_clock_is_not_taken_from_the_cache(make_project):
    properties = "models: [{name: a, description: '{{ modules.datetime.datetime.now() }}'}]"
    root = make_project({"models/a.sql": "select 1", "models/p.yml": properties})
    assert Session(root).load().find("a").description != Session(root).load().find("a").description
