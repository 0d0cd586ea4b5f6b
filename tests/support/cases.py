"""Play a case, in the format of tests/cases/README.md, and say how the outcome differs from dbt-core's."""

import json
import shlex
import shutil

import yaml

from tests.support.commands import environment
from tests.support.databases import DATABASE_ERRORS, execute_script, plain, query, relations
from tests.support.projects import DATABASE_FILES, write_files, write_project

RESULT_FILES = ("run_results.json", "sources.json")


def case_files(paths):
    return [file for path in paths for file in (sorted(path.rglob("*.yml")) if path.is_dir() else [path])]


def read_case(path):
    return yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)


def case_faults(path, tool, root):
    """The faults of the first step that has any. `root` is an empty folder to work in."""
    case = read_case(path)
    oracle = case.get("oracle", True)
    recorded = json.loads(path.with_suffix(".expected.json").read_text("utf-8")) if oracle else None
    for number, (step, done, faults) in enumerate(play(case, tool, root)):
        if recorded is not None:
            faults += differences(recorded[number], observe(root, step, done))
        if faults:
            heading = f"run {number + 1} ({step['run']})"
            output = (done.stdout + done.stderr).strip()[-2000:]
            return [*(f"{heading}: {fault}" for fault in faults), f"{heading} printed:\n{output}"]
    return []


def play(case, tool, root):
    """For each `run` step, yield it, the finished process, and its unmet expectations."""
    engine = case.get("engine", "duckdb")
    database = root / DATABASE_FILES[engine]
    write_project(root, case["files"], engine)
    for step in case["steps"]:
        write_files(root, step.get("write", {}))
        for name in step.get("delete", []):
            (root / name).unlink()
        for source, copy in step.get("copy", {}).items():
            (root / copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / source, root / copy)
        if "sql" in step:
            execute_script(database, step["sql"])
        if "run" in step:
            done = invoke(tool, root, step)
            yield step, done, list(unmet(root, database, step.get("expect", {}), done))


def invoke(tool, root, step):
    arguments = shlex.split(step["run"])
    if "retry" not in arguments:
        for name in RESULT_FILES:
            (root / "target" / name).unlink(missing_ok=True)
    return tool(arguments, root, environment(root, step.get("env")))


def results(root):
    paths = [root / "target" / name for name in RESULT_FILES]
    return [result for path in paths if path.exists() for result in json.loads(path.read_bytes())["results"]]


def observe(root, step, done):
    seen = {
        "exit": done.returncode,
        "results": {
            r["unique_id"]: f"{r['status']} {r.get('failures') or ''}".strip() for r in results(root)
        },
        "relations": relations(root, set(step.get("ignore_columns", []))),
    }
    if step.get("stdout"):
        seen["stdout"] = sorted(done.stdout.splitlines())
    for name in step.get("compare_files", []):
        path = root / name
        seen[name] = " ".join(path.read_text("utf-8").split()) if path.exists() else None
    return seen


def unmet(root, database, want, done):
    """What a step's own `expect` asks for and did not get."""
    said = done.stdout + done.stderr
    if "Traceback (most recent call last)" in said:
        yield f"a traceback was printed: {said.strip().splitlines()[-1]}"
    if "exit" in want and done.returncode != want["exit"]:
        yield f"exit {done.returncode}, expected {want['exit']}"
    flat = " ".join(said.split()).lower()
    yield from (f"output lacks {text!r}" for text in want.get("says", []) if str(text).lower() not in flat)
    for text in want.get("never_says", []):
        written = [p for folder in ("target", "logs") for p in (root / folder).rglob("*") if p.is_file()]
        if text in said or any(text.encode() in path.read_bytes() for path in written):
            yield f"{text!r} is in the output or in a file under target/ or logs/"
    reused = {
        r["unique_id"].split(".")[2]: bool((r.get("adapter_response") or {}).get("reused"))
        for r in results(root)
    }
    yield from (f"{n} was not reused" for n in want.get("reused", []) if reused.get(n) is not True)
    yield from (f"{n} was not executed" for n in want.get("executed", []) if reused.get(n) is not False)
    for sql, rows in want.get("queries", {}).items():
        try:
            got = [[plain(value) for value in row] for row in query(database, sql)]
        except DATABASE_ERRORS as error:
            got = str(error).splitlines()[0]
        if got != [[plain(value) for value in row] for row in rows]:
            yield f"{sql}: {got}, expected {rows}"


def differences(want, got, where=""):
    if isinstance(want, dict) and isinstance(got, dict):
        for key in sorted(want.keys() | got.keys()):
            yield from differences(want.get(key, "(absent)"), got.get(key, "(absent)"), f"{where}/{key}")
    elif want != got:
        if isinstance(want, list) and isinstance(got, list) and sorted(want) != sorted(got):
            only = [v for v in want if v not in got], [v for v in got if v not in want]
            want, got = only if any(only) else (want, got)
        yield f"{where}: dbt {str(want)[:240]} | minidbt {str(got)[:240]}"
