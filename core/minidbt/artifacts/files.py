"""What dbt's JSON files share: their metadata, and being written whole or not at all."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from minidbt import DBT_VERSION
from minidbt.context.workspace import Invocation
from minidbt.errors import ProjectError, UsageError
from minidbt.files import write_atomically
from minidbt.resources.nodes import Json
from minidbt.resources.project import Project

_ENCODER = msgspec.json.Encoder(enc_hook=str)

T = TypeVar("T")


def metadata(project: Project, schema: str, invocation: Invocation) -> Json:
    """A file's `metadata`. `schema` is the name and version of its format, such as "catalog/v1"."""
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "dbt_version": DBT_VERSION,
        "generated_at": datetime.now(UTC),
        "invocation_id": invocation.id,
        "invocation_started_at": invocation.started_at,
        "env": project.custom_environment(),
    }


def encode(value: Any) -> bytes:
    """As JSON. A value of a type that JSON lacks is written as text."""
    try:
        return _ENCODER.encode(value)
    except (TypeError, UnicodeError):
        # YAML allows keys such as `on` and `null`, which only the slower encoder takes.
        return json.dumps(value, default=str, skipkeys=True).encode()


def write_file(path: Path, content: bytes) -> Path:
    """Replace the file in one step, and give its path."""
    try:
        write_atomically(path, content)
    except OSError as error:
        hint = "Name another folder with --target-path, or pass --no-write-json."
        raise ProjectError(f"Cannot write {path}: {error.strerror}.", hint=hint) from None
    return path


def read_json(path: Path, shape: type[T]) -> T | None:
    """The file's content, checked against `shape`. None if there is no such file."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, reason: object) -> UsageError:
    """The error for a file that is damaged, or in another format."""
    return UsageError(f"This is not a {path.name} as dbt or minidbt writes it: {reason}.", str(path))
