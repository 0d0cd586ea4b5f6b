"""A project's settings, after rendering."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from minidbt.errors import Problem
from minidbt.resources.nodes import Json

FOLDER_KINDS = ("model", "seed", "snapshot", "test", "analysis", "macro", "function", "docs", "asset")


@dataclass(frozen=True)
class Target:
    """One output of a profile. `settings` has all of its keys, secrets too, so it is never printed."""

    name: str
    profile_name: str
    type: str
    threads: int
    settings: Json = field(repr=False)
    profiles_file: Path = Path()
    line: int | None = field(default=None, compare=False)
    other_names: tuple[str, ...] = ()  # the profile's other outputs


@dataclass(frozen=True)
class Package:
    """One dbt_project.yml: the root project's, or an installed package's."""

    name: str
    root: Path
    prefix: str  # its folder as seen from the root project: "" or "dbt_packages/kit/"
    file: str
    settings: Json  # rendered, but for vars and hooks
    unrendered: Json
    warnings: tuple[Problem, ...] = ()
    text: str = field(default="", repr=False)

    def line_with(self, word: str) -> int | None:
        position = self.text.find(word)
        return self.text.count("\n", 0, position) + 1 if position >= 0 else None

    @property
    def install_path(self) -> str:
        return str(self.settings.get("packages-install-path", "dbt_packages"))

    def folders(self, kind: str) -> list[str]:
        """The value of `<kind>-paths`."""
        defaults = {"analysis": ["analyses"], "docs": [], "asset": []}
        return list(self.settings.get(f"{kind}-paths", defaults.get(kind, [f"{kind}s"])))


@dataclass(frozen=True)
class Project:
    package: Package
    dependencies: tuple[Package, ...]
    target: Target
    cli_vars: Json
    target_path: Path  # the folder for artifacts

    @property
    def name(self) -> str:
        return self.package.name

    @property
    def root(self) -> Path:
        return self.package.root

    @property
    def packages(self) -> tuple[Package, ...]:
        return (self.package, *self.dependencies)

    @property
    def flags(self) -> Json:
        return dict(self.package.settings.get("flags") or {})

    @property
    def quoting(self) -> Json:
        return dict(self.package.settings.get("quoting") or {})

    def variables(self, package: Package) -> Json:
        """What `var` gives in a package. The command line beats the root project, which beats the package."""
        merged: Json = {}
        for owner in (package, self.package):
            declared = owner.settings.get("vars") or {}
            scoped = declared.get(package.name)
            merged |= declared | (scoped if isinstance(scoped, dict) else {})
        return merged | self.cli_vars


def custom_environment() -> dict[str, str]:
    """What the user has set to be recorded with each run."""
    prefix = "DBT_ENV_CUSTOM_ENV_"
    return {name.removeprefix(prefix): value for name, value in os.environ.items() if name.startswith(prefix)}
