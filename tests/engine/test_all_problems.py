"""A load goes on past an error, and reports each fault once."""

import json
import os

import pytest

from minidbt.errors import MinidbtError, ProjectError, TemplateError
from minidbt.parse import loader
from minidbt.session import Session
from tests.support.projects import PROJECT_FILE, write_files

NOT_YAML = "\n  oops: [\n"
BROKEN = "{% if %}"
SOURCE = "sources:\n- name: raw\n  tables:\n  - name: t\n    columns: [{name: id, tests: [unique]}]\n"
READS_SOURCE = "from {{ source('raw', 't') }}"
DESCRIBED = "models: [{name: a, columns: [{name: id, tests: [unique]}]}]"
MANY_FAULTS = {
    "macros/m.sql": "{% macro m() %}{% endmacro %}\n{% macro m() %}{% endmacro %}",
    "models/bad.yml": "models: [",
    "models/entries.yml": """\
models:
- name: fine
  columns:
  - name: id
    tests:
    - {unique: 1}
    - not_null
    - {not_null: 2}
- description: no name
sources:
- name: raw
  tables:
  - {name: t, columns: 1}
  - {name: u}
""",
    "models/fine.sql": "from {{ source('raw', 'u') }}",
    "models/jinja.sql": f"select 1\n{BROKEN}",
    "models/lacking.sql": "from {{ ref('one') }},\n{{ ref('two') }}, {{ ref('fine') }}",
    "models/twin.sql": "select 1",
    "models/z/twin.sql": "select 1",
    "models/x.sql": "from {{ ref('y') }}",
    "models/y.sql": "from {{ ref('x') }}",
    "models/selfish.sql": "from {{ ref('selfish') }}",
    "selectors.yml": "selectors:\n- name: a\n- name: b\n",
}
THEIR_PLACES = [
    "selectors.yml:2",
    "selectors.yml:3",
    "macros/m.sql:2",
    "models/bad.yml:1",
    "models/entries.yml:6",
    "models/entries.yml:8",
    "models/entries.yml:9",
    "models/entries.yml:13",
    "models/jinja.sql:2",
    "models/lacking.sql:1",
    "models/lacking.sql:2",
    "models/z/twin.sql:1",
    "models/selfish.sql",
    "models/x.sql",
]


def failure(session):
    with pytest.raises(MinidbtError) as raised:
        session.load()
    return raised.value


def places(session):
    return [problem.location for problem in failure(session).problems]


def callers(code, count=3):
    return {f"models/m{number}.sql": code for number in range(count)}


def test_every_fault_is_reported_in_the_same_order_each_time(make_project):
    root = make_project(MANY_FAULTS)
    session = Session(root)
    assert places(session) == THEIR_PLACES
    assert places(session) == THEIR_PLACES
    assert places(Session(root)) == THEIR_PLACES


def test_the_first_error_is_the_one_raised(make_project):
    root = make_project({"models/a.sql": "{{ ref('nowhere') }}", "models/b.sql": BROKEN})
    error = failure(Session(root))
    assert type(error) is TemplateError
    assert [problem.path for problem in error.problems] == ["models/b.sql", "models/a.sql"]
    write_files(root, {"models/b.sql": "select 1"})
    assert type(failure(Session(root))) is ProjectError


ONE_FAULT = {
    "a ref to a broken model": {
        "models/a.sql": BROKEN,
        "models/b.sql": "from {{ ref('a') }}",
        "models/p.yml": DESCRIBED,
    },
    "a ref to a broken version": {
        "models/a_v1.sql": BROKEN,
        "models/b.sql": "from {{ ref('a') }}",
        "models/p.yml": "models: [{name: a, versions: [{v: 1}]}]",
    },
    "a ref to an unclosed snapshot": {
        "snapshots/file.sql": "{% snapshot s %}select 1",
        "models/b.sql": "from {{ ref('s') }}",
    },
    "a source in a broken file": {"models/s.yml": SOURCE + NOT_YAML, "models/a.sql": READS_SOURCE},
    "a source in a UTF-16 file": {"models/s.yml": SOURCE.encode("utf-16"), "models/a.sql": READS_SOURCE},
    "a source with a computed name": {
        "models/s.yml": SOURCE.replace("raw", "\"{{ var('n') }}\""),
        "models/a.sql": READS_SOURCE,
    },
    "a source with no name": {
        "models/s.yml": SOURCE.replace("name: raw", "schema: x"),
        "models/a.sql": READS_SOURCE,
    },
    "a broken table": {"models/s.yml": SOURCE + "    quoting: 1\n", "models/a.sql": READS_SOURCE},
    "a source's freshness": {
        "models/s.yml": "sources:\n- name: r\n  freshness: 1\n  tables:\n  - name: t\n  - name: u",
    },
    "a snapshot's config in a broken file": {
        "snapshots/s.sql": "{% snapshot s %}select 1{% endsnapshot %}",
        "snapshots/s.yml": "snapshots: [{name: s, config: {strategy: check}}]" + NOT_YAML,
    },
    "disabled in a broken file": {
        "models/a.sql": "from {{ ref('gone') }}",
        "models/p.yml": "models: [{name: a, config: {enabled: false}}]" + NOT_YAML,
    },
    "a schema in a broken file": {
        "models/a.sql": "select 1",
        "models/b.sql": "{{ config(alias='a') }}",
        "models/p.yml": "models: [{name: a, config: {schema: other}}]" + NOT_YAML,
    },
    "a group in a broken file": {
        "models/a.sql": "{{ config(group='g', access='private') }}",
        "models/b.sql": "from {{ ref('a') }}",
        "models/p.yml": "groups: [{name: g, owner: {name: me}}]\nmodels: [{name: b, config: {group: g}}]"
        + NOT_YAML,
    },
    "described twice": {"models/a.sql": "select 1", "models/p.yml": DESCRIBED, "models/q.yml": DESCRIBED},
    "a source declared twice": {"models/p.yml": SOURCE, "models/q.yml": SOURCE},
    "a model and a seed of one name": {"models/a.sql": "select 1", "seeds/a.csv": "id\n1\n"},
    "an unclosed doc block": {
        "models/d.md": "{% docs d %}",
        "models/a.sql": "select 1",
        "models/p.yml": "models: [{name: a, description: \"{{ doc('d') }}\"}]",
    },
    "an unclosed macro": {
        "macros/m.sql": "{% macro default__inner() %}",
        "macros/n.sql": "{% macro outer() %}{{ adapter.dispatch('inner')() }}{% endmacro %}",
        **callers("from {{ ref(outer()) }}"),
    },
    "a macro that does not compile": {
        "macros/m.sql": f"{{% macro m() %}}{BROKEN}{{% endmacro %}}",
        **callers("{{ m() }}"),
    },
    "a macro that fails": {
        "macros/m.sql": "{% macro m() %}{{ 1 / 0 }}{% endmacro %}{% macro n() %}{{ m() }}{% endmacro %}",
        "models/z.sql": "{{ n() }}",
        **callers("{{ m() }}"),
    },
    "a missing ref in a macro": {
        "macros/m.sql": "{% macro m() %}{{ ref('gone') }}{% endmacro %}",
        **callers("{{ m() }}"),
    },
    "a folder's hook": {
        "dbt_project.yml": PROJECT_FILE + f"models: {{+post-hook: '{BROKEN}'}}",
        **callers("x"),
    },
    "a folder's config": {"dbt_project.yml": PROJECT_FILE + "models: {+enabled: maybe}", **callers("x")},
    "a folder's group": {"dbt_project.yml": PROJECT_FILE + "models: {+group: g}", **callers("x")},
    "one ref that closes two cycles": {
        "models/a.sql": "from {{ ref('z') }}",
        "models/b.sql": "from {{ ref('a') }}",
        "models/z.sql": "from {{ ref('a') }}, {{ ref('b') }}",
    },
}


