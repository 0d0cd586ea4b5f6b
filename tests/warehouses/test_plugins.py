"""Adapters from other packages: finding them, their parent chain, and the caches that rest on their code."""

import ast
import sys
import tomllib
from pathlib import Path

import pytest

from minidbt.adapters.registry import BUILT_IN, ENTRY_POINT_GROUP
from minidbt.errors import ProjectError
from minidbt.session import Session
from minidbt.templating.cache_file import engine_stamp
from tests.support.projects import REPOSITORY, write_files
from tests.warehouses.targets import adapter_for

PUBLIC = ("minidbt.adapters.base.", "minidbt.sql.", "minidbt.resources.", "minidbt.errors")
CHILD = "from minidbt.adapters.duckdb.adapter import DuckDB\nclass Own(DuckDB): type = 'own'\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with the adapter `own` on the path, and gives the adapter's file."""

    def install(source, file="own_adapter/adapter.py"):
        module = file.removesuffix(".py").replace("/", ".")
        site = tmp_path / "site"
        files = {
            file: source,
            "own-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: minidbt-own\nVersion: 1\n",
            "own-1.dist-info/entry_points.txt": f"[{ENTRY_POINT_GROUP}]\nown = {module}:Own\n",
        }
        if "/" in file:
            files["own_adapter/__init__.py"] = ""
        write_files(site, files)
        monkeypatch.syspath_prepend(site)
        return site / file

    yield install
    for module in ("own_adapter", "own_adapter.adapter"):
        sys.modules.pop(module, None)


def project_on(make_project, adapter_type, files):
    profile = f"shop: {{target: dev, outputs: {{dev: {{type: {adapter_type}, path: shop.duckdb}}}}}}"
    root = make_project(files)
    write_files(root, {"profiles.yml": profile})
    return root


def built(root, **flags):
    session = Session(root)
    session.run("build", **flags)
    return {session.manifest.nodes[key].name: result for key, result in session.results.items()}


def macro(name, text):
    return f"{{% macro {name}() %}}{text}{{% endmacro %}}"


# Finding


def test_the_built_in_adapters_are_the_declared_entry_points():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert project["entry-points"][ENTRY_POINT_GROUP] == BUILT_IN


@pytest.mark.parametrize("name", ["duckdb", "tiny"])
def test_only_an_outside_type_reads_installed_metadata(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "importlib.metadata", None)
    if name in BUILT_IN:
        assert adapter_for({"type": name}).type == name
    else:
        with pytest.raises(ImportError):
            adapter_for({"type": name})


def test_an_unknown_type_lists_the_installed_ones():
    with pytest.raises(ProjectError, match="Unknown warehouse type 'abacus'") as raised:
        adapter_for({"type": "abacus"}).connect()
    assert raised.value.path == "profiles.yml"
    assert raised.value.hint.startswith("The types that can build are: duckdb, sqlite, ")
    assert "tiny" in raised.value.hint


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_driver", "No module named 'no_such_driver'"),
        ("def (", "SyntaxError"),
        ("", "has no attribute 'Own'"),
        ("Own = 1", "no subclass of Adapter"),
        ("from minidbt.adapters.base.adapter import Adapter as Own", "does not define columns, connect"),
        ("from minidbt.adapters.duckdb.adapter import DuckDB as Own", "its `type` must be 'own'"),
    ],
)
def test_a_broken_plugin_is_named(install, source, reason):
    install(source)
    with pytest.raises(ProjectError) as raised:
        adapter_for({"type": "own"})
    assert reason in raised.value.message and "minidbt-own" in raised.value.hint
    assert raised.value.path == "profiles.yml"


def test_a_plugins_missing_driver_is_no_extra_of_ours(monkeypatch):
    adapter = adapter_for({"type": "tiny", "path": "t.duckdb", "database": "t", "schema": "s"})
    monkeypatch.setitem(sys.modules, adapter.driver, None)
    with pytest.raises(ProjectError, match="needs the module duckdb"):
        adapter.connect()


