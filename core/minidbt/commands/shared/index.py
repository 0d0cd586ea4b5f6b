"""The names of the commands. A command's file is imported only when it is asked for."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from minidbt.commands.shared.spec import Spec

# As `--help` lists them.
SECTIONS = {
    "Build": (
        "build",
        "run",
        "test",
        "seed",
        "snapshot",
        "clone",
        "retry",
        "run-operation",
        "source freshness",
    ),
    "Look": (
        "why",
        "lineage",
        "timeline",
        "plan",
        "show",
        "compile",
        "ls",
        "parse",
        "docs generate",
        "docs serve",
    ),
    "Set up": ("init", "deps", "debug", "clean", "completion"),
}
GROUPS = {"source": "Check sources.", "docs": "Write or serve the documentation."}
_ALIASES = {"source freshness": ("source snapshot-freshness",), "ls": ("list",)}

# From all that can be typed to the command's own name.
NAMES = {
    typed: name for names in SECTIONS.values() for name in names for typed in (name, *_ALIASES.get(name, ()))
}


def spec_of(name: str) -> Spec:
    """The command that has this name or alias: `docs generate` is in docs_generate.py."""
    module = NAMES[name].replace(" ", "_").replace("-", "_")
    spec: Spec = import_module(f"minidbt.commands.{module}").COMMAND
    return spec


def all_specs() -> list[Spec]:
    return [spec_of(name) for names in SECTIONS.values() for name in names]
