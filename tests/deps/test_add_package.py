import pytest
import yaml

from minidbt.errors import UsageError
from minidbt.project.deps.editing import new_entry, with_entry

KIT = {"package": "acme/kit", "version": "2.0.0"}
OTHER = {"local": "x"}


@pytest.mark.parametrize(
    ("argument", "source", "entry"),
    [
        ("acme/kit@2.0.0", "hub", KIT),
        ("acme/kit@>=1.0.0,<2.0.0", "hub", {"package": "acme/kit", "version": [">=1.0.0", "<2.0.0"]}),
        ("git@host.test:acme/kit.git", "git", {"git": "git@host.test:acme/kit.git"}),
        ("git@host.test:acme/kit.git@v1", "git", {"git": "git@host.test:acme/kit.git", "revision": "v1"}),
        ("ssh://git@host.test/kit", "git", {"git": "ssh://git@host.test/kit"}),
        ("https://host.test/kit@fix/one", "git", {"git": "https://host.test/kit", "revision": "fix/one"}),
        ("../a@b", "local", {"local": "../a@b"}),
    ],
)
def test_the_argument(argument, source, entry):
    assert new_entry(argument, source) == entry


def test_a_token_is_not_saved():
    with pytest.raises(UsageError, match="holds a token"):
        new_entry("https://abc123@host.test/kit@v1", "git")


@pytest.mark.parametrize(
    ("text", "packages"),
    [
        ("# keep", [KIT]),
        ("# keep\nprojects: [{name: a}]", [KIT]),
        ("packages: # keep\n", [KIT]),
        ("packages: [] # keep\n", [KIT]),
        ("packages: [{local: x}] # keep\n", [OTHER, KIT]),
        ("packages:\n- local: x # keep", [OTHER, KIT]),
        ("packages:\r\n    -   local: x\r\n\r\n# keep\r\nprojects: []\r\n", [OTHER, KIT]),
        (
            "packages:\n  - package: acme/kit\n    version:\n      - '>1.0.0'\n  # keep\n  - local: x\n",
            [KIT, OTHER],
        ),
        ("packages:\n  - {package: acme/kit, version: 1.0.0} # keep\n", [KIT]),
    ],
)
def test_comments_and_other_entries_stay(text, packages):
    edited = with_entry(text, KIT)
    assert yaml.safe_load(edited) == {**(yaml.safe_load(text) or {}), "packages": packages}
    assert "# keep" in edited


def test_the_file_changes_only_if_the_package_is_found(hub, make_project, run_minidbt):
    hub.publish("acme/kit", "2.0.0")
    root = make_project({})
    assert run_minidbt(root, "deps --add-package acme/kit@9.0.0").returncode == 2
    assert not (root / "packages.yml").exists()
    done = run_minidbt(root, "deps --add-package acme/kit@2.0.0")
    assert done.stdout == "  kit  acme/kit 2.0.0\nInstalled 1 package.\n"
    assert yaml.safe_load((root / "packages.yml").read_text()) == {"packages": [KIT]}
