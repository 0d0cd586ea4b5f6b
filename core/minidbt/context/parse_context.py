"""The context in which a file is parsed: `execute` is false, and nothing reaches the warehouse."""

from __future__ import annotations

from minidbt.context.capture import Capture
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.resources.nodes import Node


class ParseContext(NodeContext):
    """Notes in `capture` what its templates declare and read. With `quiet`, their logs are dropped."""

    capture: Capture

    def __init__(
        self,
        workspace: Workspace,
        invocation: Invocation,
        node: Node,
        *,
        requires_vars: bool = False,
        quiet: bool = False,
    ) -> None:
        super().__init__(workspace, invocation, node, None, Capture(requires_vars=requires_vars))
        if quiet:
            self.emit = lambda event: None

    def move_to(self, node: Node) -> None:
        """Go on with another node of the same package, which saves binding the macros again."""
        self.node = node
