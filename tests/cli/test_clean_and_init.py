import sqlite3
from contextlib import closing

import duckdb
import pytest

from minidbt.errors import ProjectError, UsageError
from minidbt.project.cleaning import clean_project
from minidbt.project.scaffold import create_project


@pytest.fixture
def cleaning(make_project):
    def project(*targets):
        return make_project({
            "dbt_project.yml": "name: shop\nmodel-paths: [work/models]\n"
            f"clean-targets: {['target', *targets]}",
            "packages.yml": "packages: [{local: vendor/kit}]",
            "vendor/kit/dbt_project.yml": "name: kit",
            "catalogs.yml": "catalogs: []",
            "work/models/deep/a.sql": "select 1",
            "target/compiled/a.sql": "select 1",
            "../exports/kept.csv": "",
        })  # fmt: skip

    return project


@pytest.mark.parametrize(
    "target",
    [
        ".",
        "",
        "..",
        "../exports",
        "work",
        "work/models/deep",
        "target/../work",
        "vendor",
        ".git",
        "profiles.yml",
        "catalogs.yml",
    ],
)
def test_clean_refuses_work_and_then_deletes_nothing(cleaning, target):
    root = cleaning(target)
    before = set(root.parent.rglob("*"))
    with pytest.raises(ProjectError, match=r"dbt_project\.yml:3: Nothing was deleted"):
        clean_project(root, {})
    assert set(root.parent.rglob("*")) == before


def test_clean_deletes_only_generated_folders_if_the_models_depend_on_the_target(make_project):
    start = "name: shop\nmodel-paths: ['{{ target.name }}_models']\n"
    files = {"dev_models/a.sql": "select 1", "target/a.sql": ""}
    root = make_project(files | {"dbt_project.yml": f"{start}clean-targets: [target, dev_models]"})
    with pytest.raises(ProjectError, match="'dev_models' may hold the project's model-paths"):
        clean_project(root, {})
    (root / "dbt_project.yml").write_text(f"{start}clean-targets: [target, dbt_packages]")
    assert [path.name for path in clean_project(root, {}).removed] == ["target"]
    assert (root / "dev_models/a.sql").exists()


def test_deps_does_not_guess_a_folder_that_depends_on_the_target(cleaning, run_minidbt):
    root = cleaning()
    (root / "dbt_project.yml").write_text("name: shop\npackages-install-path: 'for_{{ target.name }}'")
    done = run_minidbt(root, "deps")
    assert done.returncode == 2 and "dbt_project.yml:2: Packages cannot be installed" in done.stderr
    assert not (root / "dbt_packages").exists()


def test_clean_follows_no_link(cleaning):
    root = cleaning("dbt_packages", "shortcut")
    (root / "dbt_packages").mkdir()
    (root / "dbt_packages/kit").symlink_to(root / "vendor/kit")
    (root / "shortcut").symlink_to(root / "work")
    assert [path.name for path in clean_project(root, {}).removed] == ["target", "dbt_packages", "shortcut"]
    assert (root / "vendor/kit/dbt_project.yml").exists() and (root / "work/models/deep/a.sql").exists()


def test_clean_keeps_databases_and_their_journals(cleaning):
    root = cleaning()
    duckdb.connect(root / "target/dev.data").close()
    (root / "target/dev.data.wal").write_text("x")
    with closing(sqlite3.connect(root / "target/other")) as connection:
        connection.execute("create table t (a)")
    assert [path.name for path in clean_project(root, {}).kept] == ["dev.data", "other"]
    assert {path.name for path in (root / "target").iterdir()} == {"dev.data", "dev.data.wal", "other"}


def test_clean_goes_outside_only_when_told(cleaning):
    root = cleaning("../exports")
    clean_project(root, {}, allow_outside=True)
    assert not (root.parent / "exports").exists()


@pytest.mark.parametrize("name", ["first", "no"])
def test_a_new_project_builds_without_a_warning(tmp_path, run_minidbt, name):
    assert run_minidbt(tmp_path, f"init {name}").returncode == 0
    done = run_minidbt(tmp_path / name, "build")
    assert done.returncode == 0 and "3 ok, 5 passed" in done.stdout and "Warning" not in done.stdout


@pytest.mark.parametrize("name", ["taken", "my-project", "../up", "1st"])
def test_init_overwrites_nothing(tmp_path, name):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/notes").write_text("mine")
    with pytest.raises(UsageError):
        create_project(tmp_path, name)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes", "taken"]
