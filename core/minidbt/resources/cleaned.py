"""What cleaning a project did."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct


class Cleaned(Struct, frozen=True):
    removed: tuple[Path, ...]
    kept: tuple[Path, ...]  # the databases that were among them
