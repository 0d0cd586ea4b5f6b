"""`minidbt clean`: deletes what can be made again, and never the user's work or a database."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from minidbt.errors import MinidbtError, ProjectError
from minidbt.project.loading import read_package, settings_that_read_target
from minidbt.project.packages.declared import local_folder, read_entries
from minidbt.project.packages.listing import packages_file
from minidbt.project.yaml_files import YamlFile, find_yaml
from minidbt.resources.cleaned import Cleaned
from minidbt.resources.nodes import Json
from minidbt.resources.project import FOLDER_KINDS, Package

_FILE_STEMS = (
    "dbt_project", "profiles", "profile_template", "packages", "dependencies", "selectors", "vars",
    "catalogs",
)  # fmt: skip
_JOURNAL_ENDINGS = (".wal", "-wal", "-shm", "-journal")


def clean_project(
    root: Path,
    cli_vars: Json,
    *,
    profiles_dir: str | None = None,
    target_path: str | None = None,
    allow_outside: bool = False,
) -> Cleaned:
    """Nothing is deleted unless every one of `clean-targets` may be."""
    root = root.resolve()
    project = read_package(root, cli_vars)
    _refuse_unknown_folders(project, target_path)
    artifacts = target_path or project.settings.get("target-path", "target")
    names = project.settings.get("clean-targets", [artifacts])
    paths = []
    for name in names:
        path = _unfollowed(root / name)
        objection = work_at(path, project, cli_vars, profiles_dir)
        hint = "Take it out of clean-targets."
        if not objection and not allow_outside and not path.is_relative_to(root):
            objection = "is outside the project"
            hint = "To allow that, pass --no-clean-project-files-only."
        if objection:
            file = YamlFile(project.file, project.text)
            line = file.line_with(name, file.line_with("clean-targets") or 1)
            raise ProjectError(
                f"Nothing was deleted, because '{name}' {objection}.", project.file, line, hint
            )
        paths.append(path)
    packages = _unfollowed(root / project.install_path)
    removed: list[Path] = []
    kept: list[Path] = []
    for path in paths:
        if os.path.lexists(path) and _remove(path, packages, kept):
            removed.append(path)
    return Cleaned(tuple(removed), tuple(dict.fromkeys(kept)))


def work_at(path: Path, project: Package, cli_vars: Json, profiles_dir: str | None = None) -> str | None:
    """Why the absolute `path` must not be emptied, as words that can follow its name."""
    if project.root.is_relative_to(path):
        return "holds the project itself"
    for place, what in _work(project, cli_vars, profiles_dir):
        for form in (place.resolve(), _unfollowed(place)):
            if form.is_relative_to(path):
                return f"holds {what}"
            # With `model-paths: ["."]`, not all that is in the project's folder is a model.
            if path.is_relative_to(form) and not project.root.is_relative_to(form):
                return f"is part of {what}"
    unknown = [key for key in settings_that_read_target(project.unrendered) if key.endswith("-paths")]
    if unknown and not _is_generated(path, project):
        return f"may hold the project's {unknown[0]}, which depend on the target"
    return None


def _is_generated(path: Path, project: Package) -> bool:
    """Whether it is within the folder of the artifacts, the packages or the logs."""
    settings = project.settings
    folders = (settings.get("target-path", "target"), project.install_path, settings.get("log-path", "logs"))
    return any(path.is_relative_to((project.root / str(folder)).resolve()) for folder in folders)


def _refuse_unknown_folders(project: Package, target_path: str | None) -> None:
    """`clean` reads no profile, so it cannot render a folder that depends on `target`."""
    key = "clean-targets"
    if key not in project.unrendered and not target_path:
        key = "target-path"
    if key in settings_that_read_target(project.unrendered):
        message = f"Nothing was deleted, because '{key}' reads `target`."
        hint = "List plain folders in clean-targets."
        raise ProjectError(message, project.file, project.line_with(key), hint)


def _work(project: Package, cli_vars: Json, profiles_dir: str | None) -> Iterator[tuple[Path, str]]:
    """Each file and folder that holds the user's own work, with words for what it is."""
    root = project.root
    installed = root / project.install_path
    for kind in FOLDER_KINDS:
        for folder in project.folders(kind):
            if installed not in (root / folder).parents:
                yield root / folder, f"the project's {kind}-paths"
    yield root / ".git", "the project's git history"
    files = [find_yaml(root, stem) for stem in _FILE_STEMS]
    if (root / ".env").is_file():
        files.append(root / ".env")
    if profiles_dir:
        files.append(find_yaml(Path(profiles_dir).expanduser().absolute(), "profiles"))
    yield from ((file, file.name) for file in files if file)
    with suppress(MinidbtError):  # a broken list of packages is no reason not to clean
        for entry in read_entries(packages_file(root), root, project.file_vars | cli_vars, []):
            if entry.source == "local":
                yield local_folder(entry, root), f"the local package {entry.shown}"


def _unfollowed(path: Path) -> Path:
    """Absolute and without `..`, but if it is a link, still the link."""
    return path.parent.resolve() / path.name if path.is_symlink() else path.resolve()


def _remove(path: Path, packages: Path, kept: list[Path]) -> bool:
    """Delete all but databases, which are added to `kept`, and tell whether anything was deleted."""
    if path.is_symlink() or not path.is_dir():
        if _is_database(path):
            kept.append(path)
        elif not _is_journal(path):
            path.unlink()
            return True
        return False
    if path.parent == packages and find_yaml(path, "dbt_project"):
        shutil.rmtree(path)  # `deps` brings back all of it
        return True
    outcomes = [_remove(child, packages, kept) for child in sorted(path.iterdir())]
    if all(outcomes) and not any(path.iterdir()) and not path.is_mount():
        path.rmdir()
        return True
    return any(outcomes)


def _is_journal(path: Path) -> bool:
    """Whether it belongs to a database beside it, as shop.duckdb.wal does."""
    endings = [ending for ending in _JOURNAL_ENDINGS if path.name.endswith(ending)]
    return any(_is_database(Path(str(path).removesuffix(ending))) for ending in endings)


def _is_database(path: Path) -> bool:
    """Told by its first bytes, so that the databases of all targets are safe, with or without a profile."""
    if path.suffix in (".sql", ".json") or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(16)
    return head == b"SQLite format 3\0" or head[8:12] == b"DUCK"
