"""Each orchestrator runs in an environment of its own, whose interpreter a variable names."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.commands import environment
from tests.support.projects import write_project

HERE = Path(__file__).parent


def _program(variable):
    found = shutil.which(os.environ.get(variable, ""))
    assert found, f"Set {variable} to a program, as `make test-reference` does."
    return found


@pytest.fixture(scope="session")
def tools():
    """The executables to compare."""
    return {"minidbt": str(Path(sys.executable).with_name("minidbt")), "dbt": _program("DBT")}


@pytest.fixture(scope="session")
def new_shop(tmp_path_factory):
    """`new_shop()` gives the folder of a new project with the files in shop.yml."""

    def write():
        folder = tmp_path_factory.mktemp("orchestrated")
        # A tool may run each command in a copy of the project, so the database's path is absolute.
        output = {"type": "duckdb", "path": str(folder / "shop.duckdb"), "threads": 2}
        profiles = yaml.safe_dump({"shop": {"target": "dev", "outputs": {"dev": output}}})
        files = yaml.safe_load((HERE / "shop.yml").read_text())
        return write_project(folder / "shop", files | {"profiles.yml": profiles})

    return write


@pytest.fixture(scope="session")
def drive(new_shop):
    """`drive(variable, script, executable, env)` runs a script of this folder on a new project.

    The script finds the executable in SHOP_TOOL and the project in SHOP_DIR. It writes report.json there,
    whose content this gives.
    """

    def run(variable, script, executable, env):
        root = new_shop()
        env = environment(root, {"SHOP_TOOL": executable, "SHOP_DIR": str(root), **env})
        words = [_program(variable), "-P", HERE / script]
        done = subprocess.run(words, cwd=root, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
        return json.loads((root / "report.json").read_text())

    return run
