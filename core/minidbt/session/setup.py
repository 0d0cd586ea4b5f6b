"""What `minidbt init` does. None of it needs a session."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from minidbt.errors import Problem, ProjectError

if TYPE_CHECKING:
    from minidbt.resources.nodes import Json
    from minidbt.resources.project import Ask


def create_project(
    parent: str | Path, name: str, *, profile: str | None = None, with_profile: bool = True
) -> Path:
    """Start a small DuckDB project in a new folder `name`, and give that folder."""
    from minidbt.project import scaffold

    return scaffold.create_project(Path(parent), name, profile, with_profile)


def check_project_name(parent: Path, name: str) -> None:
    """Raise `UsageError` if `create_project` would refuse the name."""
    from minidbt.project import scaffold

    scaffold.check_name(parent, name)


def is_in_project(folder: Path) -> bool:
    from minidbt.project.loading import find_root

    try:
        find_root(folder)
    except ProjectError:
        return False
    return True


def require_profile(name: str, parent: Path, profiles_dir: str | Path | None) -> None:
    """Raise unless the profile exists."""
    from minidbt.project import profile_setup

    profile_setup.require_profile(name, parent, Path(profiles_dir) if profiles_dir else None)


def choose_warehouse(ask: Ask) -> str:
    from minidbt.project import profile_setup

    return profile_setup.choose_warehouse(ask)


def set_up_profile(
    project_dir: Path,
    ask: Ask,
    warn: Callable[[Problem], None],
    warehouse: str | None = None,
    profiles_dir: str | Path | None = None,
    vars: Json | None = None,
) -> Path | None:
    """Ask for the project's profile, write it, and give the file. None if an existing one was kept."""
    from minidbt.project import profile_setup
    from minidbt.project.loading import find_root, read_package

    package = read_package(find_root(project_dir), vars or {})
    folder = Path(profiles_dir) if profiles_dir else None
    return profile_setup.set_up_profile(package, folder, warehouse, ask, warn)
