"""`state:modified` with values that depend on the environment, and with manifests of other versions."""

import json

import pytest

from minidbt.errors import UsageError
from minidbt.resources.request import Request
from minidbt.session import Session
from minidbt.templating.config_call import has_literal_calls, written_arguments

RENDERED = "name: shop\nprofile: shop\nflags: {state_modified_compare_more_unrendered_values: false}"
FILES = {
    "models/called.sql": "{{ config(materialized=var('kind'), post_hook='select 1') }} select 1 as id",
    "models/described.sql": "select 1 as id",
    "models/plain.sql": "{{ config(materialized='table', unique_key=['id']) }} select 1 as id",
    "models/properties.yml": """
models: [{name: described, config: {materialized: "{{ var('kind') }}", alias: "a_{{ var('kind') }}"}}]
sources:
  - {name: feed, schema: "{{ var('kind') }}", tables: [{name: raw}]}
  - {name: other, dataset: here, tables: [{name: raw}]}
""",
}


def record(project, version="1.12.0", change=lambda manifest: None):
    path = Session(project, target_path="before", vars={"kind": "view"}).write_manifest()
    manifest = json.loads(path.read_text())
    manifest["metadata"]["dbt_version"] = version
    change(manifest)
    path.write_text(json.dumps(manifest))


def modified(project, kind="view", emit=None):
    request = Request("list", ("state:modified",), state=str(project / "before"))
    return sorted(node.label for node in Session(project, vars={"kind": kind}).select(request, emit))


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_another_value_of_a_var_modifies_nothing(make_project):
    project = make_project(FILES)
    record(project)
    assert modified(project, "table") == []


def test_the_flag_compares_rendered_values(make_project):
    project = make_project(FILES | {"dbt_project.yml": RENDERED})
    record(project)
    assert modified(project) == []
    assert modified(project, "table") == ["called", "described", "feed.raw"]


def test_another_template_is_a_change_even_with_the_same_value(make_project):
    project = make_project(FILES)
    record(project)
    edit(project / "models/properties.yml", "var('kind')", "var('kind', 'table')")
    assert modified(project) == ["described", "feed.raw"]


@pytest.mark.parametrize("after", ["dataset: there,", ""])
def test_a_source_in_another_dataset_is_modified(make_project, after):
    def as_dbt_has_it(manifest):
        manifest["sources"]["source.shop.other.raw"]["unrendered_schema"] = None

    project = make_project(FILES)
    record(project, change=as_dbt_has_it)
    assert modified(project) == []
    edit(project / "models/properties.yml", "dataset: here,", after)
    assert modified(project) == ["other.raw"]


def test_against_rendered_values_only_what_takes_effect_counts(make_project):
    project = make_project(FILES | {"dbt_project.yml": RENDERED})
    record(project, "1.11.0")
    edit(project / "dbt_project.yml", "false", "true")
    assert modified(project) == []
    assert modified(project, "table") == ["called", "described"]


@pytest.mark.parametrize(
    ("recorded", "in_effect", "expected"),
    [(["id", "id"], ["id"], []), ("['id']", ["id"], []), (["id", "id"], ["id", "id"], ["plain"])],
)
def test_a_list_as_dbt_records_it(make_project, recorded, in_effect, expected):
    def respell(manifest):
        node = manifest["nodes"]["model.shop.plain"]
        node["unrendered_config"]["unique_key"] = recorded
        node["config"]["unique_key"] = in_effect

    project = make_project(FILES)
    record(project, change=respell)
    assert modified(project) == expected


def test_arguments_that_dbt_recorded_as_syntax_trees(make_project):
    def respell(manifest):
        written = manifest["nodes"]["model.shop.called"]["unrendered_config"]
        written["materialized"] = "Keyword(key='materialized', value=Call(node=Name(name='var', ctx='load')))"

    project = make_project(FILES)
    record(project, "1.10.0", respell)
    assert modified(project, "table") == []


def test_a_key_that_an_earlier_version_lacked_is_no_change(every_kind):
    def without_new_keys(manifest):
        del manifest["semantic_models"]["semantic_model.shop.orders"]["dimensions"][0]["datatype"]
        del manifest["sources"]["source.shop.far.files"]["external"]["partitions"][0]["meta"]

    record(every_kind, "1.10.0", without_new_keys)
    assert modified(every_kind) == []


