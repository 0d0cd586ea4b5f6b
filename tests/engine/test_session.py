import pytest

from minidbt.errors import MinidbtError
from minidbt.events import NodeFinished, Paused, RunFinished, Warned
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.databases import query
from tests.support.projects import write_files

CHAIN = {
    "dbt_project.yml": "{name: shop, profile: shop, models: {+materialized: table}}",
    "models/a.sql": "select 1 as n",
    "models/via.sql": "{{ config(materialized='ephemeral') }} from {{ ref('a') }}",
    "models/b.sql": "select n + 1 as n from {{ ref('via') }}",
    "models/c.sql": "select n + 1 as n from {{ ref('b') }}",
}


def until(events, kind):
    """The names that finished, and the event that ended the wait."""
    names = []
    for event in events:
        if isinstance(event, NodeFinished):
            names.append(event.result.unique_id.split(".")[2])
        if isinstance(event, kind | RunFinished):
            return names, event
    raise AssertionError("the events ended early")


def test_a_paused_run_frees_the_file_and_goes_on_with_an_edit(make_project):
    root = make_project(CHAIN)
    run = Session(root).start(Request(paused=True))
    events = iter(run)
    assert until(events, Paused)[1].next == "model.shop.a"
    run.step()
    names, paused = until(events, Paused)
    assert (names, paused.next, paused.waiting) == (
        ["a"],
        "model.shop.b",
        {"model.shop.c": ("model.shop.b",)},
    )
    assert query(root / "shop.duckdb", "select n from a") == [(1,)]
    write_files(root, {"models/b.sql": "select {% if %}"})
    run.resume()
    assert until(events, Warned)[1].problem.path == "models/b.sql"
    until(events, Paused)
    write_files(root, {"models/b.sql": "select n + 10 as n from {{ ref('via') }}"})
    run.resume()
    assert until(events, RunFinished)[0] == ["b", "c"]
    assert query(root / "shop.duckdb", "select n from c") == [(12,)]


def test_a_breakpoint_holds_its_node_once(make_project):
    run = Session(make_project(CHAIN)).start(Request(breakpoints=frozenset({"model.shop.c"})))
    events = iter(run)
    names, paused = until(events, Paused)
    assert (names, paused.next, paused.reason) == (["a", "b"], "model.shop.c", "breakpoint")
    run.resume()
    assert run.wait().success


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (
            {"models/x.sql": "{# a #}\n\nselect\n{% for i in [1, 2] %}\n{{ i }},\n{% endfor %}\nnope"},
            "models/x.sql:7",
        ),
        ({"models/x.sql": "\n\nwith w as (from {{ ref('via') }})\nselect\n  nope\nfrom w"}, "models/x.sql:5"),
        (
            {"models/via.sql": "{{ config(materialized='ephemeral') }}\nselect\n nope as n"},
            "models/via.sql:3",
        ),
        (
            {
                "macros/m.sql": "{% macro m() %}\n1,\nnope\n{% endmacro %}",
                "models/x.sql": "select\n0,\n{{ m() }}",
            },
            "models/x.sql:3",
        ),
        ({"tests/t.sql": "select 1\nfrom {{ ref('a') }}\nwhere nope"}, "tests/t.sql:3"),
    ],
)
def test_a_database_error_points_at_the_source_line(make_project, files, place):
    results = Session(make_project(CHAIN | files)).run().results
    assert [result.error.location for result in results if result.error] == [place]


@pytest.mark.parametrize(
    ("files", "place", "words"),
    [
        ({"models/x.sql": "select 1\nfrom {{ ref('viaa') }}"}, "models/x.sql:2", "Did you mean 'via'?"),
        (
            {"macros/m.sql": "{% macro m() %}{{ m() }}{% endmacro %}", "models/x.sql": "\n{{ m() }}"},
            "models/x.sql:2",
            "too deeply",
        ),
        (
            {"macros/m.sql": "{% macro m() %}\n{{ a.b }}{% endmacro %}", "models/x.sql": "{{ m() }}"},
            "models/x.sql:1",
            "macros/m.sql:2",
        ),
        ({"macros/m.sql": "\n{% macro m() %}"}, "macros/m.sql:2", "never closed"),
        (
            {"models/p.yml": "models:\n  - name: a\n    description: \"{{ doc('x') }}\""},
            "models/p.yml:3",
            "no doc block",
        ),
        ({"models/x.sql": "\n{{ config(enabled='maybe') }}"}, "models/x.sql:2", "true or false"),
    ],
)
def test_a_project_that_does_not_parse_says_where(make_project, files, place, words):
    with pytest.raises(MinidbtError) as raised:
        Session(make_project(CHAIN | files)).load()
    assert raised.value.problem.location == place
    assert words in str(raised.value)


