"""All that dbt-core hands to a template, compared with ours. The variable DBT names its executable.

`differences.yml` lists what differs, and why. The test fails on any other difference, and on an entry that no
longer applies.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from tests.support.commands import environment
from tests.support.projects import write_files

pytestmark = pytest.mark.reference

DBT = shutil.which(os.environ.get("DBT", "dbt"))
HERE = Path(__file__).parent
COMMANDS = ("build", "source freshness", "run-operation look")


def record(tool, python, folder):
    """Both tools work in the same folder, one after the other, so that paths are equal."""
    project = folder / "shop"
    shutil.rmtree(project, ignore_errors=True)
    write_files(project, yaml.safe_load((HERE / "walked_project.yml").read_text()))
    saved = folder / f"{tool}.json"
    saved.unlink(missing_ok=True)
    env = environment(
        project, {"WALK_GUIDE": str(folder / "dbt.json"), "MINIDBT_CACHE_DIR": str(project / "cache")}
    )
    for command in COMMANDS:
        words = [python, HERE / "walker.py", tool, saved, *command.split()]
        done = subprocess.run(words, cwd=project, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(saved.read_text())


def difference(theirs, ours):
    """How two entries for one path differ, or None."""
    if theirs["is"] == "str an error":
        return None  # no project can depend on it
    if theirs["is"] != ours["is"]:
        return f"dbt has {theirs['is'][:90]!r}, we have {ours['is'][:90]!r}"
    taken = ours.get("takes", ["*"])
    lacking = [name for name in theirs.get("takes", ()) if name != "*" and name not in taken]
    if lacking and "*" not in taken:
        return f"we lack the arguments {', '.join(lacking)}"
    return None


def differences(theirs, ours):
    """For each path that differs, how it does in each place. What is below an absent path is left out."""
    found = defaultdict(dict)
    for place, expected in theirs.items():
        if place not in ours:
            found[""][place] = "we never render this"
        for path, entry in ours.get(place, {}).items():
            if how := difference(expected.get(path, {"is": "absent"}), entry):
                found[path][place] = how
    return found


def matcher(pattern):
    """A pattern is `path` or `place: path`. In it `*` stands for any text, and `{a,b}` for either."""
    place, _, path = pattern.partition(": ") if ": " in pattern else ("*", "", pattern)
    expression = re.escape(f"{place}: {path}").replace(r"\*", ".*")
    return re.compile(re.sub(r"\\\{(.*?)\\\}", lambda group: f"(?:{group[1].replace(',', '|')})", expression))


def unexplained(found):
    """A line for each difference that is not listed, and for each listed one that is not found."""
    listed = yaml.safe_load((HERE / "differences.yml").read_text())
    patterns = {pattern: matcher(pattern) for entry in listed for pattern in entry["paths"]}
    unused = dict.fromkeys(patterns)
    lines = []
    for path, places in sorted(found.items()):
        unlisted = []
        for place in places:
            matching = [text for text, pattern in patterns.items() if pattern.fullmatch(f"{place}: {path}")]
            for text in matching:
                unused.pop(text, None)
            if not matching:
                unlisted.append(place)
        if unlisted:
            lines.append(f"{path}: {places[unlisted[0]]}, in {'; '.join(unlisted)}")
    return lines + [f"{pattern}: listed, but no longer differs" for pattern in unused]


@pytest.mark.timeout(600)
def test_templates_see_what_they_see_in_dbt(tmp_path):
    assert DBT, "Set DBT to dbt-core's executable."
    theirs = record("dbt", Path(DBT).resolve().with_name("python"), tmp_path)
    ours = record("minidbt", sys.executable, tmp_path)
    assert len(theirs) >= 25, "dbt did not reach every place"
    assert "\n".join(unexplained(differences(theirs, ours))) == ""
