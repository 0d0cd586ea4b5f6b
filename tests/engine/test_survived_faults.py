"""Faults with which dbt opens a project. Here each fails only its own nodes, or gets a warning."""

import pytest

from minidbt.session import Session
from tests.support.projects import PROJECT_FILE

QUERY = "select 1 as id"
MODELS = {"models/a.sql": QUERY, "models/other.sql": QUERY}


def described(entry):
    return {"models/p.yml": f"version: 2\nmodels: [{{name: a, {entry}}}]"}


def with_test(test):
    return described(f"columns: [{{name: id, data_tests: [{test}]}}]")


def configured(arguments):
    return {"models/a.sql": f"\n{{{{ config({arguments}) }}}} {QUERY}"}


def naming_macro(part, usual):
    body = f"{{{{ '' if node.name == 'a' else {usual} }}}}"
    return {"macros/n.sql": f"{{% macro generate_{part}_name(custom, node) %}}{body}{{% endmacro %}}"}


# The files, the place of the error, and words in it.
FAILING = {
    "no alias": (naming_macro("alias", "node.name"), "models/a.sql:1", "no alias"),
    "no schema": (naming_macro("schema", "'main'"), "models/a.sql:1", "no schema"),
    "an undefined name in an entry": (
        described("config: {alias: 'a{{ x }}'}"),
        "models/p.yml:2",
        "'x' is undefined",
    ),
    "an entry whose model has a namesake in a package": (
        described("config: {alias: 'a{{ x }}'}")
        | {
            "dbt_packages/kit/dbt_project.yml": "name: kit",
            "dbt_packages/kit/models/a.sql": f"{{{{ config(alias='of_kit') }}}} {QUERY}",
        },
        "models/p.yml:2",
        "'x' is undefined",
    ),
    "an undefined name in a source": (
        {
            "models/p.yml": "sources: [{name: s, schema: 'main{{ x }}', tables: [{name: other}]}]",
            "models/a.sql": "-- {{ ref('other') }}\nfrom {{ source('s', 'other') }}",
        },
        "models/p.yml:1",
        "'x' is undefined",
    ),
    "an undefined name in a test": (
        with_test("{unique: {config: {schema: 'a{{ x }}'}}}"),
        "models/p.yml:2",
        "'x' is undefined",
    ),
    "a missing attribute": (configured("schema=target.shema"), "models/a.sql:2", "'shema' is undefined"),
    "a printed name": (configured("alias='a_' ~ region | upper"), "models/a.sql:2", "'region' is undefined"),
    "a key without quotes": (configured("unique_key=id"), "models/a.sql:2", "'id' is undefined"),
    "an undefined name in the project file": (
        {"dbt_project.yml": PROJECT_FILE + "models: {shop: {a: {+schema: 'x{{ marts }}'}}}"},
        "dbt_project.yml:5",
        "'marts' is undefined",
    ),
    "a schema that is no text": (configured("schema=false"), "models/a.sql:2", "must be text"),
    "a threshold without a comparison": (
        with_test("{unique: {config: {error_if: '10'}}}"),
        "models/p.yml:2",
        "must be a comparison",
    ),
    "a Python view": (
        {"models/p.py": "def model(dbt, session):\n    dbt.config(materialized='view')\n    return 1"},
        "models/p.py:2",
        "cannot be materialized as view",
    ),
    "a built-in macro without an argument": (
        {"models/a.sql": "select\n{{ dbt.hash() }}"},
        "models/a.sql:2",
        "'field'",
    ),
    "a misspelt section": (
        {"models/p.yml": "version: 2\nmodel: [{name: a, config: {schema: x}}]"},
        "models/p.yml:2",
        "Unknown property 'model'",
    ),
    "a test's name with a space": (with_test("not null"), "models/p.yml:2", "no test 'not'"),
    "a test without its argument": (with_test("accepted_values"), "models/p.yml:2", "'values'"),
}


@pytest.mark.parametrize("case", FAILING)
def test_a_fault_fails_only_its_own_node(make_project, case):
    files, place, words = FAILING[case]
    finished = Session(make_project(MODELS | files)).run("build")
    assert finished.error is None
    assert "model.shop.other" in {each.unique_id for each in finished.results if each.status == "success"}
    [error] = [each.error for each in finished.results if each.failed]
    assert error.location == place and words in error.message


