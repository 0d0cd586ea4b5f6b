"""graph_summary.json: the shape of the graph, with no code in it."""

from __future__ import annotations

from pathlib import Path

from minidbt.artifacts.files import encode, write_file
from minidbt.context.workspace import Invocation, Workspace
from minidbt.resources.nodes import Group, Json


def write_graph_summary(workspace: Workspace, invocation: Invocation) -> Path:
    """Each node has a number, and lists the numbers of its children under `succ`. Gives the file's path."""
    manifest = workspace.manifest
    nodes = [node for node in manifest.nodes.values() if not isinstance(node, Group)]
    numbers = {node.unique_id: number for number, node in enumerate(nodes)}
    linked: dict[int, Json] = {}
    for number, node in enumerate(nodes):
        linked[number] = {"name": node.unique_id, "type": node.kind}
        if children := manifest.children[node.unique_id]:
            linked[number]["succ"] = [numbers[child] for child in children]
    document = {"_invocation_id": invocation.id, "linked": linked}
    return write_file(workspace.project.target_path / "graph_summary.json", encode(document))
