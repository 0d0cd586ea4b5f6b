"""Our artifacts in dbt-core's hands, and its manifest in ours. The variable DBT names its executable."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import environment, program

pytestmark = pytest.mark.reference

DBT = shutil.which(os.environ.get("DBT", "dbt"))
PRINT_SCHEMAS = """
import json
from dbt.artifacts.schemas import catalog, freshness, manifest, run
print(json.dumps({
    "manifest": manifest.WritableManifest.json_schema(),
    "run_results": run.RunResultsArtifact.json_schema(),
    "sources": freshness.FreshnessExecutionResultArtifact.json_schema(),
    "catalog": catalog.CatalogArtifact.json_schema(),
}))
"""


def dbt(project, line):
    assert DBT, "Set DBT to dbt-core's executable."
    done = program(DBT)(line.split(), project, environment(project))
    assert done.returncode == 0, done.stdout
    return done.stdout.split()


def test_artifacts_fit_the_schemas(every_kind, run_minidbt):
    from jsonschema import validate

    assert DBT, "Set DBT to dbt-core's executable."
    python = Path(DBT).resolve().with_name("python")
    schemas = json.loads(subprocess.check_output([python, "-c", PRINT_SCHEMAS]))
    written = {
        "build": ["manifest", "run_results"],
        "source freshness": ["sources"],
        "run-operation cents --args '{x: 1}'": ["run_results"],
        "docs generate": ["manifest", "run_results", "catalog"],
    }
    for line, names in written.items():
        assert run_minidbt(every_kind, line).returncode == 0
        for name in names:
            validate(json.loads((every_kind / f"target/{name}.json").read_text()), schemas[name])


def test_dbt_takes_our_state(every_kind, run_minidbt):
    assert run_minidbt(every_kind, "build --target-path ours").returncode == 0
    # dbt compares the text of its built-in macros, which our manifest does not have.
    calls_built_ins = "test_type:generic"
    made_up = "metric:sales"  # dbt words its own description for a metric that a measure creates
    # dbt records a list from YAML twice, and combines tags otherwise for sources and saved queries.
    recorded_otherwise = "declared source:far saved_query:daily"
    excluded = f"{calls_built_ins} {made_up} {recorded_otherwise}"
    listing = "ls --quiet --state ours --indirect-selection empty --select"
    assert dbt(every_kind, f"{listing} state:modified --exclude {excluded}") == []
    assert dbt(every_kind, f"{listing} state:new state:modified.body") == []
    assert "shop.orders" in dbt(every_kind, f"{listing} result:success")


def test_we_take_the_state_of_dbt(every_kind, run_minidbt):
    dbt(every_kind, "build --target-path theirs")
    (every_kind / "models/people_v2.sql").write_text("select 3 as id")
    listed = run_minidbt(every_kind, "ls --quiet --state theirs --select state:modified")
    assert listed.stdout.split() == ["shop.people.v2"]
