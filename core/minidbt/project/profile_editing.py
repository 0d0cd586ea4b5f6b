"""Adds a profile to profiles.yml as text, so that the file's comments, order and other profiles stay."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

import yaml

from minidbt.errors import ProjectError
from minidbt.project.yaml_files import parse_yaml, read_yaml
from minidbt.resources.nodes import Json


def profiles_in(path: Path) -> Json:
    """The file's entries, unrendered. Empty if there is no such file."""
    if not path.exists():
        return {}
    data = read_yaml(path, str(path)).data
    if not isinstance(data, dict | None):
        raise ProjectError("This file must be a mapping from names to profiles.", str(path), 1)
    return data or {}


def write_profile(path: Path, name: str, profile: Json) -> None:
    """Add the profile. An older one of that name stays above it, as comments."""
    wanted = profiles_in(path) | {name: profile}
    try:
        old = path.read_bytes().decode() if path.exists() else ""
        new = _with_profile(old, name, profile)
        if not _reads_as(new, wanted):
            raise ProjectError(
                f"The profile '{name}' was not written, because that would change the file's others.",
                str(path),
                hint="Edit the file by hand, or name another folder with --profiles-dir.",
            )
        _replace(path.resolve(), new.encode())  # a link to the file stays a link
    except OSError as error:
        raise ProjectError(f"This file cannot be written: {error.strerror}.", str(path)) from None


def _with_profile(text: str, name: str, profile: Json) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    entry = yaml.safe_dump({name: profile}, sort_keys=False, allow_unicode=True, width=10_000)
    entry = entry.replace("\n", newline)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(mark)
    if text and not text.endswith("\n"):
        text += newline
    lines = [f"{line}\n" for line in text.split("\n")[:-1]]
    old = [number for number in _lines_of(text, name, len(lines)) if _is_content(lines[number])]
    if not old:
        gap = newline if text.strip() and lines[-1].strip() else ""
        return mark + text + gap + entry
    for number in old:
        lines[number] = f"# {lines[number]}"
    lines.insert(old[-1] + 1, entry)
    return mark + "".join(lines)


def _lines_of(text: str, name: str, line_count: int) -> list[int]:
    """The lines, counted from 0, from the profile's name up to the next key at the top of the file."""
    try:
        top = yaml.compose(text, yaml.CSafeLoader)
    except yaml.YAMLError:  # as with an empty second document; what is written is checked afterwards
        return []
    if not isinstance(top, yaml.MappingNode):
        return []
    keys = [key for key, _ in top.value]
    ends = [key.start_mark.line for key in keys[1:]] + [line_count]
    found: list[int] = []
    for key, end in zip(keys, ends, strict=False):
        if key.value == name:
            found += range(key.start_mark.line, min(end, line_count))
    return found


def _is_content(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


def _reads_as(text: str, wanted: Json) -> bool:
    """False if the edit broke the file: another profile may use an anchor of the old one, for example."""
    try:
        return bool(parse_yaml(text.removeprefix("\ufeff"), "").data == wanted)
    except ProjectError:
        return False


def _replace(path: Path, content: bytes) -> None:
    """All or nothing. A new file can be read by its owner alone, and an old one keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
