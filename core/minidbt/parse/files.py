"""Finds and reads a package's files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import translate
from typing import Literal, NamedTuple

from minidbt.resources.files import read_text
from minidbt.resources.project import Package

Role = Literal["model", "snapshot", "analysis", "test", "seed", "macro", "docs", "properties", "fixture"]
_FOLDER_KINDS = ("macro", "model", "seed", "snapshot", "analysis", "test", "docs")
_SQL_ROLES: dict[str, Role] = {
    "model": "model", "snapshot": "snapshot", "analysis": "analysis", "test": "test", "macro": "macro",
}  # fmt: skip
_JINJA_SUFFIX = re.compile(r"\.(j2|jinja2?)$")


class SourceFile(NamedTuple):
    package: Package
    role: Role
    path: str  # within its resource folder
    original_file_path: str
    text: str

    @property
    def shown(self) -> str:
        return self.package.prefix + self.original_file_path

    @property
    def stem(self) -> str:
        return _JINJA_SUFFIX.sub("", self.path).rpartition("/")[2].rpartition(".")[0]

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
                    # A seed's text only feeds its checksum, which in dbt covers a byte-order mark.
                    encoding = "utf-8" if role == "seed" else "utf-8-sig"
                    text = read_text(os.path.join(root, original), package.prefix + original, encoding)
                    files[original, role] = SourceFile(package, role, path, original, text)
    return list(files.values())


def _walk(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        inner = parent[len(folder) + 1 :].replace(os.sep, "/")
        # Editors keep their locks and backups beside the file, under such names.
        yield from (f"{inner}/{name}" if inner else name for name in sorted(names) if name[0] not in ".#~")


def _role(kind: str, path: str) -> Role | None:
    suffix = _JINJA_SUFFIX.sub("", path).rpartition(".")[2].lower()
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
    """.dbtignore, which is written like .gitignore: the last rule that matches decides."""
    path = package.root / ".dbtignore"
    lines = read_text(path, f"{package.prefix}.dbtignore").splitlines() if path.exists() else []
    rules = []
    for line in filter(lambda line: line and not line.startswith("#"), map(str.strip, lines)):
        pattern = line.removeprefix("!").rstrip("/").replace("/**/", "/*")
        anchored = pattern.lstrip("/").removeprefix("**/")
        forms = (
            [anchored] if "/" in pattern and not pattern.startswith("**/") else [anchored, f"*/{anchored}"]
        )
        expression = "|".join(translate(form + tail) for form in forms for tail in ("", "/*"))
        rules.append((re.compile(expression), not line.startswith("!")))
    return lambda file: next((ignores for rule, ignores in reversed(rules) if rule.match(file)), False)
