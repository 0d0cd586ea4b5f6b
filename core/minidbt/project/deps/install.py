"""Everything is fetched first and put in place last, so a failure leaves the old packages."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from minidbt.errors import Cancelled, Problem, ProjectError
from minidbt.files import write_atomically
from minidbt.project.cleaning import work_at
from minidbt.project.deps.lock import LOCK_FILE, declaration_hash, read_pins, write_lock
from minidbt.project.deps.resolving import Resolver
from minidbt.project.loading import read_package, settings_that_read_target
from minidbt.project.packages.declared import read_entries
from minidbt.project.packages.listing import packages_file
from minidbt.project.yaml_files import YamlFile, find_yaml, parse_yaml
from minidbt.resources.nodes import Json
from minidbt.resources.packages import Installation, Installed, InstallOptions

_SCRATCH_PREFIX = ".installing-"


def install_packages(root: Path, cli_vars: Json, options: InstallOptions | None = None) -> Installation:
    """Install what the project lists, at the locked versions where those still hold, and write the lock."""
    options = options or InstallOptions()
    if options.add:
        return _add_package(root, cli_vars, options.add, options)
    file = packages_file(root)
    return _install(root.resolve(), cli_vars, file, options) if file else Installation()


def _add_package(root: Path, cli_vars: Json, argument: str, options: InstallOptions) -> Installation:
    """The user's file changes only once the package has been found."""
    from minidbt.project.deps.editing import new_entry, with_entry

    file = packages_file(root) or YamlFile("packages.yml", "")
    variables = read_package(root, cli_vars).file_vars | cli_vars
    read_entries(file, root, variables, [])  # so that what is edited is known to be well formed
    text = with_entry(file.text, new_entry(argument, options.source))
    outcome = _install(root.resolve(), cli_vars, parse_yaml(text, file.shown), options)
    write_atomically((root / file.shown).resolve(), text.encode())
    return outcome


def _install(root: Path, cli_vars: Json, file: YamlFile, options: InstallOptions) -> Installation:
    project = read_package(root, cli_vars)
    key = "packages-install-path"
    if key in settings_that_read_target(project.unrendered):
        message = f"Packages cannot be installed, because '{key}' reads `target`."
        raise ProjectError(message, project.file, project.line_with(key), "`deps` reads no profile.")
    written = project.install_path
    home = (root / written).resolve()
    if work := work_at(home, project, cli_vars):
        raise ProjectError(f"Packages cannot be installed in '{written}': it {work}.", project.file)
    warnings: list[Problem] = []
    entries = read_entries(file, root, project.file_vars | cli_vars, warnings)
    digest = declaration_hash(entries)
    with _scratch(home) as scratch:
        pins = {} if options.upgrade else read_pins(root, digest)
        resolver = Resolver(root, cli_vars, pins, scratch, warnings, options)
        packages = resolver.resolve(entries, project.name)
        staged = scratch / "new"
        if not options.only_lock:
            staged.mkdir()
            for package in packages:
                folder = resolver.files_of(package)
                if folder.is_relative_to(home) and not folder.is_relative_to(scratch):
                    raise package.entry.error(f"{package.origin} is inside '{written}', which deps replaces.")
                _stage(folder, staged / package.name, home)
        if options.is_cancelled():
            raise Cancelled
        if not options.only_lock:
            _swap(staged, home, scratch / "old")
    if packages:
        write_lock(root, [package.locked for package in packages], digest)
    else:
        (root / LOCK_FILE).unlink(missing_ok=True)
    installed = (Installed(package.name, package.origin, package.newer) for package in packages)
    return Installation(tuple(installed), tuple(dict.fromkeys(warnings)))


@contextmanager
def _scratch(home: Path) -> Iterator[Path]:
    """A temporary folder. It is inside `home`, since a rename cannot cross file systems."""
    existed = home.exists()
    home.mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in home.glob(f"{_SCRATCH_PREFIX}*"):
        shutil.rmtree(left_by_a_kill, ignore_errors=True)
    try:
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=home) as scratch:
            yield Path(scratch)
    finally:
        if not existed:
            with suppress(OSError):
                home.rmdir()  # only if it stayed empty


def _stage(folder: Path, place: Path, home: Path) -> None:
    if folder.is_relative_to(home):
        # A copy, because one checkout may hold several packages.
        shutil.copytree(folder, place, symlinks=True)
        return
    try:
        # A link shows a local package's edits at once; a relative one survives a move of the project.
        place.symlink_to(os.path.relpath(folder, home), target_is_directory=True)
    except (OSError, ValueError):  # Windows grants links only in developer mode
        shutil.copytree(folder, place, ignore=shutil.ignore_patterns(home.name, ".git", "target"))


def _swap(staged: Path, home: Path, backup: Path) -> None:
    """Move the packages in `home` to `backup`, and the `staged` ones in. A failure undoes every move."""
    backup.mkdir()
    new = {path.name for path in staged.iterdir()}
    # What is not a package, such as a .gitkeep, is the user's.
    old = [p for p in home.iterdir() if p.name in new or p.is_symlink() or find_yaml(p, "dbt_project")]
    moves = [(path, backup / path.name) for path in old]
    moves += [(staged / name, home / name) for name in new]
    done: list[tuple[Path, Path]] = []
    try:
        for source, destination in moves:
            source.rename(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        raise
