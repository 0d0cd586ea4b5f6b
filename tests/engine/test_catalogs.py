"""catalogs.yml: what is refused in it, and what becomes of a model that names a catalog."""

import pytest

from minidbt.errors import ProjectError
from minidbt.session import Session

ICEBERG = "{name: a, catalog_type: built_in, table_format: iceberg}"
V2_PROJECT = "name: shop\nprofile: shop\nflags: {use_catalogs_v2: true}\n"
PROFILE = "shop: {target: dev, outputs: {dev: {type: duckdb, path: dev.duckdb}}}"


def session_with(tmp_path, catalogs, project="name: shop\nprofile: shop\n", **models):
    files = {"catalogs.yml": catalogs, "dbt_project.yml": project, "profiles.yml": PROFILE}
    files |= {f"models/{name}.sql": sql for name, sql in models.items()}
    (tmp_path / "models").mkdir()
    for path, text in files.items():
        (tmp_path / path).write_text(text)
    return Session(tmp_path)


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        (f"{{name: lake, write_integrations: [{ICEBERG}, {ICEBERG}]}}", "two write integrations named 'a'"),
        (f"{{name: lake, write_integrations: [{ICEBERG}, {{name: b, catalog_type: x}}]}}", "none is active"),
        (f"{{name: lake, active_write_integration: b, write_integrations: [{ICEBERG}]}}", "named 'b'"),
        ("{name: lake}", "no 'write_integrations'"),
        ("{name: lake, write_integrations: [{name: a}]}", "needs a 'catalog_type'"),
        ("{name: lake, write_integration: []}", "Unknown key 'write_integration'"),
        ("{name: lake, type: glue, table_format: iceberg, config: {}}", "newer form"),
    ],
)
def test_a_faulty_catalog_is_refused_at_its_line(tmp_path, entry, complaint):
    with pytest.raises(ProjectError, match=complaint) as raised:
        session_with(tmp_path, f"catalogs:\n  - {entry}").manifest  # noqa: B018
    assert (raised.value.path, raised.value.line) == ("catalogs.yml", 2)


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("{name: lake, type: glue, table_format: delta, config: {}}", "must be default or iceberg"),
        ("{name: lake, type: glue, table_format: iceberg}", "needs a 'config'"),
        ("{name: lake, type: glue, table_format: iceberg, config: {snowflake: 1}}", "must be a mapping"),
        ("{name: lake, write_integrations: []}", "Unknown key"),
        ("&a {name: lake, type: glue, table_format: iceberg, config: {}}\n  - *a", "Two catalogs"),
    ],
)
def test_a_faulty_catalog_of_the_newer_form_is_refused(tmp_path, entry, complaint):
    with pytest.raises(ProjectError, match=complaint):
        session_with(tmp_path, f"catalogs:\n  - {entry}", V2_PROJECT).manifest  # noqa: B018


def test_only_a_native_catalog_is_built_in(tmp_path):
    catalogs = f"""
catalogs:
  - {{name: lake, write_integrations: [{ICEBERG}]}}
  - {{name: plain, write_integrations: [{{name: a, catalog_type: INFO_SCHEMA}}]}}
"""
    models = {
        f"in_{name}": f"{{{{ config(materialized='table', catalog_name='{name}') }}}} select 1 as id"
        for name in ("lake", "plain", "lakes")
    }
    results = session_with(tmp_path, catalogs, **models).run("build").results
    by_name = {result.unique_id.rpartition(".")[2]: result for result in results}
    assert by_name["in_plain"].status == "success"
    assert by_name["in_lake"].error.message == "The config catalog_name='lake' is not supported on duckdb."
    assert by_name["in_lakes"].error.hint == "Did you mean 'lake'?"


def test_a_model_is_named_in_the_database_of_its_catalog(tmp_path):
    catalogs = """
catalogs:
  - name: lake
    type: iceberg_rest
    table_format: iceberg
    config:
      snowflake: {catalog_database: elsewhere}
      duckdb: {catalog_database: "{{ env_var('LAKE', 'linked') }}"}
"""
    model = "{{ config(catalog_name='lake', database='own') }} select 1"
    manifest = session_with(tmp_path, catalogs, V2_PROJECT, m=model).manifest
    assert manifest.find("m").database == "linked"
