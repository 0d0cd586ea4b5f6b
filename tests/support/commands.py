"""Ways to run a command line. Each is called as `tool(arguments, cwd, env)` and gives a CompletedProcess."""

import json
import os
import select
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.projects import REPOSITORY

QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_USE_COLORS": "false"}


def environment(root, extra=None):
    return {**os.environ, **QUIET, "TZ": "UTC", "DBT_PROFILES_DIR": str(root), **(extra or {})}


def program(command):
    """Any installed program, such as dbt."""
    name, *leading = shlex.split(command)
    name = os.path.abspath(name) if os.sep in name else name

    def run(arguments, cwd, env):
        words = [name, *leading, *arguments]
        return subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)

    return run


class ForkedMinidbt:
    """Each command gets a process of its own, forked from one that has paid for the imports."""

    TIMEOUT_SECONDS = 120

    def __init__(self):
        self._server = None

    def __call__(self, arguments, cwd, env):
        if self._server is None:
            self._server = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("fork_server.py"))],
                cwd=REPOSITORY, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                start_new_session=True,
            )  # fmt: skip
        with tempfile.TemporaryDirectory() as folder:
            outputs = [str(Path(folder, name)) for name in ("stdout", "stderr")]
            job = {"arguments": arguments, "cwd": str(cwd), "env": env, "outputs": outputs}
            try:
                print(json.dumps(job), file=self._server.stdin, flush=True)
                if not select.select([self._server.stdout], [], [], self.TIMEOUT_SECONDS)[0]:
                    raise subprocess.TimeoutExpired(["minidbt", *arguments], self.TIMEOUT_SECONDS)
                code = int(self._server.stdout.readline())
            except BaseException:
                self.close()
                raise
            stdout, stderr = (Path(path).read_text("utf-8") for path in outputs)
        return subprocess.CompletedProcess(["minidbt", *arguments], code, stdout, stderr)

    def close(self):
        if server := self._server:
            self._server = None
            os.killpg(server.pid, signal.SIGKILL)
            server.communicate()
