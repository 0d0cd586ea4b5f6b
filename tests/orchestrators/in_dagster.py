"""Run by test_dagster.py in Dagster's environment: materializes the project several times."""

import json
import os
from pathlib import Path

from dagster import AssetExecutionContext, AssetSelection, materialize
from dagster_dbt import DbtCliResource, dbt_assets

ROOT = Path(os.environ["SHOP_DIR"])
TARGET = Path("target")  # one folder for all runs, since the record of what can be reused is there
TOOL = DbtCliResource(project_dir=ROOT, dbt_executable=os.environ["SHOP_TOOL"])
MANIFEST = TOOL.cli(["parse", "--quiet"], target_path=TARGET).wait().get_artifact("manifest.json")
VARYING = ("Execution Duration", "invocation_id")


@dbt_assets(manifest=MANIFEST)
def shop(context: AssetExecutionContext, dbt: DbtCliResource):
    events = dbt.cli(["build"], context=context, target_path=TARGET).stream()
    if os.environ.get("SHOP_COLUMNS"):
        events = events.fetch_row_counts().fetch_column_metadata()
    yield from events


def values(metadata):
    described = {key: str(value.value) for key, value in metadata.items()}
    return {key: "varies" if key in VARYING else value for key, value in described.items()}


def run(selection=None, **variables):
    os.environ.update(variables)
    result = materialize([shop], resources={"dbt": TOOL}, selection=selection, raise_on_error=False)
    for name in variables:
        del os.environ[name]
    built = (event.materialization for event in result.get_asset_materialization_events())
    observed = (
        event.asset_observation_data.asset_observation for event in result.get_asset_observation_events()
    )
    return {
        "success": result.success,
        "assets": {each.asset_key.to_user_string(): values(each.metadata) for each in built},
        "checks": {
            each.check_name: [each.passed, each.severity.name, values(each.metadata)]
            for each in result.get_asset_check_evaluations()
        },
        "observed": sorted(each.asset_key.to_user_string() for each in observed),
    }


def definitions():
    assets = {
        spec.key.to_user_string(): {
            "parents": sorted(parent.asset_key.to_user_string() for parent in spec.deps),
            "description": spec.description,
            "code_version": spec.code_version,
            "kinds": sorted(spec.kinds),
            "metadata": sorted(spec.metadata),
        }
        for spec in shop.specs
    }
    return {"assets": assets, "checks": sorted(key.to_user_string() for key in shop.check_keys)}


report = {"definitions": definitions(), "first": run(), "again": run()}
results = json.loads((ROOT / TARGET / "run_results.json").read_text())["results"]
report["reused"] = sum(bool(result["adapter_response"].get("reused")) for result in results)
report["subset"] = run(AssetSelection.assets("orders"))
report["without checks"] = run(AssetSelection.assets("orders").without_checks())
report["failing test"] = run(SHOP_FAULT="test")
report["failing model"] = run(SHOP_FAULT="model")
# Last, since Dagster then keeps the database open.
report["columns"] = run(SHOP_COLUMNS="1")
(ROOT / "report.json").write_text(json.dumps(report))