@pytest.mark.parametrize("case", ONE_FAULT)
def test_one_fault_is_one_problem(make_project, case):
    assert len(places(Session(make_project(ONE_FAULT[case])))) == 1


# These leave a source's name unknown, or fail every model.
HIDING = ("a source with a computed name", "a source with no name", "a folder's hook", "a folder's config")


@pytest.mark.parametrize("case", [case for case in ONE_FAULT if case not in HIDING])
def test_a_fault_hides_no_other(make_project, case):
    root = make_project(ONE_FAULT[case] | {"models/unrelated.sql": "from {{ ref('typo') }}"})
    found = places(Session(root))
    assert len(found) == 2
    assert "models/unrelated.sql:1" in found


def test_each_wrong_call_of_a_macro_is_its_callers_fault(make_project):
    root = make_project({"macros/m.sql": "{% macro m() %}{% endmacro %}", **callers("{{ m(1) }}", 2)})
    assert places(Session(root)) == ["models/m0.sql:1", "models/m1.sql:1"]


def test_a_file_that_cannot_be_opened_is_one_problem(make_project):
    root = make_project({"models/b.sql": "from {{ ref('a') }}, {{ ref('typo') }}"})
    os.symlink("nowhere", root / "models/a.sql")
    messages = [problem.message for problem in failure(Session(root)).problems]
    assert messages == ["This file cannot be read: No such file or directory.", "There is no model 'typo'."]


def test_only_the_broken_file_is_parsed_again(make_project, monkeypatch):
    files = {"models/a.sql": "select 1", "models/b.sql": BROKEN, "models/p.yml": DESCRIBED}
    root = make_project(files)
    parsed = []
    parse = loader.parse_code_file
    monkeypatch.setattr(
        loader, "parse_code_file", lambda *given: parsed.append(given[1].stem) or parse(*given)
    )
    assert places(Session(root)) == places(Session(root)) == ["models/b.sql:1"]
    assert parsed == ["a", "b", "b"]

    write_files(root, {"models/b.sql": "select 2", "models/p.yml": NOT_YAML})
    failure(Session(root))
    parsed.clear()
    write_files(root, {"models/p.yml": DESCRIBED})
    assert "id" in Session(root).load().find("a").columns
    assert parsed == []


def test_nothing_is_built_and_the_last_good_manifest_stays(make_project):
    root = make_project({"models/a.sql": "select 1 as id"})
    session = Session(root)
    good = session.load()
    write_files(root, {"models/b.sql": BROKEN, "models/c.sql": BROKEN})
    finished = session.run("build")
    assert [problem.path for problem in finished.problems] == ["models/b.sql", "models/c.sql"]
    assert (finished.error, finished.results) == (finished.problems[0], ())
    assert session.manifest is good


def test_secrets_are_hidden_in_every_problem(make_project, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "hunter2hunter2")
    session = Session(make_project(callers("{{ ref('hunter2hunter2') }}")))
    for problems in (failure(session).problems, session.run("build").problems):
        assert [problem.message for problem in problems] == ["There is no model '*****'."] * 3


@pytest.mark.parametrize("command", ["parse", "build"])
def test_the_command_line_prints_the_first_twenty(make_project, run_minidbt, command):
    root = make_project(callers(BROKEN, 23))
    done = run_minidbt(root, command)
    assert done.returncode == 2
    assert done.stderr.count("Invalid Jinja") == 20
    assert done.stderr.endswith("… and 3 more errors.\n")
    logged = map(json.loads, run_minidbt(root, f"{command} --log-format json").stdout.splitlines())
    assert sum(line["info"]["name"] == "Error" for line in logged) == 23
