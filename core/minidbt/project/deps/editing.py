"""`--add-package`: a new entry in the user's file, whose comments and layout stay."""

from __future__ import annotations

from typing import Any

import yaml

from minidbt.errors import UsageError
from minidbt.project.packages.addresses import public
from minidbt.resources.nodes import Json


def new_entry(argument: str, source: str) -> Json:
    """The entry for NAME@VERSION, URL@REVISION or a path. `source` says which of them the argument is."""
    if source == "local":
        return {"local": argument}
    name, at, version = argument.rpartition("@")
    # In `git@host:repo` and `https://token@host/repo`, the @ belongs to the address.
    is_before_host = "://" in name and "/" not in name.partition("://")[2]
    if not at or ":" in version or is_before_host:
        name = argument
        version = ""
    if source == "git":
        if public(name) != name:
            hint = "Use {{ env_var('DBT_ENV_SECRET_TOKEN') }} in its place, or git's credential helper."
            raise UsageError("This address holds a token, which would be saved in the project.", hint=hint)
        return {"git": name, "revision": version} if version else {"git": name}
    if not version:
        raise UsageError("--add-package needs a version.", hint="For example: dbt-labs/dbt_utils@1.3.0")
    if "," in version:
        return {"package": name, "version": [part.strip() for part in version.split(",")]}
    return {"package": name, "version": version}


def with_entry(text: str, entry: Json) -> str:
    """`text` with `entry` in place of the one for the same package, or after the others."""
    document = yaml.compose(text, yaml.SafeLoader)
    pairs = document.value if document else []
    pair = next(((key, value) for key, value in pairs if key.value == "packages"), None)
    newline = "\r\n" if "\r\n" in text else "\n"
    if pair is None:
        before = text if not text or text.endswith("\n") else text + newline
        return f"{before}packages:{newline}  - {_block(entry, 4, newline)}{newline}"
    key, listed = pair
    if not isinstance(listed, yaml.SequenceNode) or not listed.value:
        rest = text[max(listed.end_mark.index, key.end_mark.index + 1) :]
        return f"{text[: key.end_mark.index]}:{newline}  - {_block(entry, 4, newline)}{rest or newline}"
    source = next(iter(entry))
    same = [
        item
        for item in listed.value
        if any((k.value, v.value) == (source, entry[source]) for k, v in item.value)
    ]
    item = same[0] if same else listed.value[-1]
    if same:
        entry = yaml.safe_load(yaml.serialize(item)) | entry
    if listed.flow_style or (same and item.flow_style):
        written = yaml.safe_dump(entry, default_flow_style=True, sort_keys=False, width=4096).strip()
    else:
        written = _block(entry, item.start_mark.column, newline)
    end = _end(item)
    if same:
        return text[: item.start_mark.index] + written + text[end:]
    if listed.flow_style:
        return f"{text[:end]}, {written}{text[end:]}"
    head = text[:end]
    comment, _, tail = text[end:].partition(newline)
    dash = " " * listed.start_mark.column + "-".ljust(item.start_mark.column - listed.start_mark.column)
    return f"{head}{comment}{newline}{dash}{written}{newline}{tail}"


def _block(entry: Json, column: int, newline: str) -> str:
    lines = yaml.safe_dump(entry, sort_keys=False, width=4096).splitlines()
    return (newline + " " * column).join(lines)


def _end(node: Any) -> int:
    """Where the last value ends. A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    last = node.value[-1]
    return _end(last[1] if isinstance(last, tuple) else last)
