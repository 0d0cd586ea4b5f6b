"""dbt_project.yml, for the root project and for each package that it uses."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.project.deps.declared import listed_packages, packages_file
from minidbt.project.profiles import find_profiles, read_target
from minidbt.project.yaml_files import YamlFile, find_yaml, read_yaml
from minidbt.resources.config import BUILT_SECTIONS
from minidbt.resources.nodes import Json
from minidbt.resources.project import FOLDER_KINDS, EnvFile, Package, Project
from minidbt.templating.values import ValueRenderer

RESOURCE_SECTIONS = (
    "models", "seeds", "snapshots", "sources", "tests", "data_tests", "unit_tests", "analyses",
    "exposures", "metrics", "semantic-models", "saved-queries", "functions",
)  # fmt: skip
_PATH_LISTS = (*(f"{kind}-paths" for kind in FOLDER_KINDS), "clean-targets")
_MAPPINGS = (*RESOURCE_SECTIONS, "vars", "flags", "quoting")
_KEYS = (
    *_PATH_LISTS, *_MAPPINGS, "name", "version", "config-version", "profile", "target-path", "log-path",
    "packages-install-path", "on-run-start", "on-run-end", "require-dbt-version", "query-comment", "dispatch",
    "restrict-access", "dbt-cloud",
)  # fmt: skip
_RENAMED = {"source-paths": "model-paths", "data-paths": "seed-paths"}
_HOOK_KEYS = ("pre-hook", "post-hook", "pre_hook", "post_hook")
_RENDERED_LATER = frozenset({"vars", "on-run-start", "on-run-end", "query-comment", *_HOOK_KEYS})


def find_root(start: Path) -> Path:
    start = start.expanduser().resolve()
    if start.exists():
        for folder in (start, *start.parents):
            if find_yaml(folder, "dbt_project"):
                return folder
    hint = "Go to a dbt project, name one with --project-dir, or start one with `minidbt init`."
    raise ProjectError(f"There is no dbt_project.yml in {start} or above it.", hint=hint)


def read_package(
    root: Path, cli_vars: Json, prefix: str = "", environment: Mapping[str, str] = os.environ
) -> Package:
    """Without a profile. The sections that may read `target` wait for `with_packages`."""
    path = find_yaml(root, "dbt_project")
    if path is None:
        raise ProjectError(f"There is no dbt_project.yml in {root}.")
    file = read_yaml(path, prefix + path.name)
    data = {_RENAMED.get(key, key): value for key, value in _checked(file).items() if value is not None}
    # As in dbt, a package's vars.yml is not read.
    file_vars, vars_warnings = ({}, []) if prefix else _read_vars_file(root, cli_vars)
    if file_vars:
        if data.get("vars"):
            message = "Vars are set both here and in vars.yml."
            raise ProjectError(message, file.shown, file.line_with("vars:"), "Keep them in one of the two.")
        data["vars"] = file_vars
    with file.blamed():
        settings = ValueRenderer(file_vars | cli_vars, environment).render(
            data, lambda key: _is_deferred(key) or key in RESOURCE_SECTIONS
        )
    name = settings.get("name")
    if not isinstance(name, str) or not name.isidentifier():
        hint = "Use letters, digits and underscores, as in `name: my_project`."
        raise ProjectError("The project needs a valid name.", file.shown, file.line_with("name:") or 1, hint)
    if not prefix:
        _refuse_misspelt_sections(file)
    warnings = (*file.warnings, *_misspellings(file), *vars_warnings)
    return Package(name, root, prefix, file.shown, settings, data, warnings, file.text, file_vars)


def _read_vars_file(root: Path, cli_vars: Json) -> tuple[Json, list[Problem]]:
    path = find_yaml(root, "vars")
    if path is None:
        return {}, []
    file = read_yaml(path, path.name)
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
    flags: Json | None = None,
) -> Project:
    """The root project and its profile. `with_packages` completes it."""
    environment = env_file.environment
    package = read_package(root, cli_vars, environment=environment)
    profile = profile or package.settings.get("profile")
    if not profile:
        raise ProjectError("The project names no profile.", package.file, hint="Add `profile: NAME`.")
    profiles_file = find_profiles(root, profiles_dir, environment)
    chosen = read_target(profiles_file, str(profile), target, cli_vars, environment, flags or {})
    artifacts = root / (target_path or package.settings.get("target-path", "target"))
    return Project(package, (), chosen, cli_vars, artifacts, env_file)


def with_packages(project: Project, names: Json) -> Project:
    """Add the packages, and render the configs, which may read the `names` `target` and `flags`."""
    packages = [_with_configs(p, project, names) for p in (project.package, *_dependencies(project))]
    return replace(project, package=packages[0], dependencies=tuple(packages[1:]))


def _with_configs(package: Package, project: Project, names: Json) -> Package:
    names = names | {"project_name": package.name}
    # As in dbt, the file cannot read the vars that it sets itself.
    renderer = ValueRenderer(package.file_vars | project.cli_vars, project.environment, names=names)
    sections = {key: value for key, value in package.settings.items() if key in RESOURCE_SECTIONS}
    try:
        rendered = renderer.render(sections, _is_deferred)
    except Exception:
        with read_yaml(project.root / package.file, package.file).blamed():
            raise
    return replace(package, settings=package.settings | rendered)


def _dependencies(project: Project) -> list[Package]:
    folder = project.root / project.package.install_path
    roots = sorted(p for p in folder.iterdir() if find_yaml(p, "dbt_project")) if folder.is_dir() else []
    found: dict[str, Package] = {}
    for root in roots:
        prefix = f"{os.path.relpath(root, project.root)}/"
        package = read_package(root, project.cli_vars, prefix, project.environment)
        if package.name in found or package.name == project.name:
            message = f"Two packages are named '{package.name}'."
            raise ProjectError(message, package.file, hint="Run `minidbt deps` again.")
        found[package.name] = package
    listing = packages_file(project.root)
    shown = listing.shown if listing else ""
    wanted = listed_packages(listing)
    if len(found) < len(wanted) and project.flags.get("use_local_packages_in_place"):
        local = [
            os.path.normpath(str(entry["local"]))
            for entry in wanted
            if isinstance(entry, dict) and "local" in entry
        ]
        if absent := [path for path in local if not find_yaml(project.root / path, "dbt_project")]:
            raise ProjectError(f"There is no dbt_project.yml in {absent[0]}.", shown)
        in_place = [
            read_package(project.root / path, project.cli_vars, f"{path}/", project.environment)
            for path in local
        ]
        found = {package.name: package for package in in_place} | found
    if len(found) < len(wanted):
        message = f"{len(wanted) - len(found)} of the project's {len(wanted)} packages are not installed."
        raise ProjectError(message, shown, hint="Run `minidbt deps`.")
    return list(found.values())


def _is_deferred(key: Any) -> bool:
    return str(key).lstrip("+ ") in _RENDERED_LATER


def _checked(file: YamlFile) -> Json:
    if not isinstance(file.data, dict):
        raise ProjectError("The project file must be a mapping with a name.", file.shown, 1)
    for key, value in file.data.items():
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
    return file.data


def _is_search_order(entry: Any) -> bool:
    return (
        isinstance(entry, dict) and "macro_namespace" in entry and isinstance(entry.get("search_order"), list)
    )


def _refuse_misspelt_sections(file: YamlFile) -> None:
    missing = BUILT_SECTIONS - file.data.keys()
    for key, value in file.data.items():
        if key in _KEYS or not isinstance(value, dict):
            continue
        if hint := did_you_mean(str(key).lower(), missing, 0.8):
            message = f"Unknown key '{key}'. The configs under it would be left out."
            raise ProjectError(message, file.shown, file.line_with(f"{key}:"), hint)


def _misspellings(file: YamlFile) -> Iterator[Problem]:
    for key in file.data:
        if key not in _KEYS and key not in _RENAMED and (hint := did_you_mean(str(key), _KEYS, 0.8)):
            yield Problem(f"Unknown key '{key}'.", file.shown, file.line_with(f"{key}:"), hint, "MisspeltKey")
