"""What a session was created with, and how that combines with a request's own settings."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from minidbt.resources.nodes import Json
from minidbt.resources.request import Request, RunSettings


class SessionSettings(Struct, frozen=True, kw_only=True):
    """The arguments of `Session`."""

    project_dir: Path
    profiles_dir: Path | None
    profile: str | None
    target: str | None
    vars: Json
    target_path: Path | None
    env_dir: Path
    export_env: bool
    state: str | None
    defer: bool
    defer_state: str | None
    favor_state: bool

    def complete(self, request: Request) -> Request:
        """The request, with each setting of state and defer that it does not name itself."""
        return replace(
            request,
            state=self.state if request.state is None else request.state,
            defer=self.defer if request.defer is None else request.defer,
            defer_state=self.defer_state if request.defer_state is None else request.defer_state,
            favor_state=self.favor_state if request.favor_state is None else request.favor_state,
        )

    def for_retry(self, earlier: RunSettings) -> SessionSettings:
        """With the earlier run's vars and target, unless the session was given its own."""
        return replace(self, vars=self.vars or earlier.vars, target=self.target or earlier.target)
