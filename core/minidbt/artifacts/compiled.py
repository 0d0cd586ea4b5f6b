"""The fields of manifest.json that a node has only once a command has compiled or run it."""

from __future__ import annotations

from minidbt.context.workspace import Invocation, Workspace
from minidbt.resources.nodes import COMPILED_KINDS, DataTest, Json, Model, Node, Operation, Ref, Seed
from minidbt.resources.results import NodeResult


class CompiledFields:
    """Adds them to the entries of the nodes that one command had."""

    def __init__(self, workspace: Workspace, invocation: Invocation) -> None:
        self._workspace = workspace
        self._invocation = invocation
        project = workspace.project
        folder = project.target_path
        if folder.is_relative_to(project.root):
            folder = folder.relative_to(project.root)
        self._folder = folder.as_posix()

    def add(self, shape: Json, node: Node, result: NodeResult) -> None:
        """`shape` is the node's entry in manifest.json."""
        if node.kind not in COMPILED_KINDS and not isinstance(node, Seed):
            return
        file = node.compiled_file
        if result.executed_sql and not isinstance(node, Operation):
            shape["build_path"] = f"{self._folder}/run/{file}"
        if result.compiled_sql is None or isinstance(node, Seed):
            return
        shape["compiled"] = True
        shape["compiled_code"] = result.compiled_sql
        shape["compiled_path"] = f"{self._folder}/compiled/{file}"
        shape["extra_ctes_injected"] = True
        shape["extra_ctes"] = []
        for overload, body in zip(shape.get("overloads", ()), result.compiled_overloads, strict=False):
            overload["compiled_body"] = body
        if isinstance(node, DataTest):
            shape["relation_name"] = self.relation_name(node)
        elif isinstance(node, Model):
            for owner in (shape, *shape["columns"].values()):
                for constraint in owner["constraints"]:
                    if constraint["to"]:
                        constraint["to"] = self._referred_relation(node, str(constraint["to"]))

    def relation_name(self, node: Node) -> str | None:
        """Under --store-failures a test has a relation too, unless its config says not to store any."""
        stores = self._invocation.request.store_failures
        if stores and isinstance(node, DataTest) and node.config.store_failures is None:
            return self._workspace.adapter.relation_of(node).render()
        return node.relation_name

    def _referred_relation(self, model: Model, call: str) -> str:
        """The relation that a foreign key's `ref(...)` or `source(...)` names. Other text stays as it is."""
        from minidbt.parse.static_calls import static_call

        names = self._workspace.manifest.names
        target = static_call(call)
        if target is None:
            return call
        if isinstance(target, Ref):
            referred = names.ref(target, model.package)
        else:
            referred = names.named("source", ".".join(target), model.package)
        if referred is None:
            return call
        deferred = self._invocation.deferred.get(referred.unique_id)
        if deferred and referred.unique_id not in self._invocation.selected:
            return deferred.render()
        return referred.relation_name or call
