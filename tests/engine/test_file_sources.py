"""A project that is read from a git commit equals the one that was on the disk."""

import os
import shutil
import subprocess

import pytest

from minidbt.adapters.registry import create_adapter
from minidbt.context.workspace import Invocation
from minidbt.errors import UsageError
from minidbt.files import DISK
from minidbt.materialize.registry import MACROS
from minidbt.parse import loader
from minidbt.project.git_commit import GitCommit
from minidbt.project.loading import read_project, with_packages
from minidbt.resources.env_file import EnvFile
from minidbt.resources.request import Request
from minidbt.resources.secrets import Secrets
from minidbt.session import Session
from tests.support.projects import write_files

FILES = {
    "vars.yml": "vars: {tag: nightly}",
    "selectors.yml": "selectors: [{name: n, definition: a}]",
    "packages.yml": "packages: [{local: kit}]",
    ".dbtignore": "models/draft.sql",
    ".gitignore": "dbt_packages",
    "kit/dbt_project.yml": "name: kit",
    "kit/models/from_kit.sql": "select 1 as id",
    "macros/m.sql": "{% macro kind() %}table{% endmacro %}",
    "models/a.sql": "{{ config(materialized=kind(), tags=var('tag')) }}\r\nfrom {{ ref('s') }}\n",
    "models/deep/é b.sql": "from {{ ref('from_kit') }}",
    "models/draft.sql": "{% if %}",
    "models/d.md": "{% docs d %}Words{% enddocs %}",
    "models/p.yml": "models: [{name: a, description: \"{{ doc('d') }}\", tests: [unique]}]",
    "seeds/s.csv": "id\n1\n",
    "shared/linked.sql": "select 2 as id",
}


def commit_all(folder):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "core.autocrlf=false"]
    for words in (["init"], ["add", "-A"], ["commit", "--no-gpg-sign", "-m", "All"]):
        subprocess.run(["git", *settings, *words], cwd=folder, check=True, capture_output=True)


def read(root, source):
    flags = Request().as_flags
    project = read_project(root, {}, EnvFile(), names={"flags": flags}, source=source)
    adapter = create_adapter(project)
    project = with_packages(project, {"target": adapter.target_values(), "flags": flags}, source)
    reader = loader.Loader(root, project.target.name, MACROS, source)
    workspace, errors = reader.read(project, adapter, Invocation(Request()), Secrets())
    return workspace.manifest, errors.problems


def contents(manifest):
    return list(manifest.nodes.items()), manifest.macros, manifest.docs, manifest.selectors, manifest.warnings


@pytest.fixture
def root(make_project):
    """A committed project below the top of its repository, with a local package installed."""
    root = make_project(FILES)
    os.symlink("../shared/linked.sql", root / "models/linked.sql")
    os.symlink("../shared", root / "models/not_followed")
    (root / "dbt_packages").mkdir()
    os.symlink("../kit", root / "dbt_packages/kit")
    commit_all(root.parent)
    return root


def test_a_commit_gives_the_same_manifest_without_the_files(root):
    expected = Session(root).load()
    assert {"a", "é b", "s", "from_kit", "linked"} < {node.name for node in expected.nodes.values()}
    for path in root.iterdir():
        if path.name not in ("profiles.yml", "dbt_packages"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    with GitCommit(root, "HEAD", on_disk=[root / "dbt_packages"]) as commit:
        manifest, problems = read(root, commit)
    assert problems == ()
    assert contents(manifest) == contents(expected)


def test_installed_packages_are_found_through_links(root, tmp_path_factory):
    (root / "dbt_packages/kit").unlink()
    (root / "dbt_packages").rmdir()
    shutil.copytree(root / "kit", root / "untracked/kit")
    os.symlink("untracked", root / "dbt_packages")
    linked = tmp_path_factory.mktemp("elsewhere") / "shop"
    os.symlink(root, linked)
    with GitCommit(linked, "HEAD", on_disk=[linked / "dbt_packages"]) as commit:
        manifest, problems = read(linked, commit)
    assert problems == ()
    assert contents(manifest) == contents(Session(root).load())


def test_a_commit_and_the_disk_each_keep_their_parse_cache(root, monkeypatch):
    write_files(root, {"macros/m.sql": "{% macro kind() %}view{% endmacro %}"})
    with GitCommit(root, "HEAD", on_disk=[root / "dbt_packages"]) as commit:
        for _ in range(2):
            assert Session(root).load().find("a").materialized == "view"
            assert read(root, commit)[0].find("a").materialized == "table"
            monkeypatch.setattr(loader, "parse_code_file", lambda *given: pytest.fail("It was parsed again."))


def test_what_could_be_read_comes_with_the_problems(root):
    write_files(root, {"seeds/p.yml": "seeds: [", "kit/models/from_kit.sql": "{% if %}"})
    manifest, problems = read(root, DISK)
    assert [problem.path for problem in problems] == ["seeds/p.yml", "dbt_packages/kit/models/from_kit.sql"]
    assert manifest.find("a").parents == ("seed.shop.s",)
    assert manifest.find("é b").parents == ()
    assert [warning.name for warning in manifest.warnings] == ["ResourceNamesWithSpacesDeprecation"]


def test_links_in_a_circle_are_a_problem_of_that_file(root):
    os.symlink("loop.sql", root / "models/loop.sql")
    commit_all(root.parent)
    with GitCommit(root, "HEAD", on_disk=[root / "dbt_packages"]) as commit:
        problems = read(root, commit)[1]
    assert [problem.path for problem in problems] == ["models/loop.sql"]
    assert problems == read(root, DISK)[1]


@pytest.mark.parametrize("revision", ["nowhere", "--full-tree"])
def test_an_unknown_revision_is_a_usage_error(root, revision):
    with pytest.raises(UsageError, match="git cannot read that commit"):
        GitCommit(root, revision)
