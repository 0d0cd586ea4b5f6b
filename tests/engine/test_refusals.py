"""What dbt refuses at parse is refused with its file and line, and nothing more is."""

import os
import shutil

import pytest

from minidbt.errors import MinidbtError
from minidbt.session import Session
from tests.support.commands import environment, program
from tests.support.refusals import PARSED, REFUSED

DBT = shutil.which(os.environ.get("DBT", "dbt"))


@pytest.mark.parametrize("name", REFUSED)
def test_refused(make_project, name):
    files, place, words = REFUSED[name]
    root = make_project(files)
    for _ in ("cold", "from the cache"):
        with pytest.raises(MinidbtError) as raised:
            Session(root).load()
        [problem] = raised.value.problems
        assert problem.location == place
        assert words in str(problem)


@pytest.mark.parametrize("name", PARSED)
def test_parsed(make_project, run_minidbt, name):
    done = run_minidbt(make_project(PARSED[name]), "parse")
    assert done.returncode == 0, done.stderr


@pytest.mark.reference
@pytest.mark.parametrize("name", [*REFUSED, *PARSED])
def test_dbt_agrees(make_project, name):
    assert DBT, "Set DBT to dbt-core's executable."
    root = make_project(PARSED[name] if name in PARSED else REFUSED[name][0])
    done = program(DBT)(["parse"], root, environment(root))
    assert done.returncode == (0 if name in PARSED else 2), done.stdout