def test_the_last_good_manifest_outlives_a_broken_save(make_project):
    root = make_project(CHAIN)
    session = Session(root)
    good = session.load()
    write_files(root, {"models/a.sql": "{{"})
    with pytest.raises(MinidbtError):
        session.load()
    assert session.manifest is good


def test_misspelt_keys_are_named_and_own_keys_are_not(make_project):
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop\nmodels: {+materialised: table, +owner: me}",
        "models/a.sql": "select 1 as id",
        "models/p.yml": "models:\n  - name: a\n    colums: []\n    config: {uniqe_key: id}",
    }
    warnings = Session(make_project(files)).load().warnings
    assert sorted((w.location, w.hint) for w in warnings) == [
        ("dbt_project.yml:3", "Did you mean 'materialized'?"),
        ("models/p.yml:3", "Did you mean 'columns'?"),
        ("models/p.yml:4", "Did you mean 'unique_key'?"),
    ]


def test_a_chain_of_5000_models_compiles(make_project):
    files = {f"models/m{n}.sql": f"from {{{{ ref('m{n - 1}') }}}}" for n in range(1, 5000)}
    files |= {
        "models/m0.sql": "select 1",
        "dbt_project.yml": "{name: shop, profile: shop, models: {+materialized: ephemeral}}",
    }
    assert len(Session(make_project(files)).compile("m4999").ephemerals) == 4999


def test_a_model_of_1000_columns_builds(make_project):
    model = "select {% for n in range(1000) %}{{ n }} as c{{ n }}{{ ',' if not loop.last }}{% endfor %}"
    session = Session(make_project({"models/wide.sql": model}))
    assert session.run().success
    assert len(session.query("from {{ ref('wide') }}").columns) == 1000


def test_dbtignore_hides_files(make_project):
    files = {f"models/{name}.sql": "select 1" for name in ("a", "old/b", "deep/c_draft", "deep/kept_draft")}
    root = make_project(files | {".dbtignore": "# notes\nold/\n*_draft.sql\n!kept_draft.sql\n"})
    assert sorted(node.name for node in Session(root).load().nodes.values()) == ["a", "kept_draft"]


def test_what_one_template_changes_no_other_sees(make_project):
    changes = (
        "{% do var('v').append(2) %}{% do model.config.meta.update(x=1) %}{% do model.tags.append('t') %}"
    )
    changes += "{% if execute %}{% do config.get('tags').append('t') %}{% endif %}"
    reads = "{{ var('v') }} {{ model.config.meta }} {{ model.config.tags }}"
    files = {"models/a.sql": changes, "models/b.sql": reads}
    session = Session(
        make_project(files | {"dbt_project.yml": "{name: shop, profile: shop, vars: {v: [1]}}"})
    )
    session.compile("a")
    assert session.compile("b").sql == "[1] {} []"


def test_a_secret_inside_a_struct_cell_is_masked(make_project, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "elm-bark-7")
    root = make_project({"tests/t.sql": "select {'key': 'elm-' || 'bark-7'} as cell"})
    [result] = Session(root).run().results
    assert result.rows.data == [({"key": "*****"},)]


def test_a_macro_that_does_not_compile_is_the_place_of_the_error(make_project):
    root = make_project({
        "macros/m.sql": "\n{% macro cents(c) %}\n{{ c | rund }}\n{% endmacro %}",
        "models/a.sql": "select {{ cents(1) }}",
    })  # fmt: skip
    assert Session(root).run("build").error.location == "macros/m.sql:3"
