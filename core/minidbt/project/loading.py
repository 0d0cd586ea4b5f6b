"""dbt_project.yml, for the root project and for each package that it uses."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from minidbt.errors import Problem, ProjectError
from minidbt.files import DISK, FileSource
from minidbt.project.file_rules import check_project_file
from minidbt.project.old_settings import RENAMED_KEYS, old_setting_warnings
from minidbt.project.packages.listing import listed_packages, packages_file
from minidbt.project.profiles import NoProfile, find_profiles, read_target
from minidbt.project.yaml_files import YamlFile, find_yaml, read_yaml
from minidbt.resources.env_file import EnvFile
from minidbt.resources.nodes import Json
from minidbt.resources.project import FOLDER_KINDS, Package, Project, Target
from minidbt.templating.values import ValueRenderer

_SECTION_WORDS = """
    models seeds snapshots sources tests data_tests unit_tests analyses exposures metrics semantic-models
    saved-queries functions
"""
_OTHER_WORDS = """
    name version config-version profile target-path log-path packages-install-path on-run-start on-run-end
    require-dbt-version query-comment dispatch restrict-access dbt-cloud
"""
RESOURCE_SECTIONS = tuple(_SECTION_WORDS.split())  # those that hold configs
_PATH_LISTS = (*(f"{kind}-paths" for kind in FOLDER_KINDS), "clean-targets")
_MAPPINGS = (*RESOURCE_SECTIONS, "vars", "flags", "quoting")
_KEYS = (*_PATH_LISTS, *_MAPPINGS, *_OTHER_WORDS.split())
_HOOK_KEYS = ("pre-hook", "post-hook", "pre_hook", "post_hook")
_READS_TARGET = re.compile(r"\{[{%][^}]*\btarget\s*[.[]")
_RENDERED_LATER = frozenset({"vars", "on-run-start", "on-run-end", "query-comment", *_HOOK_KEYS})


def find_root(start: Path) -> Path:
    """The nearest folder at or above `start` that has a project file on the disk."""
    start = start.expanduser().resolve()
    if start.exists():
        for folder in (start, *start.parents):
            if find_yaml(folder, "dbt_project"):
                return folder
    hint = "Go to a dbt project, name one with --project-dir, or start one with `minidbt init`."
    raise ProjectError(f"There is no dbt_project.yml in {start} or above it.", hint=hint)


def read_package(
    root: Path,
    cli_vars: Json,
    prefix: str = "",
    environment: Mapping[str, str] = os.environ,
    source: FileSource = DISK,
    names: Json | None = None,
) -> Package:
    """One dbt_project.yml. `prefix` is the package's folder as shown, and is empty for the root project.

    It needs no profile. The sections of configs are left for `with_packages` to render, and any other
    setting that reads `target` is left out unless `names` has that. They are the command's, such as `flags`.
    """
    path = find_yaml(root, "dbt_project", source)
    if path is None:
        raise ProjectError(f"There is no dbt_project.yml in {root}.")
    file = read_yaml(path, prefix + path.name, source)
    if not isinstance(file.data, dict):
        raise ProjectError("The project file must be a mapping with a name.", file.shown, 1)
    data: Json = {
        RENAMED_KEYS.get(key) or key: value for key, value in file.data.items() if value is not None
    }
    is_root = not prefix
    file_vars: Json = {}
    vars_warnings: list[Problem] = []
    if is_root:  # as in dbt, a package's vars.yml is not read
        file_vars, vars_warnings = _read_vars_file(root, cli_vars, source)
    if file_vars:
        if data.get("vars"):
            message = "Vars are set both here and in vars.yml."
            raise ProjectError(message, file.shown, file.line_with("vars:"), "Keep them in one of the two.")
        data["vars"] = file_vars
    renderer = ValueRenderer(file_vars | cli_vars, environment, names=names)
    left_out = () if names and "target" in names else settings_that_read_target(data)
    readable = {key: value for key, value in data.items() if key not in left_out}
    with file.locating():
        settings = renderer.render(readable, lambda key: _is_deferred(key) or key in RESOURCE_SECTIONS)
    _check_types(file, settings)
    _settle_switches(file, settings)
    name = settings.get("name")
    if not isinstance(name, str) or not name.isidentifier():
        hint = "Use letters, digits and underscores, as in `name: my_project`."
        raise ProjectError("The project needs a valid name.", file.shown, file.line_with("name:") or 1, hint)
    if is_root:
        check_project_file(file, settings, (*_KEYS, *RENAMED_KEYS))
    warnings = (*file.warnings, *old_setting_warnings(file, settings), *vars_warnings)
    return Package(name, root, prefix, file.shown, settings, data, warnings, file.text, file_vars)


def settings_that_read_target(written: Json) -> list[str]:
    """The keys, such as `target-path` or `quoting`, that can be rendered only once the profile is read."""
    others = (*RESOURCE_SECTIONS, *_RENDERED_LATER, "name", "profile")
    return [key for key, value in written.items() if key not in others and _READS_TARGET.search(str(value))]


def _read_vars_file(root: Path, cli_vars: Json, source: FileSource) -> tuple[Json, list[Problem]]:
    path = find_yaml(root, "vars", source)
    if path is None:
        return {}, []
    file = read_yaml(path, path.name, source)
    data = file.data or {}
    if not isinstance(data, dict) or not isinstance(data.get("vars"), dict | None):
        raise ProjectError("This file must have `vars:` with a mapping below it.", file.shown, 1)
    # A file without that key may be meant for `--vars "$(cat vars.yml)"`.
    if "vars" not in data and not data.keys() <= cli_vars.keys():
        message = "This file sets no vars."
        hint = "Indent them under `vars:`."
        file.warnings.append(Problem(message, file.shown, 1, hint, "IgnoredKey"))
    return data.get("vars") or {}, file.warnings


def read_project(
    root: Path,
    cli_vars: Json,
    env_file: EnvFile,
    profiles_dir: Path | None = None,
    profile: str | None = None,
    target: str | None = None,
    target_path: Path | None = None,
    names: Json | None = None,
    source: FileSource = DISK,
) -> Project:
    """The root project and its profile. `with_packages` completes it.

    The profile, like `.env`, belongs to the machine, so it is read from the disk whatever the `source`.
    """
    environment = env_file.environment
    package = read_package(root, cli_vars, "", environment, source, names)
    is_named = bool(profile or profiles_dir)  # then one that is not found is a mistake in the command
    profile = profile or package.settings.get("profile")
    if not profile:
        raise ProjectError("The project names no profile.", package.file, hint="Add `profile: NAME`.")
    try:
        profiles_file = find_profiles(root, profiles_dir, environment)
        chosen = read_target(profiles_file, str(profile), target, cli_vars, environment, names or {})
    except NoProfile as error:
        from minidbt.project.missing_profile import guessed_target

        guessed = None if is_named else guessed_target(root, str(profile), target, error.problem)
        if guessed is None:
            raise
        chosen = guessed
    if settings_that_read_target(package.unrendered):
        from minidbt.adapters.registry import create_adapter

        values = create_adapter(Project(package, (), chosen, cli_vars, root, env_file)).target_values()
        package = read_package(root, cli_vars, "", environment, source, (names or {}) | {"target": values})
    artifacts = root / (target_path or package.settings.get("target-path", "target"))
    if chosen.file_flags:
        package = _with_flags_of(chosen, package)
    return Project(package, (), chosen, cli_vars, artifacts, env_file)


def _with_flags_of(target: Target, package: Package) -> Package:
    """The project with the flags in profiles.yml, unless it has its own."""
    settings = package.settings
    if settings.get("flags"):
        message = "Its 'config' is ignored, since dbt_project.yml has 'flags'."
    else:
        message = "Its 'config' is an old place for flags."
        settings = settings | {"flags": target.file_flags}
    hint = "Move them under `flags:` in dbt_project.yml."
    warning = Problem(message, target.profiles_file.name, hint=hint, name="ProjectFlagsMovedDeprecation")
    return replace(package, settings=settings, warnings=(*package.warnings, warning))


def with_packages(project: Project, names: Json, source: FileSource = DISK) -> Project:
    """Add the packages, and render all configs. `names` has `target`, and the command's names."""
    dependencies = _dependencies(project, names, source)
    root = _with_configs(project.package, project, names)
    if path := find_yaml(project.root, "catalogs", source):
        from minidbt.project.catalogs import read_catalogs

        root = replace(root, catalogs=read_catalogs(path, project, source))
    return replace(
        project,
        package=root,
        dependencies=tuple(_with_configs(package, project, names) for package in dependencies),
    )


