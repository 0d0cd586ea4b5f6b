"""What must hold of a linked project before anything is built."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from graphlib import CycleError, TopologicalSorter
from typing import Any

from msgspec.structs import replace

from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.parse.configs import KNOWN_KEYS, SECTIONS, is_config
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.misspellings import meant_config, unknown_key
from minidbt.project.loading import RESOURCE_SECTIONS
from minidbt.resources.nodes import (
    REFABLE_KINDS,
    Group,
    Json,
    Model,
    Node,
    RefableNode,
    SemanticNode,
    is_generic_test,
)
from minidbt.resources.project import Package

_GROUPED_KINDS = (*REFABLE_KINDS, "analysis", "test", "metric", "semantic_model", "saved_query")
_NO_SPACE = re.compile(r"\+?([\w-]+):\S+")


def check_graph(nodes: Mapping[str, Node], errors: LoadErrors) -> None:
    """Report unknown groups, cycles, and the like."""
    built = [node for node in nodes.values() if isinstance(node, RefableNode)]
    groups = {node.name for node in nodes.values() if isinstance(node, Group)}
    grouped = [node for node in nodes.values() if node.config.group and not is_generic_test(node)]
    _check_groups((node for node in grouped if node.kind in _GROUPED_KINDS), groups, errors)
    _check_versioned_names(built, errors)
    _check_event_times(built, nodes, errors)
    if any(isinstance(node, SemanticNode) for node in nodes.values()):
        from minidbt.parse.semantic_rules.linked import check_semantic_layer

        check_semantic_layer(list(nodes.values()), errors)
    _check_cycles(nodes, errors)


def _check_versioned_names(built: Sequence[Node], errors: LoadErrors) -> None:
    """A `ref` without a version could mean the latest version, or a namesake that has none."""
    versioned = {(node.package, node.name): node for node in built if _is_versioned(node)}
    if not versioned:
        return
    for node in built:
        other = versioned.get((node.package, node.name))
        if other and not _is_versioned(node) and not errors.may_be_in_gap("properties", node.name):
            message = f"'{node.name}' is also the name of a model with versions, and this is none of them."
            hint = f"One is {other.file}. Rename this file, or name it in a version's 'defined_in'."
            errors.report(ProjectError(message, node.file, hint=hint))


def _is_versioned(node: Node) -> bool:
    return isinstance(node, Model) and node.version is not None


def _check_event_times(built: Iterable[Node], nodes: Mapping[str, Node], errors: LoadErrors) -> None:
    """A microbatch model filters each of its parents by that parent's `event_time`."""
    for node in built:
        if not node.is_microbatch:
            continue
        for parent in (nodes[unique_id] for unique_id in node.parents if unique_id in nodes):
            column = parent.raw_config.get("event_time")
            if column and not isinstance(column, str):
                message = f"The event_time of '{parent.label}' must be the name of a column, not {column!r}."
                hint = f"The microbatch model '{node.label}' reads it."
                place = parent.wrong_configs.get("event_time") or Problem("", parent.file, parent.line)
                errors.report(ProjectError(message, place.path, place.line, hint))


def _check_groups(grouped: Iterable[Node], groups: set[str], errors: LoadErrors) -> None:
    for node in grouped:
        group = node.config.group
        if group and group not in groups and not errors.may_be_in_gap("properties", group):
            error = ProjectError(f"There is no group '{group}'.", node.file, hint=did_you_mean(group, groups))
            error.shared_cause = group
            errors.report(error)


def _check_cycles(nodes: Mapping[str, Node], errors: LoadErrors) -> None:
    """Report cycles that share no node. One wrong `ref` may close many, and is then reported once."""
    parents = {node.unique_id: node.parents for node in nodes.values() if not node.is_test}
    if not _has_cycle(parents):
        return
    while True:
        try:
            TopologicalSorter(parents).prepare()
        except CycleError as error:
            cycle = [nodes[unique_id] for unique_id in error.args[1]]
        else:
            return
        if not any(errors.may_be_disabled(node.name) for node in cycle):
            message = f"These depend on each other in a circle: {' → '.join(node.label for node in cycle)}."
            errors.report(ProjectError(message, cycle[0].file))
        for node in cycle:
            parents[node.unique_id] = ()