def with_schema(version):
    def change(manifest):
        manifest["metadata"]["dbt_schema_version"] = (
            f"https://schemas.getdbt.com/dbt/manifest/v{version}.json"
        )
        for node in manifest["nodes"].values():
            node["raw_sql"] = node.pop("raw_code")
            del node["access"], node["contract"], node["latest_version"]

    return change


def test_an_old_schema_is_read(make_project):
    project = make_project(FILES)
    record(project, "1.0.0", with_schema(4))
    assert modified(project) == []
    edit(project / "models/plain.sql", "select 1", "select 2")
    assert modified(project) == ["plain"]


@pytest.mark.parametrize(("version", "complaint"), [(3, "too old"), (20, "too new")])
def test_an_unknown_schema_is_refused(make_project, version, complaint):
    project = make_project(FILES)
    record(project, change=with_schema(version))
    with pytest.raises(UsageError, match=complaint):
        modified(project)


@pytest.mark.parametrize(
    ("path", "expected", "warning"),
    [
        ("seeds/big.csv", [], "SeedExceedsLimitSamePath"),
        ("data/big.csv", ["big"], "SeedExceedsLimitAndPathChanged"),
    ],
)
def test_a_seed_that_had_no_checksum(make_project, path, expected, warning):
    def as_dbt_has_it(manifest):
        manifest["nodes"]["seed.shop.big"] |= {
            "checksum": {"name": "path", "checksum": path},
            "original_file_path": path,
        }

    project = make_project({"seeds/big.csv": "id\n1\n"})
    record(project, change=as_dbt_has_it)
    events = []
    assert modified(project, emit=events.append) == expected
    assert events[0].problem.name == warning


CONTRACT = {
    "models/a.sql": "select 1 as id",
    "models/b.sql": "select 1 as id",
    "models/c.sql": "select 1 as id",
    "models/properties.yml": """
models:
  - name: c
    config: {materialized: table, contract: {enforced: true}}
    columns:
      - {name: id, data_type: integer, constraints: [{type: foreign_key, to: ref('a'), to_columns: [id]}]}
""",
}


def test_a_foreign_key_to_another_model_is_a_change(make_project):
    project = make_project(CONTRACT)
    session = Session(project, target_path="before")
    session.run("compile")
    assert modified(project) == []
    edit(project / "models/properties.yml", "ref('a')", "ref('b')")
    assert modified(project) == ["c"]


def test_a_view_in_place_of_a_table_with_constraints_is_a_breaking_change(make_project):
    project = make_project(CONTRACT)
    record(project)
    edit(project / "models/properties.yml", "materialized: table", "materialized: view")
    events = []
    assert modified(project, emit=events.append) == ["c"]
    (warning,) = [event.problem for event in events if event.problem.name == "UnversionedBreakingChange"]
    assert "a view cannot hold its constraints" in warning.message


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "{{ config(a=1, b=-2, c=('x', none), d={'k': [true]}) }}",
            {"a": 1, "b": -2, "c": ["x", None], "d": {"k": [True]}},
        ),
        ("{# {{ config(a=1) }} #}{{ config(a=env_var('A', 'b')) }}", {"a": "env_var('A', 'b')"}),
        (
            "{% if x %}{% do config(a=not target.name == 'ci' or y[0]) %}{% endif %}",
            {"a": "not target.name == 'ci' or y[0]"},
        ),
        ("{{ my_config(a=1) }}{{ config(a=['x' ~ y]) }}{{ config(b=2) }}", {"a": ["'x' ~ y"]}),
        ("{{ config({'a': 1}) }}", {}),
        ("{% raw %}{{ config(a=1) }}{% endraw %}", {}),
    ],
)
def test_arguments_as_written(source, expected):
    assert written_arguments(source) == expected


@pytest.mark.parametrize(
    "arguments",
    ["a=b", "a=var('b')", "a='x' ~ 'y'", "a=['x'][0]", "a='x'[0]", "a=1 == 2", "a=true_value", "{'a': 1}"],
)
def test_an_expression_is_not_taken_for_a_literal(arguments):
    assert has_literal_calls("{{ config(a=['x', 1], b={'c': True}) }} select 1", 1)
    assert not has_literal_calls(f"{{{{ config({arguments}) }}}} select 1", 1)
