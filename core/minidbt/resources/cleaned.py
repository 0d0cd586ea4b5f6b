"""What cleaning a project did."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct


class Cleaned(Struct, frozen=True):
    removed: tuple[Path, ...]
    kept: tuple[Path, ...]  # database files within the cleaned paths, which are never removed