SOURCE = "sources: [{name: s, config: {freshness: {warn_after: {count: 1}}}, tables: [{name: t}]}]"
# The files, the place of the warning, and words in it.
WARNED = {
    "an end tag too many": ({"macros/m.sql": "\n{% endmacro %}"}, "macros/m.sql:2", "closes nothing"),
    "a doc block without a name": ({"models/d.md": "{% docs %}{% enddocs %}"}, "models/d.md:1", "no name"),
    "tests at the top": ({"models/p.yml": "version: 2\ndata_tests: [unique]"}, "models/p.yml:2", "no 'name'"),
    "a tag without quotes": (configured("tags=[daily]"), "models/a.sql:2", "'daily' is undefined"),
    "arguments that are no mapping": (
        with_test("{unique: {arguments: [x]}}"),
        "models/p.yml:2",
        "are ignored",
    ),
    "half a threshold": ({"models/p.yml": SOURCE}, "models/p.yml:1", "both a count and a period"),
    "a disabled model described twice": (
        configured("enabled=false") | {"models/p.yml": "models:\n- name: a\n- name: a"},
        "models/p.yml:3",
        "described twice",
    ),
    "a model and a seed of one name": (
        configured("alias='b'") | {"seeds/a.csv": "id\n1\n"},
        "models/a.sql",
        "Two nodes are named 'a'",
    ),
}


@pytest.mark.parametrize("case", WARNED)
def test_a_harmless_fault_is_a_warning(make_project, case):
    files, place, words = WARNED[case]
    session = Session(make_project(MODELS | files))
    [warning] = session.load().warnings
    assert warning.location == place and words in warning.message
    assert session.run("build").success


def test_doc_blocks_are_read_only_from_docs_paths_if_there_are_any(make_project):
    block = "{% docs d %}text{% enddocs %}"
    files = {
        "dbt_project.yml": PROJECT_FILE + "docs-paths: [docs]",
        "docs/d.md": block,
        "models/copy.md": block,
    }
    assert [doc.original_file_path for doc in Session(make_project(files)).load().docs.values()] == [
        "docs/d.md"
    ]


def test_a_disabled_exposure_may_name_a_missing_doc_block(make_project):
    entry = "exposures: [{name: e, type: ml, owner: {name: o}, description: \"{{ doc('gone') }}\", "
    entry += "config: {enabled: ON}}]"
    assert Session(make_project(MODELS | {"models/p.yml": entry.replace("ON", "false")})).run("build").success
    finished = Session(make_project(MODELS | {"models/p.yml": entry})).run("build")
    assert finished.error.message == "There is no doc block 'gone'."


def test_a_block_of_text_in_a_config_loses_its_last_line_break(make_project):
    entry = "models:\n- name: a\n  config:\n    meta:\n      note: |\n        text\n  description: x"
    assert Session(make_project(MODELS | {"models/p.yml": entry})).load().find("a").config.meta == {
        "note": "text"
    }


def test_a_description_under_config_stays_as_written(make_project):
    files = described('config: {description: "{{ owner() }}\\n", alias: "{{ \'b\' }}"}')
    config = Session(make_project(MODELS | files)).load().find("a").raw_config
    assert config == {"description": "{{ owner() }}\n", "alias": "b"}


def test_two_relations_that_differ_only_in_case_stop_only_a_run_of_either(make_project):
    session = Session(make_project(MODELS | {"models/b.sql": "{{ config(alias='A') }} select 2"}))
    assert session.run("run", select="other").success
    for name in ("a", "b"):
        assert "would both be built as" in session.run("run", select=name).error.message


def test_a_flag_refuses_a_model_and_a_seed_of_one_name(make_project):
    flags = {"dbt_project.yml": PROJECT_FILE + "flags: {require_unique_project_resource_names: true}"}
    files = configured("alias='b'") | {"seeds/a.csv": "id\n1\n"} | flags
    assert "Two nodes are named 'a'" in Session(make_project(files)).run("build").error.message


def test_clean_does_not_guess_a_folder_that_depends_on_the_target(make_project, run_minidbt):
    root = make_project(
        {"dbt_project.yml": PROJECT_FILE + "target-path: 'out/{{ target.name }}'", "target/x": ""}
    )
    done = run_minidbt(root, "clean")
    assert done.returncode == 2 and "'target-path' reads `target`" in done.stderr
    assert (root / "target/x").exists()
