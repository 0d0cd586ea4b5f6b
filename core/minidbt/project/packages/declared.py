"""The entries of packages.yml or dependencies.yml."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.project.packages.addresses import public
from minidbt.project.packages.listing import listed_packages
from minidbt.project.packages.versions import parse_bound, range_texts
from minidbt.project.yaml_files import YamlFile, find_yaml
from minidbt.resources.nodes import Json
from minidbt.templating.values import ValueRenderer

PackageSource = Literal["package", "git", "private", "tarball", "local"]
_KEYS: dict[PackageSource, tuple[str, ...]] = {
    "package": ("version", "install_prerelease", "install-prerelease"),
    "git": ("revision", "subdirectory", "warn-unpinned", "warn_unpinned"),
    "private": ("provider", "revision", "subdirectory", "warn-unpinned", "warn_unpinned"),
    "tarball": (),
    "local": (),
}
# For each provider of `private:` packages, the SSH address of a repository.
_PROVIDERS = {
    "github": "git@github.com:{}.git",
    "gitlab": "git@gitlab.com:{}.git",
    "ado": "git@ssh.dev.azure.com:v3/{}",
    "azure_devops": "git@ssh.dev.azure.com:v3/{}",
}


@dataclass(frozen=True)
class PackageEntry:
    source: PackageSource
    values: Json = field(repr=False)  # rendered, so they may hold a token
    written: Json = field(repr=False)
    file: str
    line: int | None
    folder: Path | None  # of the project that declares it; None if the hub does

    @property
    def address(self) -> str:
        return str(self.values[self.source])

    @property
    def repository(self) -> str | None:
        """The address to give git. None for a package from elsewhere."""
        if self.source == "private":
            return _PROVIDERS[self.text("provider") or "github"].format(self.address)
        return self.address if self.source == "git" else None

    @property
    def shown(self) -> str:
        """Its address, safe to print. A remote one is left unrendered, since a variable may be a token."""
        if self.source in ("git", "private", "tarball"):
            return public(str(self.written[self.source]))
        return public(self.address)

    def text(self, key: str) -> str | None:
        """The value of a key that may be spelt with hyphens too. None if it is missing or empty."""
        value = self.values.get(key, self.values.get(key.replace("_", "-")))
        return None if value in (None, "") else str(value)

    @property
    def bounds(self) -> list[str]:
        return range_texts(self.values.get("version"))

    def error(self, message: str, hint: str | None = None) -> ProjectError:
        return ProjectError(message, self.file, self.line, hint)


def read_entries(
    file: YamlFile | None, folder: Path, variables: Json, warnings: list[Problem]
) -> list[PackageEntry]:
    if file is None:
        return []
    warnings += file.warnings
    renderer = ValueRenderer(variables, os.environ, secrets_allowed=True)
    entries = []
    for written in listed_packages(file):
        line = file.line_of(written)
        with file.locating(line):
            entry = make_entry(renderer.render(written), written, file.shown, line, folder)
        known = (entry.source, "name", *_KEYS[entry.source])
        for key in written:
            if key not in known:
                hint = did_you_mean(str(key), known) or f"It takes: {', '.join(known[:4])}."
                raise entry.error(f"A {entry.source} entry has no key '{key}'.", hint)
        entries.append(entry)
    return entries


def make_entry(values: Any, written: Any, file: str, line: int | None, folder: Path | None) -> PackageEntry:
    keys = list(values) if isinstance(values, dict) and isinstance(written, dict) else []
    sources = [source for source in _KEYS if source in keys]
    if len(sources) != 1:
        raise ProjectError(
            "Each package needs exactly one of: package, git, private, tarball, local.", file, line
        )
    entry = PackageEntry(sources[0], values, written, file, line, folder)
    if not isinstance(values[entry.source], str) or not entry.address.strip() or "\0" in entry.address:
        raise entry.error(f"'{entry.source}' must be text.")
    if entry.source == "package":
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", entry.address, re.ASCII):
            raise entry.error(f"'{entry.shown}' is not a hub package's name.", "Write it as owner/name.")
        hint = 'Write it as "1.3.0", or as a range: [">=1.3.0", "<2.0.0"].'
        if not entry.bounds:
            raise entry.error(f"{entry.shown} needs a version.", hint)
        for text in entry.bounds:
            if not parse_bound(text):
                raise entry.error(f"'{text}' is not a version.", hint)
    elif entry.source == "private":
        _check_private(entry)
    return entry


def _check_private(entry: PackageEntry) -> None:
    provider = entry.text("provider") or "github"
    if provider not in _PROVIDERS:
        raise entry.error(f"There is no provider '{provider}'.", f"Use one of: {', '.join(_PROVIDERS)}.")
    form = "owner/repository" if provider in ("github", "gitlab") else "organization/project/repository"
    if entry.address.count("/") < form.count("/") or ":" in entry.address:
        hint = f"Write it as {form}, or give a whole address under `git:`."
        raise entry.error(f"'{entry.shown}' is not the name of a repository on {provider}.", hint)


def local_folder(entry: PackageEntry, root: Path) -> Path:
    """dbt reads every local path from the root project. A package's own folder is tried as well."""
    path = os.path.expanduser(entry.address)
    folders = [(base / path).resolve() for base in (root, entry.folder or root)]
    for folder in folders:
        may_be_meant = folder != root or entry.folder == root
        if may_be_meant and find_yaml(folder, "dbt_project"):
            return folder
    return folders[0]
