"""The variables of a `.env` file. Even `--help` reads them, so this imports little."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from minidbt.errors import Problem


@dataclass(frozen=True)
class EnvFile:
    """A `.env` file, or the lack of one."""

    path: Path | None = None
    values: dict[str, str] = field(default_factory=dict, repr=False)
    warnings: tuple[Problem, ...] = ()

    @property
    def environment(self) -> Mapping[str, str]:
        """What `env_var` gives. The process's own variables beat the file's."""
        return ChainMap(os.environ, self.values)
