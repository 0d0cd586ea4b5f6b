"""Builds in processes of their own, to be stopped from outside."""

import subprocess
import sys

from tests.support.commands import environment


def start(folder, *arguments, setup="", **options):
    """The process says "ready" once it has imported the engine, so that a delay counts from there."""
    code = (
        "import duckdb, minidbt.session; from minidbt.cli.main import main\n"
        f"{setup}\nprint('ready', flush=True); main()"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", code, *arguments], cwd=folder, env=environment(folder),
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options,
    )  # fmt: skip
    assert process.stdout.readline() == "ready\n"
    return process


def read_until(process, text):
    for line in process.stdout:
        if text in line:
            return
    raise AssertionError(f"The process ended without saying {text!r}.")
