"""What the project file, the profile and properties files know of the command that reads them."""

from __future__ import annotations

from minidbt.context.workspace import Invocation
from minidbt.resources.nodes import Json


def yaml_names(invocation: Invocation) -> Json:
    return {
        "flags": invocation.request.as_flags,
        "run_started_at": invocation.started_at,
        "invocation_id": invocation.id,
    }
