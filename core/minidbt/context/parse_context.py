"""The context in which a file is parsed: `execute` is false, and nothing reaches the warehouse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from minidbt.context.capture import Capture
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Problem
from minidbt.events import Emit, Event, Logged
from minidbt.resources.nodes import DataTest, Json, Node
from minidbt.templating.macros import Found


class ParseContext(NodeContext):
    """Notes in `capture` what its templates declare and read. With `quiet`, their logs are dropped."""

    _absorbs_undefined = True  # the name may be known by the time of the run

    def __init__(
        self,
        workspace: Workspace,
        invocation: Invocation,
        node: Node,
        *,
        requires_vars: bool = False,
        quiet: bool = False,
        project_config: Callable[[Node], Json] | None = None,
    ) -> None:
        """`project_config` gives what the project files set, for a node that is not configured yet."""
        super().__init__(workspace, invocation, node, workspace.names.parse_time)
        self.capture = Capture(requires_vars=requires_vars)
        self._project_config = project_config
        self.emit = (lambda event: None) if quiet else partial(_note_and_emit, self.capture, invocation.emit)

    def move_to(self, node: Node) -> None:
        """Go on with another node of the same package, which saves binding the macros again."""
        self.node = node

    @property
    def shown_node(self) -> Node:
        if self._project_config is None or self.node.raw_config:
            return self.node
        return replace(self.node, raw_config=self._project_config(self.node))

    def macro_elsewhere(self, names: Sequence[str]) -> Found | None:
        """As in dbt, a generic test is parsed with the macros of all packages in sight, its own first."""
        if not isinstance(self.node, DataTest) or self.node.test is None:
            return None
        return self.workspace.macros.in_any_package(names, first=self.node.test.namespace)

    def warn(self, problem: Problem) -> None:
        self.capture.warnings.append(problem)

    # The command and the clock differ between runs, so a file that reads either is not cached.

    @property
    def invocation(self) -> Invocation:
        self.capture.volatile = True
        return self._invocation

    def now(self) -> datetime:
        self.capture.volatile = True
        return super().now()

    def _bind(self, found: Found) -> Callable[..., Any]:
        return _CapturedMacro(super()._bind(found), found.unique_id, self.capture)


def _note_and_emit(capture: Capture, emit: Emit, event: Event) -> None:
    if isinstance(event, Logged) and event.level != "debug":
        capture.logs.append(event)
    emit(event)


class _CapturedMacro:
    """Notes the macro in the capture if the node's own template calls it."""

    __slots__ = ("_capture", "_function", "_unique_id")

    def __init__(self, function: Any, unique_id: str, capture: Capture) -> None:
        self._function = function
        self._unique_id = unique_id
        self._capture = capture

    def get_macro(self) -> Any:
        return self._function.get_macro()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        capture = self._capture
        if not capture.depth:
            capture.macros[self._unique_id] = None
        capture.depth += 1
        try:
            return self._function(*args, **kwargs)
        except TypeError as error:
            # Only a built-in raises this. dbt's take a missing argument, so it fails only this node's run.
            if "required positional argument" in str(error):
                return ""
            raise
        finally:
            capture.depth -= 1
