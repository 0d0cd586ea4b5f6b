"""Turns the names that nodes mention into edges. Starts from scratch on every load."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.parse.load_errors import LoadErrors
from minidbt.resources.config import as_list
from minidbt.resources.manifest import NameIndex, subject_of
from minidbt.resources.nodes import (
    DataTest,
    Metric,
    Model,
    Node,
    Operation,
    Ref,
    Seed,
    SemanticModel,
    UnitTest,
    is_generic_test,
)
from minidbt.resources.project import Project

_HINTED_PROBLEMS = 20  # finding a near name reads every name


class _Unresolved(Exception):
    """A test, or the node of an undecodable file, names something that is not there. That is no error."""

    def __init__(self, warning: Problem | None) -> None:
        self.warning = warning  # None if what it names is disabled, or may be in a file that has an error


class Linker:
    """Links once. After `link`, `disabled` and `warnings` also cover the tests that were left out."""

    def __init__(self, project: Project, nodes: Sequence[Node], errors: LoadErrors) -> None:
        self._project = project
        self._errors = errors
        self._enabled = [node for node in nodes if node.config.enabled]
        self.disabled = [node for node in nodes if not node.config.enabled]
        self.warnings: list[Problem] = []
        self._warned: set[tuple[str | None, str]] = set()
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
        """The enabled nodes by id, with their parents. A missing parent is reported and left out."""
        linked: dict[str, Node] = {}
        for node in self._enabled:
            try:
                nodes = self._unit_tests(node) if isinstance(node, UnitTest) else [self._linked(node)]
            except _Unresolved as unresolved:
                if not node.unreadable:
                    self._disable_test(node, unresolved.warning)
                    continue
                nodes = [node]  # the name may be what could not be decoded
            for done in nodes:
                other = linked.setdefault(done.unique_id, done)
                if other is not done:
                    self._report_duplicate(done, other)
        self.disabled = [self._with_subject(node) for node in self.disabled]
        return linked

    def _with_subject(self, node: Node) -> Node:
        """A disabled generic test with the node that it is declared on, which may be disabled too."""
        if not isinstance(node, DataTest):
            return node
        subject = subject_of(node, self._names, self._disabled_names)
        if subject is None:
            return node
        return replace(node, attached_node=subject.unique_id, group=subject.group or node.group)

    def _report_duplicate(self, node: Node, other: Node) -> None:
        if isinstance(node, DataTest) and node.test:
            subject = node.refs[-1].name if node.attached_node else ".".join(node.sources[-1])
            if self._errors.may_be_in_gap("duplicate", subject):
                return  # it came with the second entry for its subject
        if self._errors.may_be_disabled(node.name):
            return
        message = f"Two {node.kind.replace('_', ' ')}s are named '{node.label}'."
        hint = f"The other is at {other.file}:{other.line}. Rename or remove one."
        self._errors.report(ProjectError(message, node.file, node.line, hint))
        self._errors.note_gap("duplicate", node.label)

    def _disable_test(self, node: Node, warning: Problem | None) -> None:
        config = replace(node.config, enabled=False)
        self.disabled.append(replace(node, config=config, raw_config=node.raw_config | {"enabled": False}))
        if warning and (warning.path, warning.message) not in self._warned:
            self._warned.add((warning.path, warning.message))
            message = f"{warning.message} The tests that need it are left out."
            self.warnings.append(replace(warning, message=message, name="NodeNotFoundOrDisabled"))

    def _linked(self, node: Node) -> Node:
        """The node with its `parents`, and a generic test also with the node that it is declared on."""
        parents = []
        for source in node.sources:
            if parent := self._named(node, "source", ".".join(source)):
                parents.append(parent)
        for ref in node.refs:
            if parent := self._ref(node, ref):
                parents.append(parent)
        if isinstance(node, DataTest) and node.test and not node.test.file_key_name.startswith("sources."):
            subject = parents[-1]
            group = subject.group or node.group
            reads_only_subject = len(parents) == 1 and not (node.metrics or node.functions)
            if reads_only_subject and subject.package == node.package and not subject.config.access:
                # Most nodes are such tests, so they are copied only once.
                subject_id = subject.unique_id
                return replace(node, attached_node=subject_id, group=group, parents=(subject_id,))
            node = replace(node, attached_node=subject.unique_id, group=group)
        for parent in parents:
            if parent.config.access or parent.package != node.package:
                self._check_access(node, parent)
        for name in node.metrics:
            if parent := self._named(node, "metric", name):
                parents.append(parent)
        for ref in node.functions:
            if parent := self._function(node, ref):
                parents.append(parent)
        if isinstance(node, Metric):
            parents += self._semantic_models(node)
        if not parents:
            return node
        distinct_ids = {parent.unique_id: None for parent in parents}
        return replace(node, parents=tuple(distinct_ids))

    def _semantic_models(self, metric: Metric) -> Iterator[Node]:
        yield from (self._measures[name] for name in metric.measures if name in self._measures)
        if metric.semantic_model:
            declaring = self._named(metric, "semantic_model", metric.semantic_model)
            if declaring:
                yield declaring

    def _unit_tests(self, node: UnitTest) -> Sequence[Node]:
        """One for each version of the model that the test is for."""
        from minidbt.parse.unit_test_rules import unit_test_errors

        model = self._ref(node, node.refs[0])
        if model is None:
            return []
        for error in unit_test_errors(node, model, lambda ref: self._may_be_seed(ref, node.package)):
            if not self._errors.may_be_in_gap("properties", model.name):
                self._errors.report(error)
        if not isinstance(model, Model) or model.version is None:
            return [_attached(node, model)]
        tests = []
        for other in self._enabled:
            is_namesake = other.name == model.name and other.package == model.package
            if is_namesake and isinstance(other, Model) and _covers(node, other):
                unique_id = f"{node.unique_id}_v{other.version}"
                tests.append(replace(_attached(node, other), unique_id=unique_id, version=other.version))
        if not tests and not self._may_be_unread(model.name):
            message = f"The 'versions' of '{node.name}' leave no version to test."
            self._errors.report(ProjectError(message, node.file, node.line))
        return tests

    def _may_be_seed(self, ref: Ref, asker: str) -> bool:
        found = self._names.ref(ref, asker), self._disabled_names.ref(ref, asker)
        return any(isinstance(node, Seed) for node in found) or self._may_be_unread(ref.name)

    def _ref(self, node: Node, ref: Ref) -> Node | None:
        question = node.package, ref.package, ref.name, str(ref.version)
        found = self._resolved.get(question) or self._names.ref(ref, node.package)
        if found:
            self._resolved[question] = found
            return found
        version = "" if ref.version is None else f" of version {ref.version}"
        package = f" in the package '{ref.package}'" if ref.package else ""
        is_disabled = self._disabled_names.ref(ref, node.package) is not None
        self._report_missing(node, f"model '{ref.name}'{version}{package}", ref.name, "ref", is_disabled)
        return None

    def _function(self, node: Node, ref: Ref) -> Node | None:
        found = self._names.function(ref, node.package)
        if found is None:
            package = f" in the package '{ref.package}'" if ref.package else ""
            is_disabled = self._disabled_names.function(ref, node.package) is not None
            self._report_missing(node, f"function '{ref.name}'{package}", ref.name, "function", is_disabled)
        return found

    def _named(self, node: Node, kind: str, label: str) -> Node | None:
        found = self._names.named(kind, label, node.package)
        if found is None:
            is_disabled = self._disabled_names.named(kind, label, node.package) is not None
            self._report_missing(node, f"{kind} '{label}'", label, kind, is_disabled)
        return found

    def _report_missing(self, node: Node, what: str, label: str, namespace: str, is_disabled: bool) -> None:
        """Report that `node` names what is not there, or raise `_Unresolved` if that is no error."""
        is_error = not (node.is_test or node.unreadable)
        if isinstance(node, UnitTest) and not is_disabled:
            is_error = True
        # An unread entry may declare what is missing, or disable the node that needs it.
        may_be_right = self._may_be_unread(label) or self._errors.may_be_disabled(node.name)
        if not is_error and (is_disabled or may_be_right):
            raise _Unresolved(None)
        if may_be_right:
            return
        message = f"The {what} is disabled." if is_disabled else f"There is no {what}."
        hint = None
        if not is_disabled and len(self.warnings) + len(self._errors.found) < _HINTED_PROBLEMS:
            hint = did_you_mean(label, set(self._names.labels(namespace)) - {label})
        name = label.rpartition(".")[2]
        error = ProjectError(message, node.file, _line_naming(node, name), hint)
        if not is_error:
            raise _Unresolved(error.problem)
        self._report_edge(node, name, error)

    def _report_edge(self, node: Node, name: str, error: ProjectError) -> None:
        if node.raw_code and name not in node.raw_code:  # a macro or a hook names it, perhaps for many nodes
            error.shared_cause = name
        self._errors.report(error, node.raw_code)

    def _may_be_unread(self, label: str) -> bool:
        return self._errors.may_be_in_gap("node", label) or self._errors.may_be_in_gap("properties", label)

    def _check_access(self, node: Node, parent: Node) -> None:
        """Report it if the parent is private to another group, or kept within another package."""
        if not isinstance(parent, Model):
            return
        access = parent.config.access or "protected"
        group = parent.config.group
        if access == "private" and node.group != group and not isinstance(node, Operation):
            message = f"'{parent.label}' is private to the group '{group}', which '{node.label}' is not in."
        elif access != "public" and parent.package != node.package and self._restricts_access(parent):
            message = f"'{parent.label}' is {access}, and the package '{parent.package}' restricts access."
        else:
            return
        for name, key in ((node.name, "group"), (parent.name, "group"), (parent.name, "access")):
            if self._errors.may_be_in_gap("properties", name, key):
                return
        self._report_edge(
            node, parent.name, ProjectError(message, node.file, _line_naming(node, parent.name))
        )

    def _restricts_access(self, node: Node) -> bool:
        """Whether it is in a package that lets others read only its public ones."""
        package = self._project.package_named(node.package)
        return bool(package.settings.get("restrict-access"))


def _attached(test: UnitTest, model: Node) -> UnitTest:
    return replace(test, parents=(model.unique_id,), attached_node=model.unique_id, schema=model.schema)


def _covers(test: UnitTest, model: Model) -> bool:
    """Whether the test's `versions` let in this version of its model."""
    rule = {key: list(map(str, as_list(listed))) for key, listed in (test.versions or {}).items()}
    version = str(model.version)
    return version in rule.get("include", [version]) and version not in rule.get("exclude", ())


def _line_naming(node: Node, name: str) -> int:
    """The first line of the node's code that has the name in quotes, or else the node's own."""
    quoted = re.search(rf"""(['"]){re.escape(name)}\1""", node.raw_code)
    if is_generic_test(node) or quoted is None:
        return node.line
    return node.line + node.raw_code.count("\n", 0, quoted.start())
