"""Reading the folder that `--state` names."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from minidbt.artifacts.files import read_json, unreadable
from minidbt.artifacts.run_results import RecordedRun
from minidbt.artifacts.secret_args import restored
from minidbt.errors import UsageError
from minidbt.graph.state import PreviousState
from minidbt.resources.nodes import Json
from minidbt.resources.times import in_utc
from minidbt.templating.config_call import written_arguments

_READABLE_VERSIONS = range(4, 13)  # of manifest.json's schema: those of dbt 1.0 and later


class _Links(Struct, gc=False):
    nodes: list[str] = []
    macros: list[str | None] = []


class _Checksum(Struct, gc=False):
    name: str


class _Column(Struct, gc=False):
    constraints: list[Json] = []


class _Export(Struct, gc=False):
    name: str


class _Entry(Struct, kw_only=True, gc=False):
    config: Json = {}
    unrendered_config: Json = {}
    depends_on: _Links | None = None
    exports: list[_Export] = []
    macro_sql: str = ""


class _Node(_Entry, kw_only=True):
    resource_type: str
    name: str
    schema: str
    alias: str
    original_file_path: str
    config: Json
    checksum: _Checksum
    columns: dict[str, _Column]
    raw_code: str = ""
    contract: Json = {}
    constraints: list[Json] = []
    deprecation_date: datetime | None = None


class _Function(_Node, kw_only=True):
    overloads: list[Json] = []


class _Manifest(Struct):
    """The parts of manifest.json that `state:` and `--defer` rely on. A file that lacks one is refused."""

    nodes: dict[str, _Node]
    macros: dict[str, _Entry]
    functions: dict[str, _Function] = {}
    sources: dict[str, _Entry] = {}
    exposures: dict[str, _Entry] = {}
    metrics: dict[str, _Entry] = {}
    unit_tests: dict[str, _Entry] = {}
    semantic_models: dict[str, _Entry] = {}
    saved_queries: dict[str, _Entry] = {}


class _Source(Struct):
    unique_id: str
    max_loaded_at: datetime | None = None


class _Sources(Struct):
    results: list[_Source]


def read_state(folder: Path, target_path: Path, environment: Mapping[str, str] = os.environ) -> PreviousState:
    """A missing file is an error only later, for the selector or flag that needs it.

    `target_path` has the sources.json of now, which `source_status:fresher` compares with the folder's.
    """
    if folder.is_file():
        raise UsageError(
            f"--state takes a folder, but {folder} is a file.", hint=f"Use: --state {folder.parent}"
        )
    run = read_json(folder / "run_results.json", RecordedRun)
    loaded_then = _load_times(folder)
    manifest = _manifest(folder / "manifest.json", environment)
    statuses = {result.unique_id: result.status for result in run.results} if run else None
    loaded_now = None if loaded_then is None else _load_times(target_path)
    return PreviousState(manifest, statuses, loaded_then, loaded_now)


def _manifest(path: Path, environment: Mapping[str, str]) -> Json | None:
    """The checked file, with the secrets in its database and schema names put back."""
    manifest = read_json(path, Json)
    if manifest is None:
        return None
    version = _schema_version(manifest)
    if version not in _READABLE_VERSIONS:
        age = "too old" if version < _READABLE_VERSIONS[0] else "too new"
        message = f"This manifest is {age} to read: its schema is v{version}."
        hint = f"Those from v{_READABLE_VERSIONS[0]} to v{_READABLE_VERSIONS[-1]} can be read."
        raise UsageError(message, str(path), hint=hint)
    try:
        msgspec.convert(manifest, _Manifest)
    except msgspec.ValidationError as error:
        raise unreadable(path, error) from None
    if version < _READABLE_VERSIONS[-1]:
        _upgrade(manifest, version)
    for node in manifest["nodes"].values():
        _respell_call_arguments(node)
    for section in ("nodes", "functions", "sources"):
        for entry in manifest.get(section, {}).values():
            for key in ("database", "schema"):
                entry[key] = restored(entry.get(key), environment)
    return manifest


def _schema_version(manifest: Json) -> int:
    """A file that names none is judged by its content, as one of the latest version."""
    metadata = manifest.get("metadata")
    address = metadata.get("dbt_schema_version") if isinstance(metadata, dict) else None
    found = re.search(r"/manifest/v(\d{1,6})\.json", str(address))
    return int(found[1]) if found else _READABLE_VERSIONS[-1]


def _upgrade(manifest: Json, version: int) -> None:
    """Give an older manifest the fields that are compared, with the values that its nodes had in effect."""
    for node in manifest["nodes"].values():
        node.setdefault("raw_code", str(node.get("raw_sql", "")))
        if node["resource_type"] == "model":
            node.setdefault("access", "protected")
    if version < 10:
        manifest["metrics"] = {}  # those before MetricFlow are another kind of thing


def _respell_call_arguments(node: Json) -> None:
    """Before 1.12, dbt could record the arguments of `config(...)` as Jinja's syntax trees."""
    written = node.get("unrendered_config") or {}
    trees = [
        key for key, value in written.items() if isinstance(value, str) and value.startswith("Keyword(key=")
    ]
    if trees:
        arguments = written_arguments(node.get("raw_code", ""))
        written.update({key: arguments[key] for key in trees if key in arguments})


def _load_times(folder: Path) -> dict[str, datetime] | None:
    """When each source was last loaded, by id, from the folder's sources.json."""
    sources = read_json(folder / "sources.json", _Sources)
    if sources is None:
        return None
    return {
        source.unique_id: in_utc(loaded) for source in sources.results if (loaded := source.max_loaded_at)
    }
