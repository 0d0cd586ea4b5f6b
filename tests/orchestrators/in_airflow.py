"""Run by test_cosmos.py in Airflow's environment: makes DAGs of the project with Cosmos, and runs them.

Airflow also imports this file, to find the DAGs.
"""

import json
import os
from pathlib import Path

from airflow.sdk import DAG, TriggerRule
from cosmos import DbtDag, ExecutionConfig, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.constants import ExecutionMode, InvocationMode, LoadMode
from cosmos.operators.local import DbtSourceLocalOperator

ROOT = Path(os.environ["SHOP_DIR"])
TOOL = os.environ["SHOP_TOOL"]
MANIFEST = ROOT / "target/manifest.json"
WARNINGS = ROOT.parent / "warnings.jsonl"
PROFILE = ProfileConfig("shop", "dev", profiles_yml_filepath=ROOT / "profiles.yml")
SUBPROCESS = {"dbt_executable_path": TOOL, "invocation_mode": InvocationMode.SUBPROCESS}


def note_warnings(context):
    with WARNINGS.open("a") as file:
        print(json.dumps([context["test_names"], context["test_results"]]), file=file)


def dag_of(name, load, mode=ExecutionMode.LOCAL, fault=""):
    dag = DbtDag(
        dag_id=name,
        project_config=ProjectConfig(ROOT, manifest_path=MANIFEST, env_vars={"SHOP_FAULT": fault}),
        profile_config=PROFILE,
        render_config=RenderConfig(load_method=load, emit_datasets=False, **SUBPROCESS),
        execution_config=ExecutionConfig(execution_mode=mode, **SUBPROCESS),
        on_warning_callback=note_warnings,
    )
    # A watcher's first sensors may start before the build. `dag.test` runs one task at a time, so such a
    # sensor would wait for ever.
    for task in dag.tasks:
        if task.trigger_rule == TriggerRule.ALWAYS:
            task.trigger_rule = TriggerRule.ALL_DONE
    return dag


def edges(dag):
    return {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks}


def run(dag):
    WARNINGS.write_text("")
    states = {task.task_id: task.state for task in dag.test().get_task_instances()}
    return {"tasks": states, "warnings": [json.loads(line) for line in WARNINGS.read_text().splitlines()]}


if __name__ == "__main__":
    import subprocess
    import sys

    subprocess.run([TOOL, "parse"], check=True)
    subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=True)

tasks = dag_of("tasks", LoadMode.DBT_MANIFEST)
failing = dag_of("failing", LoadMode.DBT_MANIFEST, fault="test")
watched = dag_of("watched", LoadMode.DBT_MANIFEST, ExecutionMode.WATCHER)
watched_failing = dag_of("watched_failing", LoadMode.DBT_MANIFEST, ExecutionMode.WATCHER, fault="model")
with DAG("freshness") as freshness:
    DbtSourceLocalOperator(
        task_id="sources",
        project_dir=ROOT,
        profile_config=PROFILE,
        on_warning_callback=note_warnings,
        **SUBPROCESS,
    )

if __name__ == "__main__":
    report = {"from ls": edges(dag_of("listed", LoadMode.DBT_LS)), "from manifest": edges(tasks)}
    for dag in (tasks, freshness, failing, watched, watched_failing):
        report[dag.dag_id] = run(dag)
    (ROOT / "report.json").write_text(json.dumps(report))
