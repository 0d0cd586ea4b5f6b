"""A target for looking at a project whose profile is not on this machine."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from minidbt.errors import Problem
from minidbt.resources.project import Target

_PROFILE_FILES = ("profile_template.yml", "profiles*.y*ml*", "*/profiles*.y*ml*")
_REQUIREMENT_FILES = ("requirements*.txt", "pyproject.toml", "Pipfile", "Dockerfile")
_TYPES = """
    athena bigquery clickhouse databricks duckdb fabric glue mysql oracle postgres redshift snowflake spark
    sqlserver synapse teradata trino
"""
_TYPE = "|".join(_TYPES.split())
_IN_PROFILE = re.compile(rf"^[^#\n]*\btype:\s*[\"']?({_TYPE})\b", re.MULTILINE)
_IN_REQUIREMENTS = re.compile(rf"^[^#\n]*?\bdbt[-_]({_TYPE})\b", re.MULTILINE)


def guessed_target(root: Path, profile_name: str, target_name: str | None, lack: Problem) -> Target | None:
    """A target with only a type, if the project's files agree on one. `lack` says what was not found."""
    for folder, patterns, mention in _places(root):
        found = dict(_types_named(folder, patterns, mention))
        if len(found) > 1:
            return None
        for warehouse, file in found.items():
            message = (
                f"{lack.message} Going by {os.path.relpath(file, root)}, the project is for {warehouse}."
            )
            return Target(
                target_name or "default",
                profile_name,
                warehouse,
                1,
                {"type": warehouse},
                Path.home() / ".dbt" / "profiles.yml",
                fault=replace(lack, message=message),
                is_guessed=True,
            )
    return None


def _places(root: Path) -> Iterator[tuple[Path, tuple[str, ...], re.Pattern[str]]]:
    """Where to look, the best evidence first. Requirements are often at the top of the repository."""
    yield root, _PROFILE_FILES, _IN_PROFILE
    folders = [root, *root.parents]
    top = next((at for at, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    for folder in folders[: top + 1]:
        yield folder, _REQUIREMENT_FILES, _IN_REQUIREMENTS


def _types_named(
    folder: Path, patterns: tuple[str, ...], mention: re.Pattern[str]
) -> Iterator[tuple[str, Path]]:
    for pattern in patterns:
        for file in sorted(folder.glob(pattern)):
            with suppress(OSError):
                for warehouse in mention.findall(file.read_text(errors="replace")):
                    yield warehouse, file
