"""Finds and reads a package's files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Literal, NamedTuple

from minidbt.errors import EncodingError, ProjectError
from minidbt.files import read_text
from minidbt.resources.nodes import Mistake
from minidbt.resources.project import Package
from minidbt.templating.tags import has_tags

Role = Literal["model", "snapshot", "analysis", "test", "seed", "macro", "docs", "properties", "fixture"]
_FOLDER_KINDS = ("macro", "model", "seed", "snapshot", "analysis", "test", "docs")
_SQL_ROLES: dict[str, Role] = {
    "model": "model", "snapshot": "snapshot", "analysis": "analysis", "test": "test", "macro": "macro",
}  # fmt: skip
_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")


class SourceFile(NamedTuple):
    package: Package
    role: Role
    path: str  # within its resource folder
    original_file_path: str
    text: str  # of a seed, only its checksum: its rows are read when it is loaded
    mistake: Mistake | None = None  # if it is not UTF-8; `text` then has what could be decoded

    @property
    def shown(self) -> str:
        return self.package.prefix + self.original_file_path

    @property
    def stem(self) -> str:
        return _plain_path(self.path).rpartition("/")[2].rpartition(".")[0]

    @property
    def checksum(self) -> str:
        return self.text if self.role == "seed" else _checksum(self.text)

    def fqn(self, *names: str) -> tuple[str, ...]:
        return (self.package.name, *self.path.split("/")[:-1], *names)


def read_files(package: Package) -> list[SourceFile]:
    ignored = _ignore_rules(package)
    root = str(package.root)
    files: dict[tuple[str, Role], SourceFile] = {}
    for kind in _FOLDER_KINDS:
        for folder in package.folders(kind):
            folder = os.path.normpath(folder).replace(os.sep, "/")
            for path in _walk(os.path.join(root, folder)):
                original = path if folder == "." else f"{folder}/{path}"
                role = _role(kind, path)
                if role and (original, role) not in files and not ignored(original):
                    text, mistake = _read(os.path.join(root, original), package.prefix + original, role)
                    if text.strip() or not path.endswith(".py"):  # such as a package's __init__.py
                        files[original, role] = SourceFile(package, role, path, original, text, mistake)
    return list(files.values())


def _read(path: str, shown: str, role: Role) -> tuple[str, Mistake | None]:
    encoding = "utf-8" if role == "seed" else "utf-8-sig"  # dbt's checksum of a seed covers a byte-order mark
    try:
        text, mistake = read_text(path, shown, encoding), None
    except EncodingError as error:
        # The rest still gives the node its name, config and parents.
        text, mistake = read_text(path, shown, encoding, "replace"), Mistake(error.problem, "compile")
        if _stops_the_project(role, text):
            raise
    return _checksum(text) if role == "seed" else text, mistake


def _stops_the_project(role: Role, decoded: str) -> bool:
    """Whether a file that is not UTF-8 matters, and has no one node that could fail for it."""
    if role == "docs":
        return has_tags(decoded)  # a README does not
    if role == "snapshot":
        return not has_tags(decoded)  # its blocks, which name its nodes, were lost
    return role in ("macro", "properties")


def _checksum(text: str) -> str:
    return sha256(text.strip().encode()).hexdigest()


def _walk(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, onerror=_refuse_unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        inner = parent[len(folder) + 1 :].replace(os.sep, "/")
        # Editors keep their locks and backups beside the file, under such names.
        yield from (f"{inner}/{name}" if inner else name for name in sorted(names) if name[0] not in ".#~")


def _refuse_unreadable(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise ProjectError(f"This folder cannot be read: {error.strerror}.", error.filename) from None


def _plain_path(path: str) -> str:
    return path.rpartition(".")[0] if path.endswith(_JINJA_SUFFIXES) else path


def _role(kind: str, path: str) -> Role | None:
    suffix = _plain_path(path).rpartition(".")[2].lower()
    if suffix == "md":
        return "docs"
    if suffix in ("yml", "yaml"):
        return None if kind == "docs" else "properties"
    if kind == "test" and path.startswith("fixtures/"):
        return "fixture" if suffix in ("csv", "sql") else None
    if suffix == "sql":
        return "macro" if kind == "test" and path.startswith("generic/") else _SQL_ROLES.get(kind)
    if (kind, suffix) == ("seed", "csv"):
        return "seed"
    return "model" if (kind, suffix) == ("model", "py") else None


def _ignore_rules(package: Package) -> Callable[[str], bool]:
    path = package.root / ".dbtignore"
    if not path.exists():
        return lambda file: False
    from pathspec import GitIgnoreSpec, PathSpec

    shown = f"{package.prefix}.dbtignore"
    try:
        patterns = GitIgnoreSpec.from_lines(read_text(path, shown).splitlines()).patterns
    except ValueError as error:
        raise ProjectError(f"{error}.", shown) from None
    # As in dbt, and unlike git, the last matching line decides: `!models/` lets in all that is below it.
    return PathSpec(patterns).match_file
