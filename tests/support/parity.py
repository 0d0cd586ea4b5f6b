"""Compare minidbt with dbt-core: exit codes, node results, and every relation's types and rows.

python -m tests.support.parity project FOLDER [--run ARGUMENTS]...   run both on copies of a project
python -m tests.support.parity parse FOLDER                          parse it with both, and compare manifests
python -m tests.support.parity manifests OF_DBT OF_MINIDBT           compare two manifest.json files
python -m tests.support.parity record CASE_OR_FOLDER...              write what dbt-core does with a case
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cases import case_files, differences, invoke, observe, play, read_case
from tests.support.commands import QUIET, program
from tests.support.manifests import describe, manifest_differences, nodes_of, read_manifest


def record(options):
    for path in case_files(options.cases):
        case = read_case(path)
        if not case.get("oracle", True):
            continue
        dbt = program(options.dbt_sqlite if case.get("engine") == "sqlite" else options.dbt)
        seen = []
        with tempfile.TemporaryDirectory() as folder:
            for step, done, faults in play(case, dbt, Path(folder)):
                seen.append(observe(Path(folder), step, done))
                for fault in faults:
                    print(f"{path.stem}: dbt does not meet `expect`: {fault}")
        text = json.dumps(seen, indent=1, ensure_ascii=False, sort_keys=True)
        path.with_suffix(".expected.json").write_text(text + "\n", "utf-8")
        print(path.stem, "exits:", [step["exit"] for step in seen])
    return 0


def run_on_a_copy(tool, project, runs, subfolder=".", ignored_columns=()):
    """What was seen after each run, and the seconds that the runs took."""
    seen, seconds = {}, 0.0
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(project, Path(folder, "p"), symlinks=True) / subfolder
        for number, run in enumerate(runs, 1):
            step = {"run": run, "ignore_columns": ignored_columns, "env": {"PYTHONHASHSEED": "0"}}
            started = time.perf_counter()
            done = invoke(tool, root, step)
            seconds += time.perf_counter() - started
            seen[f"{number} {run}"] = observe(root, step, done)
    return seen, seconds


def project(options):
    (theirs, their_seconds), (ours, our_seconds) = (
        run_on_a_copy(
            program(tool), options.folder, options.run or ["build"], options.root, options.ignore_column
        )
        for tool in (options.dbt, options.minidbt)
    )
    faults = list(differences(theirs, ours))
    count = sum(len(step["results"]) for step in theirs.values())
    times = f"dbt {their_seconds:.1f} s, minidbt {our_seconds:.1f} s"
    print(*faults[:40], f"{len(faults)} differences in {count} results; {times}", sep="\n")
    return 1 if faults or not count else 0


def parse(options):
    """The project is read in place and needs no warehouse. Both tools write to a temporary folder."""
    parsed = []
    for tool in (options.dbt, options.minidbt):
        with tempfile.TemporaryDirectory() as folder:
            outputs = {"DBT_TARGET_PATH": folder, "DBT_LOG_PATH": folder, "MINIDBT_CACHE_DIR": folder}
            started = _child_seconds()
            done = program(tool)(["parse"], options.folder, {**os.environ, **QUIET, **outputs})
            print(f"{tool}: exit {done.returncode}, {_child_seconds() - started:.1f} s of CPU")
            if done.returncode:
                print((done.stdout + done.stderr)[-3000:])
                return 1
            parsed.append(read_manifest(Path(folder, "manifest.json")))
    return _compare(*parsed, options.examples)


def _child_seconds():
    times = os.times()
    return times.children_user + times.children_system


def manifests(options):
    return _compare(read_manifest(options.of_dbt), read_manifest(options.of_minidbt), options.examples)


def _compare(theirs, ours, examples):
    found = manifest_differences(theirs, ours)
    count = sum(map(len, found.values()))
    total = f"{count} differences of {len(found)} kinds in {len(nodes_of(theirs))} nodes"
    print(*describe(found, examples), total, sep="\n")
    return 1 if found else 0


def main():
    tools = argparse.ArgumentParser(add_help=False)
    installed = str(Path(sys.executable).with_name("minidbt"))
    tools.add_argument("--minidbt", default=os.environ.get("MINIDBT", installed))
    tools.add_argument("--dbt", default=os.environ.get("DBT", "dbt"))
    tools.add_argument("--dbt-sqlite", default=os.environ.get("DBT_SQLITE", "dbt"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("record", parents=[tools])
    command.add_argument("cases", nargs="+", type=Path)
    command.set_defaults(action=record)
    command = commands.add_parser("project", parents=[tools])
    command.add_argument("folder", type=Path)
    command.add_argument("--root", default=".", help="the folder in it that holds dbt_project.yml")
    command.add_argument("--run", action="append", help="the arguments of one run (default: build)")
    command.add_argument("--ignore-column", action="append", default=[])
    command.set_defaults(action=project)
    comparing = argparse.ArgumentParser(add_help=False)
    comparing.add_argument("--examples", type=int, default=3, help="how many to show of each kind")
    command = commands.add_parser("parse", parents=[tools, comparing])
    command.add_argument("folder", type=Path)
    command.set_defaults(action=parse)
    command = commands.add_parser("manifests", parents=[comparing])
    command.add_argument("of_dbt", type=Path)
    command.add_argument("of_minidbt", type=Path)
    command.set_defaults(action=manifests)
    options = parser.parse_args()
    return options.action(options)


if __name__ == "__main__":
    sys.exit(main())
