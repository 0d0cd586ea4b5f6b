"""Finds the file that lists a project's packages."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from minidbt.errors import ProjectError, did_you_mean
from minidbt.files import DISK, FileSource
from minidbt.project.yaml_files import YamlFile, find_yaml, read_yaml


def packages_file(folder: Path, prefix: str = "", source: FileSource = DISK) -> YamlFile | None:
    """The one of packages.yml and dependencies.yml that lists packages, or else the first that exists."""
    files = []
    for stem in ("packages", "dependencies"):
        if path := find_yaml(folder, stem, source):
            files.append(read_yaml(path, prefix + path.name, source))
    for file in files:
        if not isinstance(file.data or None, dict | None) or not isinstance(listed_packages(file), list):
            raise ProjectError("This file must have `packages:` with a list below it.", file.shown, 1)
        for key in file.data or ():
            if key != "packages" and (hint := did_you_mean(str(key), ["packages"])):
                raise ProjectError(f"Unknown key '{key}'.", file.shown, file.line_with(f"{key}:"), hint)
    listing = [file for file in files if listed_packages(file)]
    if len(listing) > 1:
        message = f"Packages are listed both here and in {listing[1].shown}."
        raise ProjectError(message, listing[0].shown, hint="Keep them in one of the two.")
    return next(iter(listing or files), None)


def listed_packages(file: YamlFile | None) -> Any:
    if file is None or not file.data:
        return []
    return file.data.get("packages") or []