def test_the_tiny_adapter_imports_only_the_public_interface():
    source = (Path(__file__).parent / "plugin/minidbt_tiny/adapter.py").read_text()
    modules = [node.module for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    ours = [module for module in modules if module.startswith("minidbt")]
    assert ours and all(module.startswith(PUBLIC) for module in ours)


# Caches


@pytest.mark.parametrize("file", ["own_adapter/adapter.py", "own_adapter.py"])
def test_an_edit_to_a_plugin_voids_the_parse_cache_and_reuse(install, make_project, file):
    adapter_file = install(CHILD, file)
    root = project_on(make_project, "own", {"models/m.sql": "select 1 as id"})
    built(root)
    assert built(root)["m"].reused
    adapter_file.write_text(CHILD + "# edited\n")
    engine_stamp.cache_clear()  # as a new process would
    assert not built(root)["m"].reused

    adapter_file.write_text(CHILD + "Own.quote_character = '`'\n")
    engine_stamp.cache_clear()
    del sys.modules[file.removesuffix(".py").replace("/", ".")]
    assert Session(root).manifest.find("m").relation_name == "`shop`.`main`.`m`"


# The parent chain


@pytest.mark.parametrize(
    "prefixes", [("duck_child", "duckdb", "default"), ("duckdb", "default"), ("default",)], ids="-".join
)
def test_dispatch_takes_the_nearest_prefix(make_project, prefixes):
    macros = [macro(f"{p}__{name}", p) for p in (*prefixes, "postgres") for name in ("own", "type_int")]
    sql = "select '{{ adapter.dispatch('own')() }} {{ dbt.type_int() }}' as x"
    root = project_on(make_project, "duck_child", {"macros/m.sql": "".join(macros), "models/m.sql": sql})
    assert built(root)["m"].compiled_sql == f"select '{prefixes[0]} {prefixes[0]}' as x"


def test_an_earlier_package_beats_a_nearer_prefix(make_project):
    files = {
        "dbt_packages/tools/dbt_project.yml": "name: tools",
        "dbt_packages/tools/macros/m.sql": macro("duck_child__own", 1),
        "macros/m.sql": macro("duckdb__own", 2),
        "models/m.sql": "select {{ adapter.dispatch('own', 'tools')() }} as x",
    }
    assert built(project_on(make_project, "duck_child", files))["m"].compiled_sql == "select 2 as x"


@pytest.mark.parametrize(
    ("name", "written_for", "displaces"),
    [
        ("table", "adapter='duck_child'", True),
        ("table", "adapter='duckdb'", True),
        ("table", "default", False),  # the parent has its own
        ("view", "adapter='duck_child'", True),
        ("view", "adapter='duckdb'", False),  # the child has its own
    ],
)
def test_a_materialization_displaces_the_built_in_one_from_as_near(
    make_project, name, written_for, displaces
):
    body = "{{ exceptions.raise_compiler_error('ours') }}"
    files = {
        "macros/m.sql": f"{{% materialization {name}, {written_for} %}}{body}{{% endmaterialization %}}",
        "models/m.sql": f"{{{{ config(materialized='{name}') }}}} select 1 as id",
    }
    assert built(project_on(make_project, "duck_child", files))["m"].failed == displaces


def test_a_change_in_a_parents_macro_modifies_its_callers(make_project):
    files = {
        "macros/own.sql": macro("own", "{{ adapter.dispatch('own')() if execute }}"),
        "macros/parent.sql": macro("duckdb__own", 1),
        "models/m.sql": "select {{ own() }} as x",
        "models/other.sql": "select 1 as x",
    }
    root = project_on(make_project, "duck_child", files)
    built(root)
    write_files(root, {"old/manifest.json": (root / "target/manifest.json").read_text()})
    write_files(root, {"macros/parent.sql": macro("duckdb__own", 2)})
    assert list(built(root, select=("state:modified",), state=root / "old")) == ["m"]
