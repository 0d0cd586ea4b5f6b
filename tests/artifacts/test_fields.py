"""Fields and files that other tools read. `test_fields_against_dbt.py` has the whole comparison."""

import json

import pytest

from minidbt.session import Session


def read(project, name):
    return json.loads((project / "target" / f"{name}.json").read_text())


@pytest.mark.parametrize(("columns", "key"), [("id", ["id"]), ("2024", ["2024"]), ("[id, 1]", ["1", "id"])])
def test_a_primary_key_that_is_no_list_of_text(make_project, columns, key):
    entry = f"models: [{{name: a, constraints: [{{type: primary_key, columns: {columns}}}]}}]"
    root = make_project({"models/a.sql": "select 1 as id", "models/a.yml": entry})
    manifest = json.loads(Session(root).write_manifest().read_text())
    assert manifest["nodes"]["model.shop.a"]["primary_key"] == key


def test_a_parsed_manifest(every_kind):
    manifest = json.loads(Session(every_kind).write_manifest().read_text())
    written = manifest["nodes"]["model.shop.written"]
    assert written["columns"]["id"]["doc_blocks"] == ["doc.shop.orders"]
    assert written["primary_key"] == ["id"]  # its `unique` test is disabled
    assert written["unrendered_config"]["materialized"] == "var('kind', 'table')"
    assert written["unrendered_config"]["alias"] == "{{ var('name', 'as_written') }}"
    assert manifest["nodes"]["model.shop.orders"]["doc_blocks"] == ["doc.shop.orders"]
    assert manifest["nodes"]["model.shop.batched"]["config"]["begin"] == "2024-01-01T00:00:00"
    assert manifest["nodes"]["model.shop.scripted"]["config"]["config_keys_used"] == ["size"]
    assert manifest["sources"]["source.shop.feed.raw"]["doc_blocks"] == ["doc.shop.orders"] * 2
    assert manifest["exposures"]["exposure.shop.board"]["tags"] == ["board", "shown"]
    assert manifest["metrics"]["metric.shop.sales"]["meta"] == {"unit": "cents", "layer": "semantic"}
    semantic_model = manifest["semantic_models"]["semantic_model.shop.orders"]
    assert semantic_model["dimensions"][0]["config"]["meta"] == {"layer": "semantic"}
    assert semantic_model["entities"][0]["config"]["meta"] == {"layer": "own"}
    cents = manifest["macros"]["macro.shop.cents"]
    assert cents["config"] == {"meta": {"unit": "cents"}, "docs": {"show": False, "node_color": None}}
    assert cents["patch_path"] == "shop://models/properties.yml"
    copy = manifest["macros"]["macro.shop.materialization_copy_default"]
    assert copy["supported_languages"] == ["sql", "python"]


@pytest.mark.parametrize(
    ("parameters", "names"),
    [("", []), ("a,\n b,", ["a", "b"]), ("a='(,', b=[c, f(d, e)], g={'h': (i, j)}", ["a", "b", "g"])],
)
def test_the_parameters_of_a_macro(make_project, parameters, names):
    project = make_project({"macros/m.sql": f"{{%- macro m({parameters}) -%}}(x, y){{% endmacro %}}"})
    manifest = json.loads(Session(project).write_manifest().read_text())
    assert [argument["name"] for argument in manifest["macros"]["macro.shop.m"]["arguments"]] == names


def test_several_literal_calls_are_joined(make_project):
    project = make_project(
        {"models/a.sql": "{{ config(tags='x') }}{{ config(tags=['y'], alias='b') }} select 1"}
    )
    assert Session(project).manifest.find("a").unrendered_config == {"tags": ["x", "y"], "alias": "b"}


def test_an_exposure_has_the_meta_of_each_place(make_project):
    project = make_project(
        {
            "dbt_project.yml": "name: shop\nprofile: shop\nexposures: {meta: {a: 1, b: 1, c: 1}}",
            "models/e.yml": "exposures: [{name: e, type: ml, owner: {name: x}, meta: {b: 2}, "
            "config: {meta: {c: 3}}}]",
        }
    )
    manifest = json.loads(Session(project).write_manifest().read_text())
    assert manifest["exposures"]["exposure.shop.e"]["meta"] == {"a": 1, "b": 2, "c": 3}


def test_graph_and_ls_have_the_primary_key(make_project, run_minidbt):
    project = make_project(
        {
            "models/a.sql": "select 1 as id -- {{ graph.nodes['model.shop.a'].primary_key if execute }}",
            "models/a.yml": "models: [{name: a, columns: [{name: id, data_tests: [unique]}]}]",
        }
    )
    assert Session(project).compile("a").sql.endswith("['id']")
    listed = run_minidbt(
        project, "ls --resource-type model --output json --output-keys primary_key direct_parents"
    )
    assert json.loads(listed.stdout) == {"primary_key": ["id"], "direct_parents": []}


def test_what_a_build_adds(every_kind):
    stale = every_kind / "target/compiled/shop/snapshots/history.sql"
    stale.parent.mkdir(parents=True)
    stale.write_text("select 1")
    Session(every_kind).run("build", store_failures=True)
    nodes = read(every_kind, "manifest")["nodes"]
    constant = nodes["model.shop.constant"]
    assert constant["constraints"][0]["to"] == nodes["model.shop.orders"]["relation_name"]
    assert constant["columns"]["id"]["constraints"][0]["to"] == nodes["seed.shop.raw"]["relation_name"]
    assert nodes["test.shop.no_refunds"]["relation_name"].endswith('"main_dbt_test__audit"."no_refunds"')
    assert "create" in (every_kind / constant["build_path"]).read_text().lower()
    for folder in ("compiled", "run"):
        for file in (
            "models/staging/batched/batched_2024.sql",
            "models/properties.yml/models/is_one_v1.sql",
            "snapshots/history.sql/history.sql",
        ):
            assert "select" in (every_kind / "target" / folder / "shop" / file).read_text()
    results = {result["unique_id"]: result for result in read(every_kind, "run_results")["results"]}
    assert results["test.shop.no_refunds"]["adapter_response"] == {"_message": "OK"}
    assert results["seed.shop.raw"]["adapter_response"]["code"] == "INSERT"
    linked = read(every_kind, "graph_summary")["linked"]
    (inlined,) = [node for node in linked.values() if node["name"] == "model.shop.inlined"]
    assert [linked[str(number)] for number in inlined["succ"]] == [
        {"name": "model.shop.listed", "type": "model"}
    ]


def test_the_catalog_follows_the_selection(make_project, run_minidbt):
    project = make_project(
        {
            "models/a.sql": "select 1 as id",
            "models/b.sql": "select 1 as id",
            "models/sources.yml": "sources: [{name: feed, schema: main, tables: [{name: a}]}]",
        }
    )

    def listed(flags):
        assert run_minidbt(project, f"docs generate {flags}").returncode == 0
        catalog = read(project, "catalog")
        return sorted([*catalog["nodes"], *catalog["sources"]])

    Session(project).run("run", write_json=False)
    assert listed("--no-compile") == ["model.shop.a", "model.shop.b", "source.shop.feed.a"]
    assert not (project / "target/manifest.json").exists()
    assert listed("") == ["model.shop.a", "model.shop.b", "source.shop.feed.a"]
    assert listed("--select b") == ["model.shop.b"]
    assert listed("--select source:feed") == ["source.shop.feed.a"]
    assert listed("--select nothing") == []