def _has_cycle(parents: Mapping[str, tuple[str, ...]]) -> bool:
    """A depth-first search. It is several times faster than graphlib, which is left to name the cycles."""
    entered: set[str] = set()
    finished: set[str] = set()
    stack = list(parents)
    while stack:
        top = stack[-1]
        if finished.issuperset(parents.get(top, ())):
            finished.add(stack.pop())
        elif top in entered:  # it was reached again through its own parents
            return True
        else:
            entered.add(top)
            stack += parents[top]
    return False


def unreadable_files(nodes: Mapping[str, Node]) -> Iterator[Problem]:
    """A warning for each file that is not UTF-8, selected or not: its tags may be in the lost part."""
    for node in nodes.values():
        if node.mistakes and node.unreadable:
            yield replace(node.unreadable.problem, name="UnreadableFile")


def deprecation_warnings(nodes: Mapping[str, Node], errors: LoadErrors) -> Iterator[Problem]:
    """For each model whose `deprecation_date` has passed, and each that reads a model with such a date."""
    ending: dict[str, tuple[str, bool]] = {}  # the date, and whether it has passed
    for node in nodes.values():
        if not isinstance(node, RefableNode) or not node.deprecation_date:
            continue
        date = node.deprecation_date
        try:
            has_passed = datetime.fromisoformat(date).astimezone() < datetime.now(UTC)
        except ValueError:
            errors.report(ProjectError(f"The deprecation_date {date!r} is not a date.", node.file))
            continue
        ending[node.unique_id] = date, has_passed
        if has_passed:
            yield Problem(f"'{node.label}' is deprecated since {date}.", node.file, name="DeprecatedModel")
    if not ending:
        return
    for node in nodes.values():
        if not isinstance(node, Model):
            continue
        for parent in ending.keys() & node.parents:
            date, has_passed = ending[parent]
            message = f"It reads '{nodes[parent].label}', which is deprecated from {date}."
            name = "DeprecatedReference" if has_passed else "UpcomingReferenceDeprecation"
            yield Problem(message, node.file, name=name)


def project_file_warnings(package: Package, nodes: Iterable[Node] | None) -> Iterator[Problem]:
    """Misspelt configs in dbt_project.yml, and, given all the `nodes`, paths there that lead to none."""
    sections = [name for name in RESOURCE_SECTIONS if package.settings.get(name)]
    used = _config_paths_of(nodes or (), sections)
    for section in sections:
        for path, configs in _levels(package.settings[section], ()):
            yield from _unknown_key_warnings(package, configs)
            if nodes is not None and configs and path and (section, path) not in used:
                message = f"The config for {'.'.join((section, *path))} applies to nothing."
                line = package.line_with(f"{path[-1]}:")
                yield Problem(message, package.file, line, name="UnusedResourceConfigPath")


def _config_paths_of(nodes: Iterable[Node], sections: list[str]) -> set[tuple[str, tuple[str, ...]]]:
    """Each section and path under it whose configs would reach one of the nodes."""
    kinds = {kind for kind, names in SECTIONS.items() if set(names).intersection(sections)}
    paths = set()
    for node in nodes:
        if node.kind not in kinds:
            continue
        for section in SECTIONS[node.kind]:
            path = node.fqn
            while path and (section, path) not in paths:  # with a path, all that lead to it are there
                paths.add((section, path))
                path = path[:-1]
    return paths


def _unknown_key_warnings(package: Package, configs: Json) -> Iterator[Problem]:
    unknown = sorted(configs.keys() - KNOWN_KEYS)
    for key in unknown:
        joined = _NO_SPACE.match(str(configs[key]))  # as in `staging: +materialized:table`
        if joined and joined[1] in KNOWN_KEYS:
            message = f"'{joined[0]}' sets nothing."
            hint = "Put a space after the colon."
            yield Problem(message, package.file, package.line_with(joined[0]), hint, "IgnoredKey")
    for key in unknown:
        if meant := meant_config(key, configs[key]):
            yield unknown_key("config", key, meant, package.file, package.line_with(key))


def _levels(level: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Json]]:
    """Each path at or below a level of dbt_project.yml, with the configs that are set right there."""
    if not isinstance(level, dict):
        return
    yield path, {str(key).lstrip("+ "): value for key, value in level.items() if is_config(key, value)}
    for key, value in level.items():
        if not is_config(key, value):
            yield from _levels(value, (*path, str(key)))
