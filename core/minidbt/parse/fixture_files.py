"""The files that unit tests take rows from."""

from __future__ import annotations

from collections.abc import Iterable

from minidbt.errors import ProjectError
from minidbt.parse.files import SourceFile
from minidbt.parse.load_errors import LoadErrors


def fixtures_by_name(files: Iterable[SourceFile], errors: LoadErrors) -> dict[tuple[str, str], SourceFile]:
    """By package and name, which has neither folder nor suffix. A second file of one name is an error."""
    fixtures: dict[tuple[str, str], SourceFile] = {}
    for file in files:
        other = fixtures.setdefault((file.package.name, file.stem), file)
        if other is not file and other.shown != file.shown:
            hint = f"The other is {other.shown}. Rename or remove one."
            errors.report(ProjectError(f"Two fixtures are named '{file.stem}'.", file.shown, hint=hint))
    return fixtures