def _with_configs(package: Package, project: Project, names: Json) -> Package:
    names = names | {"project_name": package.name}
    # As in dbt, the file cannot read the vars that it sets itself.
    renderer = ValueRenderer(package.file_vars | project.cli_vars, project.environment, names=names)
    renderer.undefined = []
    sections = {key: value for key, value in package.settings.items() if key in RESOURCE_SECTIONS}
    file = YamlFile(package.file, package.text)
    with file.locating():
        rendered = renderer.render(sections, _is_deferred)
    undefined = {}
    for error in renderer.undefined:
        file.locate(error)
        undefined[str(error.source)] = error.problem
    warnings = (*package.warnings, *undefined.values())
    return replace(package, settings=package.settings | rendered, warnings=warnings, undefined=undefined)


def _dependencies(project: Project, names: Json, source: FileSource) -> list[Package]:
    found = _installed_packages(project, names, source)
    listing = packages_file(project.root, source=source)
    if listing is None:
        return list(found.values())
    wanted = len(set(map(_origin, listed_packages(listing))))
    if len(found) < wanted and project.flags.get("use_local_packages_in_place"):
        found = _local_packages(project, listing, names, source) | found
    if len(found) < wanted:
        message = f"{wanted - len(found)} of the project's {wanted} packages are not installed."
        raise ProjectError(message, listing.shown, hint="Run `minidbt deps`.")
    return list(found.values())


