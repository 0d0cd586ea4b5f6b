"""The `.env` file, whose variables apply where the process's own are not set."""

from __future__ import annotations

import io
import os
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from minidbt.errors import Problem, ProjectError
from minidbt.files import read_text
from minidbt.resources.env_file import EnvFile

# These choose code to run or folders to load it from, and opening a project must run none of its code.
_NEVER_EXPORTED = ("MINIDBT_", "_MINIDBT_", "XDG_", "LD_", "DYLD_", "PYTHON", "EDITOR", "VISUAL", "BROWSER")

# What `export_env_file` put in os.environ, to tell it from what the shell set.
_exported: dict[str, str] = {}


def read_env_file(folder: Path, shell: Mapping[str, str] = os.environ) -> EnvFile:
    """As in dbt, the nearest one at or above `folder`."""
    folder = folder.resolve()
    for candidate in (folder, *folder.parents):
        path = candidate / ".env"
        # A virtual environment may have this name too.
        if os.path.exists(path) and not os.path.isdir(path):
            return _read(path, shell)
    return EnvFile()


def export_env_file(folder: Path) -> EnvFile:
    """For a process that serves one project: flags, drivers and Python models read os.environ.

    Calling it again takes up the file's edits.
    """
    shell = {name: value for name, value in os.environ.items() if _exported.get(name) != value}
    file = read_env_file(folder, shell)
    wanted = {
        name: value
        for name, value in file.values.items()
        if name not in shell and not name.startswith(_NEVER_EXPORTED)
    }
    for name in _exported.keys() - wanted.keys() - shell.keys():
        os.environ.pop(name, None)
    os.environ.update(wanted)
    _exported.clear()
    _exported.update(wanted)
    return file


def unread_env_file(root: Path, read: EnvFile) -> list[Problem]:
    """A warning if the project has a `.env` of its own that is not in force."""
    path = root / ".env"
    if path == read.path or not path.is_file():
        return []
    with suppress(ProjectError):  # a file that is not in force stops nothing
        if _read(path, os.environ).values.keys() <= read.environment.keys():
            return []
    message = "This file is not read. As in dbt, only the nearest .env at or above the working folder is."
    return [Problem(message, ".env", hint="Run the command in the project's folder.", name="UnreadEnvFile")]


def _read(path: Path, shell: Mapping[str, str]) -> EnvFile:
    # `dotenv_values` would log a bad line on stderr, and let the file beat the shell within `${NAME}`.
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    values: dict[str, str] = {}
    warnings: list[Problem] = []
    known = ChainMap(dict(shell), values)
    for binding in parse_stream(io.StringIO(read_text(path, str(path)), newline=None)):
        name = binding.key
        value = binding.value
        written = binding.original
        if binding.error or "\0" in written.string or "=" in (name or ""):
            blank = written.string.removesuffix(written.string.lstrip())
            line = written.line + blank.count("\n")
            if "\n" in written.string.strip():
                message = "This line is not NAME=value, and hides the lines below it."
                raise ProjectError(message, str(path), line, "Close its quote.")
            message = "This line is not NAME=value, and is left out."
            warnings.append(Problem(message, str(path), line, name="UnreadEnvFile"))
        elif name and value is not None:
            values[name] = "".join(part.resolve(known) for part in parse_variables(value))
    return EnvFile(path, values, tuple(warnings))
