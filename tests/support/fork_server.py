"""Imports minidbt once, then forks a command for each line of JSON, and answers with its exit code."""

import gc
import importlib
import json
import os
import pkgutil
import sys
import time
from contextlib import suppress


def import_everything():
    import minidbt

    modules = [module.name for module in pkgutil.walk_packages(minidbt.__path__, "minidbt.")]
    for name in ["duckdb", "sqlite3", "agate", "rich.console", *modules]:
        # A driver may be missing, and a broken module is for the command that needs it to report.
        with suppress(Exception):
            if not name.endswith("__main__"):
                importlib.import_module(name)
    gc.freeze()


def wait_for_a_job():
    """Returns only in a forked child."""
    while line := sys.stdin.readline():
        child = os.fork()
        if child == 0:
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


def run(job):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, path in enumerate(job["outputs"], 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(job["cwd"])
    os.environ.clear()
    os.environ.update(job["env"])
    time.tzset()
    sys.argv = ["minidbt", *job["arguments"]]
    from minidbt.cli.main import main

    sys.exit(main())


if __name__ == "__main__":
    import_everything()
    run(wait_for_a_job())
