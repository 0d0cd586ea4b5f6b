"""Turns the names that nodes mention into edges. Starts from scratch on every load."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.resources.config import as_list
from minidbt.resources.manifest import NameIndex
from minidbt.resources.nodes import (
    DataTest,
    Metric,
    Model,
    Node,
    Operation,
    Ref,
    SemanticModel,
    UnitTest,
    is_generic_test,
)
from minidbt.resources.project import Project


class _Unresolved(Exception):
    def __init__(self, problem: Problem, disabled: bool) -> None:
        self.problem, self.disabled = problem, disabled


class Linker:
    def __init__(self, project: Project, nodes: Sequence[Node]) -> None:
        self._project = project
        self._enabled = [node for node in nodes if node.config.enabled]
        self.disabled = [node for node in nodes if not node.config.enabled]
        self.warnings: list[Problem] = []
        self._told: set[tuple[str | None, str]] = set()
        self.own_package_first = bool(project.flags.get("require_ref_searches_node_package_before_root"))
        self._names = NameIndex(project.name, self._enabled, self.own_package_first)
        self._disabled_names = NameIndex(project.name, self.disabled)
        self._resolved: dict[tuple[str | None, ...], Node] = {}  # many nodes ask for the same one
        self._measures = {
            measure: node
            for node in self._enabled
            if isinstance(node, SemanticModel)
            for measure in node.measures
        }

    def link(self) -> dict[str, Node]:
        linked: dict[str, Node] = {}
        for node in self._enabled:
            try:
                nodes = self._unit_tests(node) if isinstance(node, UnitTest) else [self._linked(node)]
            except _Unresolved as unresolved:
                if not node.unreadable:
                    self._give_up(node, unresolved)
                    continue
                nodes = [node]  # the name may be what could not be decoded
            for done in nodes:
                if (other := linked.setdefault(done.unique_id, done)) is not done:
                    message = f"Two {done.kind.replace('_', ' ')}s are named '{done.label}'."
                    hint = f"The other is at {other.file}:{other.line}. Rename or remove one."
                    raise ProjectError(message, done.file, done.line, hint)
        return linked

    def _give_up(self, node: Node, unresolved: _Unresolved) -> None:
        """A test of something that is not there is switched off. Anything else cannot go on."""
        problem = unresolved.problem
        if not node.is_test:
            raise ProjectError(problem.message, problem.path, problem.line, problem.hint) from None
        config = replace(node.config, enabled=False)
        self.disabled.append(replace(node, config=config, raw_config=node.raw_config | {"enabled": False}))
        if not unresolved.disabled and (problem.path, problem.message) not in self._told:
            self._told.add((problem.path, problem.message))
            message = f"{problem.message} The tests that need it are left out."
            self.warnings.append(replace(problem, message=message, name="NodeNotFoundOrDisabled"))

    def _linked(self, node: Node) -> Node:
        parents = []
        for source in node.sources:
            parents.append(self._named(node, "source", ".".join(source)))
        for ref in node.refs:
            parents.append(self._ref(node, ref))
        if isinstance(node, DataTest) and node.test and not node.test.file_key_name.startswith("sources."):
            subject = parents[-1]
            node = replace(node, attached_node=subject.unique_id, group=subject.group or node.group)
        for parent in parents:
            if parent.config.access or parent.package != node.package:
                self._check_access(node, parent)
        if node.metrics:
            parents += [self._named(node, "metric", name) for name in node.metrics]
        if isinstance(node, Metric):
            parents += self._semantic_models(node)
        return (
            replace(node, parents=tuple({parent.unique_id: None for parent in parents})) if parents else node
        )

    def _semantic_models(self, metric: Metric) -> Iterator[Node]:
        yield from (self._measures[name] for name in metric.measures if name in self._measures)
        if metric.semantic_model:
            yield self._named(metric, "semantic_model", metric.semantic_model)

    def _unit_tests(self, node: UnitTest) -> Sequence[Node]:
        """One for each version of the model that the test is for."""
        model = self._ref(node, node.refs[0])
        if not isinstance(model, Model) or model.version is None:
            return [
                replace(node, parents=(model.unique_id,), attached_node=model.unique_id, schema=model.schema)
            ]
        rule = {key: list(map(str, as_list(listed))) for key, listed in (node.versions or {}).items()}
        versions = [
            other
            for other in self._enabled
            if isinstance(other, Model) and (other.package, other.name) == (model.package, model.name)
        ]
        tests = [
            replace(
                node,
                unique_id=f"{node.unique_id}_v{other.version}",
                version=other.version,
                parents=(other.unique_id,),
                attached_node=other.unique_id,
                schema=other.schema,
            )
            for other in versions
            if str(other.version) in rule.get("include", [str(other.version)])
            and str(other.version) not in rule.get("exclude", ())
        ]
        if not tests:
            raise ProjectError(
                f"The 'versions' of '{node.name}' leave no version to test.", node.file, node.line
            )
        return tests

    def _ref(self, node: Node, ref: Ref) -> Node:
        question = node.package, ref.package, ref.name, str(ref.version)
        if found := self._resolved.get(question) or self._names.ref(ref, node.package):
            self._resolved[question] = found
            return found
        version = "" if ref.version is None else f" of version {ref.version}"
        package = f" in the package '{ref.package}'" if ref.package else ""
        disabled = self._disabled_names.ref(ref, node.package) is not None
        raise self._unresolved(node, f"model '{ref.name}'{version}{package}", ref.name, "ref", disabled)

    def _named(self, node: Node, kind: str, label: str) -> Node:
        if found := self._names.named(kind, label, node.package):
            return found
        disabled = self._disabled_names.named(kind, label, node.package) is not None
        raise self._unresolved(node, f"{kind} '{label}'", label, kind, disabled)

    def _unresolved(self, node: Node, what: str, label: str, space: str, disabled: bool) -> _Unresolved:
        line = _line_naming(node, label.rpartition(".")[2])
        if disabled:
            return _Unresolved(Problem(f"The {what} is disabled.", node.file, line), True)
        hint = (
            did_you_mean(label, set(self._names.labels(space)) - {label}) if len(self.warnings) < 20 else None
        )
        return _Unresolved(Problem(f"There is no {what}.", node.file, line, hint), False)

    def _check_access(self, node: Node, parent: Node) -> None:
        access, group = parent.config.access or "protected", parent.config.group
        if access == "private" and node.group != group and not isinstance(node, Operation):
            message = f"'{parent.label}' is private to the group '{group}', which '{node.label}' is not in."
        elif access != "public" and parent.package != node.package and self._restricts(parent):
            message = f"'{parent.label}' is {access}, and the package '{parent.package}' restricts access."
        else:
            return
        raise ProjectError(message, node.file, _line_naming(node, parent.name))

    def _restricts(self, model: Node) -> bool:
        packages = self._project.packages
        return isinstance(model, Model) and any(
            p.name == model.package and p.settings.get("restrict-access") for p in packages
        )


def _line_naming(node: Node, name: str) -> int:
    positions = [position for mark in "'\"" if (position := node.raw_code.find(f"{mark}{name}{mark}")) >= 0]
    if is_generic_test(node) or not positions:
        return node.line
    return node.line + node.raw_code.count("\n", 0, min(positions))
