"""Projects to test on."""

import shutil
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLE = REPOSITORY / "sample_project"

PROJECT_FILE = "name: shop\nversion: '1.0'\nconfig-version: 2\nprofile: shop\n"
DATABASE_FILES = {"duckdb": "shop.duckdb", "sqlite": "shop.db"}
OUTPUTS = {
    "duckdb": {"type": "duckdb", "path": "shop.duckdb", "threads": 4},
    "sqlite": {
        "type": "sqlite", "threads": 1, "database": "database", "schema": "main",
        "schemas_and_paths": {"main": "shop.db"}, "schema_directory": ".",
    },
}  # fmt: skip


def write_files(root, files):
    """A file's content is text, bytes, or {text, encoding}. Line ends are written as given."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = content["text"].encode(content["encoding"])
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def write_project(root, files, engine="duckdb"):
    """The project and its profile are both named `shop`, unless `files` has its own."""
    profiles = yaml.safe_dump({"shop": {"target": "dev", "outputs": {"dev": OUTPUTS[engine]}}})
    write_files(root, {"dbt_project.yml": PROJECT_FILE, "profiles.yml": profiles, **files})
    return root


def copy_sample(folder):
    """The sample as it is in a fresh clone, whatever has been built in this one."""
    built = shutil.ignore_patterns("target", "logs", "dbt_packages", "*.duckdb*", "*.db*", ".user.yml")
    return shutil.copytree(SAMPLE, folder, ignore=built)
