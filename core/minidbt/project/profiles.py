"""profiles.yml: only the chosen output is rendered, so the others may name unset variables."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from minidbt.errors import Problem, ProjectError, TemplateError, did_you_mean
from minidbt.project.yaml_files import YamlFile, find_yaml, read_yaml
from minidbt.resources.nodes import Json
from minidbt.resources.project import Target, stand_in
from minidbt.resources.secrets import holds_secret
from minidbt.templating.tags import has_tags
from minidbt.templating.values import UnsetError, ValueRenderer

_LOCAL_TYPES = ("duckdb", "sqlite")  # these need no credentials, so an unset variable stays an error


class NoProfile(ProjectError):
    """There is no profiles.yml, or the project's profile is not in it."""


def find_profiles(root: Path, profiles_dir: Path | None, environment: Mapping[str, str]) -> Path:
    """In the folder that is named, or else the first of the project's, the working one and ~/.dbt."""
    given = profiles_dir or environment.get("DBT_PROFILES_DIR")
    folders = [Path(given).expanduser()] if given else [root, Path.cwd(), Path.home() / ".dbt"]
    for folder in folders:
        if path := find_yaml(folder, "profiles"):
            return path.absolute()
    places = ", ".join(dict.fromkeys(map(str, folders)))
    raise NoProfile(f"There is no profiles.yml in {places}.", hint="Name its folder with --profiles-dir.")


def read_target(
    path: Path,
    profile_name: str,
    target_name: str | None,
    cli_vars: Json,
    environment: Mapping[str, str],
    names: Json,
) -> Target:
    """The output `target_name` of the profile, or its default one. `names` are the command's."""
    file = read_yaml(path, path.name)
    renderer = ValueRenderer(cli_vars, environment, secrets_allowed=True, names=names)
    profile = _entry(file, file.data, profile_name, "profile", NoProfile)
    if not target_name and "target" not in profile:
        _refuse_misspelt_target(file, profile)
    with file.locating(file.line_of(profile)):
        name = target_name or str(renderer.render(profile.get("target", "default")))
        if not isinstance(profile.get("outputs"), dict):
            raise ProjectError(f"The profile '{profile_name}' has no 'outputs'.")
        output = _entry(file, profile["outputs"], name, "target")
    with file.locating(file.line_of(output)):
        settings, fault = _settings(file, renderer, output)
        if not isinstance(settings.get("type"), str):
            raise ProjectError(f"The target '{name}' has no 'type'.", hint="For example, type: duckdb")
        threads = str(settings.get("threads", 1))
        if not threads.isdecimal() or int(threads) < 1:
            raise ProjectError("'threads' must be a whole number above 0.")
    others = tuple(str(other) for other in profile["outputs"] if other != name)
    line = file.line_of(output)
    return Target(
        name, profile_name, settings["type"], int(threads), settings, path, line, others, _flags(file), fault
    )


def _settings(file: YamlFile, renderer: ValueRenderer, output: Json) -> tuple[Json, Problem | None]:
    """The output's values, with a stand-in for each that reads an unset variable; and the first such."""
    settings: Json = {}
    unset: list[UnsetError] = []
    for key, value in output.items():
        try:
            with file.locating(file.line_of(output)):
                settings |= _rendered(renderer, {key: value})
        except UnsetError as error:
            if key == "type":
                raise
            unset.append(error)
            settings[key] = 1 if key == "threads" else stand_in(key)
    if unset and settings.get("type") in _LOCAL_TYPES:
        raise unset[0]
    return settings, unset[0].problem if unset else None


def _flags(file: YamlFile) -> Json:
    """What older versions of dbt had in place of the project's `flags:`. As in dbt, it is not rendered."""
    config = file.data.get("config")
    if not isinstance(config, dict):
        return {}
    return {str(name): value for name, value in config.items() if not has_tags(str(value))}


def _refuse_misspelt_target(file: YamlFile, profile: Json) -> None:
    for key in profile:
        if hint := did_you_mean(str(key).lower(), ["target"], 0.75):
            line = file.line_with(str(key), file.line_of(profile))
            raise ProjectError(f"Unknown key '{key}'.", file.shown, line, hint)


def _rendered(renderer: ValueRenderer, output: Json) -> Json:
    """An error in a value that holds a secret is raised without its reason."""
    try:
        settings: Json = renderer.render(output)
    except UnsetError:
        raise  # it quotes only a variable's name
    except TemplateError as error:
        if not error.source or not holds_secret(output, error.source):
            raise
        message = "This value cannot be rendered as Jinja. The reason is not shown, as it may quote a secret."
        hidden = TemplateError(
            message, hint="Put the secret in a variable, and write only {{ env_var('NAME') }}."
        )
        hidden.source = error.source
        raise hidden from None
    return settings


def _entry(
    file: YamlFile, entries: Any, name: str, what: str, missing: type[ProjectError] = ProjectError
) -> Json:
    names = []
    if isinstance(entries, dict):
        names = [str(key) for key in entries if key != "config"]
    entry = entries.get(name) if names else None
    if not isinstance(entry, dict):
        hint = did_you_mean(name, set(names) - {name}) or f"The file has: {', '.join(names) or 'nothing'}."
        raise missing(f"There is no {what} named '{name}'.", file.shown, file.line_of(entries), hint)
    return entry
