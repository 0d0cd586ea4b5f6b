"""Caches and the reuse record are void once any of the engine's source has changed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import minidbt
from minidbt.templating.cache_file import source_fingerprint


@pytest.fixture
def engine(tmp_path):
    copy = tmp_path / "minidbt"
    shutil.copytree(Path(minidbt.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    return copy


def append_comment(file):
    with file.open("a") as stream:
        stream.write("# edited\n")


def test_an_edit_to_any_file_changes_the_fingerprint(engine):
    files = list(engine.rglob("*.py"))
    seen = {source_fingerprint(engine)}
    for file in files:
        append_comment(file)
        seen.add(source_fingerprint(engine))
    assert len(seen) == len(files) + 1


def test_a_move_changes_it_and_bytecode_does_not(engine):
    before = source_fingerprint(engine)
    (engine / "__pycache__").mkdir()
    (engine / "__pycache__" / "errors.pyc").touch()
    assert source_fingerprint(engine) == before

    (engine / "errors.py").rename(engine / "graph" / "errors.py")
    assert source_fingerprint(engine) != before


def test_the_stamp_covers_a_folder_that_is_new(engine):
    def stamp():
        code = "from minidbt.templating.cache_file import engine_stamp; print(engine_stamp())"
        return subprocess.check_output([sys.executable, "-c", code], cwd=engine.parent)

    file = engine / "new" / "deeper" / "module.py"
    file.parent.mkdir(parents=True)
    file.touch()
    before = stamp()
    assert stamp() == before
    append_comment(file)
    assert stamp() != before