def _origin(entry: Any) -> str:
    """Equal for two entries of one package, which dbt allows: they may narrow its version."""
    if not isinstance(entry, dict):
        return str(entry)
    return str([entry.get(key) for key in ("package", "git", "private", "tarball", "local", "subdirectory")])


def _installed_packages(project: Project, names: Json, source: FileSource) -> dict[str, Package]:
    folder = project.root / project.package.install_path
    try:
        folders = sorted(source.list_folder(folder))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    found: dict[str, Package] = {}
    for name in folders:
        root = folder / name
        if name.startswith("__") or not find_yaml(root, "dbt_project", source):  # dbt skips such a name
            continue
        prefix = f"{os.path.relpath(root, project.root)}/"
        package = read_package(root, project.cli_vars, prefix, project.environment, source, names)
        if package.name in found or package.name == project.name:
            message = f"Two packages are named '{package.name}'."
            raise ProjectError(message, package.file, hint="Run `minidbt deps` again.")
        found[package.name] = package
    return found


def _local_packages(
    project: Project, listing: YamlFile, names: Json, source: FileSource
) -> dict[str, Package]:
    """The `local:` packages, read where they are and not from the packages' folder."""
    paths = [
        os.path.normpath(str(entry["local"]))
        for entry in listed_packages(listing)
        if isinstance(entry, dict) and "local" in entry
    ]
    for path in paths:
        if not find_yaml(project.root / path, "dbt_project", source):
            raise ProjectError(f"There is no dbt_project.yml in {path}.", listing.shown)
    packages = [
        read_package(project.root / path, project.cli_vars, f"{path}/", project.environment, source, names)
        for path in paths
    ]
    return {package.name: package for package in packages}


def _is_deferred(key: Any) -> bool:
    """Whether the key's value is rendered only when it is used, as a hook's is."""
    return str(key).lstrip("+ ") in _RENDERED_LATER


def _check_types(file: YamlFile, settings: Json) -> None:
    for key, value in settings.items():
        if key in _PATH_LISTS and not (isinstance(value, list) and all(isinstance(v, str) for v in value)):
            expected = "a list of folders"
        elif key in _MAPPINGS and not isinstance(value, dict):
            expected = "a mapping"
        elif key in ("target-path", "packages-install-path", "profile") and not isinstance(value, str):
            expected = "text"
        elif key == "dispatch" and not (isinstance(value, list) and all(map(_is_search_order, value))):
            expected = "a list of entries with macro_namespace and search_order"
        else:
            continue
        if value is not None:
            raise ProjectError(f"'{key}' must be {expected}.", file.shown, file.line_with(f"{key}:"))


def _settle_switches(file: YamlFile, settings: Json) -> None:
    """Make booleans of the switches in the rendered `settings`: `flags`, `quoting` and `restrict-access`."""
    flags = settings.get("flags", {})
    for name, value in flags.items():
        if isinstance(value, str) and value.lower() in ("true", "false"):  # not every flag is a switch
            flags[name] = value.lower() == "true"
    quoting = settings.get("quoting", {})
    for part, value in quoting.items():
        quoting[part] = file.switch(file.data["quoting"], part, value)
    if "restrict-access" in settings:
        settings["restrict-access"] = file.switch(file.data, "restrict-access", settings["restrict-access"])


def _is_search_order(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    return "macro_namespace" in entry and isinstance(entry.get("search_order"), list)
