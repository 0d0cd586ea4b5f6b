"""Finds and reads a package's files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Literal, NamedTuple

from minidbt.errors import EncodingError, ProjectError
from minidbt.files import FileSource, read_text
from minidbt.parse.load_errors import GapKind, LoadErrors
from minidbt.resources.nodes import Language, Mistake
from minidbt.resources.project import Package
from minidbt.templating.tags import has_tags

Role = Literal[
    "model", "snapshot", "analysis", "test", "seed", "function", "macro", "docs", "properties", "fixture",
    "osi",
]  # fmt: skip
_FOLDER_KINDS = ("macro", "model", "seed", "snapshot", "analysis", "test", "function", "docs")
# What a .sql file is, by the kind of folder that it is in.
_SQL_ROLES: dict[str, Role] = {
    "model": "model",
    "snapshot": "snapshot",
    "analysis": "analysis",
    "test": "test",
    "macro": "macro",
    "function": "function",
}
_LANGUAGES: dict[str, Language] = {"py": "python", "js": "javascript"}
_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_PYTHON_CODE = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)  # a line that is neither blank nor a comment
_EDITORS_MARKS = ".#~"  # the first letters of editors' locks and backups


class SourceFile(NamedTuple):
    package: Package
    role: Role
    path: str  # within its resource folder
    original_file_path: str  # within its package
    shown: str  # from the root project's folder
    text: str  # of a seed, only its checksum: its rows are read when it is loaded
    mistake: Mistake | None = None  # if it is not UTF-8; `text` then has what could be decoded
    only_tests: bool = False  # a file of macros in tests/generic, where only `test` blocks count

    @property
    def stem(self) -> str:
        return _stem(self.path)

    @property
    def language(self) -> Language:
        return _LANGUAGES.get(self.path.rpartition(".")[2], "sql")

    @property
    def checksum(self) -> str:
        """As in dbt, that of code ignores how much white space stands between two words."""
        return self.text if self.role == "seed" else _checksum(" ".join(self.text.split()))

    def fqn(self, *names: str) -> tuple[str, ...]:
        return (self.package.name, *self.path.split("/")[:-1], *names)


def read_files(
    package: Package, source: FileSource, errors: LoadErrors, jinja_suffixes: bool
) -> list[SourceFile]:
    """In a fixed order. A file that cannot be read is reported and left out.

    With `jinja_suffixes`, SQL and Markdown files may also end in `.sql.j2` and the like.
    """
    try:
        is_ignored = _ignore_rules(package, source)
    except ProjectError as error:
        errors.report(error)
        _note_unread_folder(errors)  # any file that was read now might be one to ignore
        return []
    root = os.path.join(package.root, "")
    has_docs_paths = "docs-paths" in package.settings  # without them, doc blocks may be in any folder
    seen: set[tuple[str, Role]] = set()  # folders may overlap
    files = []
    for kind in _FOLDER_KINDS:
        for folder in package.folders(kind):
            folder = os.path.normpath(folder).replace(os.sep, "/")
            base = "" if os.path.isabs(folder) else root
            for path in _walk(source, base + folder, errors):
                original = path if folder == "." else f"{folder}/{path}"
                role = _role(kind, _suffix(path, jinja_suffixes), path)
                if role == "docs" and kind != "docs" and has_docs_paths:
                    continue
                if role is None or (original, role) in seen or is_ignored(original):
                    continue
                seen.add((original, role))
                shown = package.prefix + original
                try:
                    text, mistake = _read(source, base + original, shown, role)
                except ProjectError as error:
                    errors.report(error)
                    _note_unread_file(errors, role, path, None)
                    continue
                if mistake and _stops_the_project(role, text):
                    problem = mistake.problem
                    errors.report(EncodingError(problem.message, problem.path, problem.line, problem.hint))
                    _note_unread_file(errors, role, path, text.replace("\0", ""))  # UTF-16 has many
                elif not _is_empty_python(path, text):
                    only_tests = kind == "test" and role == "macro"
                    files.append(SourceFile(package, role, path, original, shown, text, mistake, only_tests))
    return files


def _is_empty_python(path: str, text: str) -> bool:
    """Such a file, as `__init__.py` often is, is no model."""
    return path.endswith(".py") and not _PYTHON_CODE.search(text)


def read_osi_files(package: Package, source: FileSource, errors: LoadErrors) -> list[SourceFile]:
    """The OSI documents. As in dbt, .dbtignore does not apply to them."""
    files: dict[tuple[str, str], SourceFile] = {}
    for folder in package.folders("osi"):
        for path in _walk(source, os.path.join(package.root, folder), errors):
            if not path.endswith(".json"):
                continue
            shown = os.path.normpath(f"{folder}/{path}").replace(os.sep, "/")
            try:
                text = read_text(package.root / shown, shown, source)
            except ProjectError as error:
                errors.report(error)
                errors.note_gap("properties", None)
                continue
            # On some file systems, osi/ and OSI/ are one folder.
            files.setdefault((shown.lower(), text), SourceFile(package, "osi", path, shown, shown, text))
    return list(files.values())


def _read(source: FileSource, path: str, shown: str, role: Role) -> tuple[str, Mistake | None]:
    encoding = "utf-8" if role == "seed" else "utf-8-sig"  # dbt's checksum of a seed covers a byte-order mark
    mistake = None
    try:
        text = read_text(path, shown, source, encoding)
    except EncodingError as error:
        # What can be decoded still gives the node its name, config and parents.
        text = read_text(path, shown, source, encoding, "replace")
        mistake = Mistake(error.problem, "compile")
    if role == "seed":
        text = _checksum(text.replace("\r\n", "\n").replace("\r", "\n"))  # as in dbt, line ends do not count
    return text, mistake


def _stops_the_project(role: Role, decoded: str) -> bool:
    """Whether a file that is not UTF-8 fails the load. Otherwise only its own node fails, when it is run."""
    if role == "docs":
        return has_tags(decoded)  # a README has no doc blocks, and does not matter
    if role == "snapshot":
        return not has_tags(decoded)  # its blocks, which name its nodes, were lost
    return role in ("macro", "properties")


def _note_unread_file(errors: LoadErrors, role: Role, path: str, text: str | None) -> None:
    match role:
        case "properties" | "macro" | "docs":
            errors.note_gap(role, text)
        case "snapshot":
            errors.note_gap("node", text)
        case "fixture":
            errors.note_gap("fixture", _stem(path))
        case _:
            errors.note_gap("node", _stem(path))


def _note_unread_folder(errors: LoadErrors) -> None:
    kinds: tuple[GapKind, ...] = ("node", "properties", "macro", "docs", "fixture")
    for kind in kinds:
        errors.note_gap(kind, None)


def _checksum(text: str) -> str:
    return sha256(text.strip().encode()).hexdigest()


def _walk(source: FileSource, folder: str, errors: LoadErrors, inner: str = "") -> Iterator[str]:
    """The paths of the files below `folder`, each after `inner`. Links to folders are not followed."""
    try:
        entries = sorted(source.list_folder(folder).items())
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        errors.report(ProjectError(f"This folder cannot be read: {error.strerror}.", folder))
        _note_unread_folder(errors)
        return
    for name, kind in entries:
        if kind == "file" and name[0] not in _EDITORS_MARKS:
            yield inner + name
    for name, kind in entries:
        if kind == "folder" and name != ".git":
            yield from _walk(source, os.path.join(folder, name), errors, f"{inner}{name}/")


def _without_jinja_suffix(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith(_JINJA_SUFFIXES) else path


def _stem(path: str) -> str:
    name = _without_jinja_suffix(path).rpartition("/")[2]
    return name.rpartition(".")[0]


def _suffix(path: str, jinja_suffixes: bool) -> str:
    """The suffix that tells a file's role, in lower case and without its dot."""
    if jinja_suffixes and _without_jinja_suffix(path).lower().endswith((".sql", ".md")):
        path = _without_jinja_suffix(path)
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


def _role(kind: str, suffix: str, path: str) -> Role | None:
    """What a file is, in a folder of that kind. None if it is no part of the project."""
    if suffix == "md":
        return "docs"
    if suffix in ("yml", "yaml"):
        return None if kind == "docs" else "properties"
    if kind == "test" and path.startswith("fixtures/"):
        return "fixture" if suffix in ("csv", "sql") else None
    if kind == "test" and path.startswith("generic/"):
        return "macro" if suffix == "sql" else None
    if suffix == "sql":
        return _SQL_ROLES.get(kind)
    if kind == "seed" and suffix == "csv":
        return "seed"
    if kind == "model" and suffix == "py":
        return "model"
    if kind == "function" and suffix in ("py", "js"):
        return "function"
    return None


def _ignore_rules(package: Package, source: FileSource) -> Callable[[str], bool]:
    """A test of whether .dbtignore leaves out a path."""
    path = package.root / ".dbtignore"
    if not source.is_file(path):
        return lambda file: False
    from pathspec import GitIgnoreSpec, PathSpec

    shown = f"{package.prefix}.dbtignore"
    lines = read_text(path, shown, source).splitlines()
    try:
        patterns = GitIgnoreSpec.from_lines(lines).patterns
    except ValueError as error:
        raise ProjectError(f"{error}.", shown) from None
    # As in dbt, and unlike git, the last matching line decides: `!models/` lets in all that is below it.
    return PathSpec(patterns).match_file
