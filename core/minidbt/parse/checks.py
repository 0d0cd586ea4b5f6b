"""What must hold of a linked project before anything is built."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from graphlib import CycleError, TopologicalSorter
from typing import Any

from msgspec.structs import replace

from minidbt.adapters.base.adapter import Adapter
from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.parse.configs import KNOWN_KEYS, SECTIONS, is_config
from minidbt.parse.misspellings import meant_config, unknown_key
from minidbt.project.loading import RESOURCE_SECTIONS
from minidbt.resources.nodes import Group, Json, Model, Node, RefableNode
from minidbt.resources.project import Package

_NO_SPACE = re.compile(r"\+?([\w-]+):\S+")


def check_graph(nodes: Mapping[str, Node], adapter: Adapter) -> None:
    built = [node for node in nodes.values() if isinstance(node, RefableNode)]
    _check_one_node_each(built, adapter)
    groups = {node.name for node in nodes.values() if isinstance(node, Group)}
    for node in built:
        if (group := node.config.group) and group not in groups:
            raise ProjectError(f"There is no group '{group}'.", node.file, hint=did_you_mean(group, groups))
    try:
        TopologicalSorter(
            {node.unique_id: node.parents for node in nodes.values() if not node.is_test}
        ).prepare()
    except CycleError as error:
        cycle = [nodes[unique_id] for unique_id in error.args[1]]
        message = f"These depend on each other in a circle: {' → '.join(node.label for node in cycle)}."
        raise ProjectError(message, cycle[0].file) from None


def _check_one_node_each(built: Iterable[Node], adapter: Adapter) -> None:
    """`ref` could not tell two nodes of one name apart. With one relation, one would replace the other."""
    owners: dict[tuple[Any, ...], Node] = {}
    quoted = adapter.quoting.identifier
    for node in built:
        if (other := owners.setdefault((node.package, node.label), node)) is not node:
            raise ProjectError(
                f"Two nodes are named '{node.label}'.", node.file, hint=f"The other is {other.file}."
            )
        place = (node.database or "").lower(), node.schema.lower(), adapter.stored_name(node.alias, quoted)
        if node.relation_name and (other := owners.setdefault(place, node)) is not node:
            message = f"'{node.label}' and '{other.label}' would both be built as {node.relation_name}."
            raise ProjectError(
                message, node.file, hint=f"The other is {other.file}. Give one another alias or schema."
            )


def unreadable_files(nodes: Mapping[str, Node]) -> Iterator[Problem]:
    """Also said when the node is not selected, since what selects it may be in the part that was lost."""
    for node in nodes.values():
        if node.mistakes and (unreadable := node.unreadable):
            yield replace(unreadable.problem, name="UnreadableFile")


def deprecation_warnings(nodes: Mapping[str, Node]) -> Iterator[Problem]:
    ending: dict[str, tuple[str, bool]] = {}  # the date, and whether it has passed
    for node in nodes.values():
        if not isinstance(node, RefableNode) or not node.deprecation_date:
            continue
        date = node.deprecation_date
        try:
            has_passed = datetime.fromisoformat(date).astimezone() < datetime.now(UTC)
        except ValueError:
            raise ProjectError(f"The deprecation_date {date!r} is not a date.", node.file) from None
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


def project_file_warnings(package: Package, nodes: Iterable[Node]) -> Iterator[Problem]:
    """Misspelt configs in dbt_project.yml, and paths there that lead to no node."""
    sections = [name for name in RESOURCE_SECTIONS if package.settings.get(name)]
    kinds = {kind for kind, names in SECTIONS.items() if set(names).intersection(sections)}
    fqns = {(node.kind, node.fqn) for node in nodes if node.kind in kinds}
    used = {
        (name, fqn[: end + 1]) for kind, fqn in fqns for name in SECTIONS[kind] for end in range(len(fqn))
    }
    for section in sections:
        for path, configs in _levels(package.settings[section], ()):
            keys = configs.keys()
            for value in (str(configs[key]) for key in keys - KNOWN_KEYS):
                if (joined := _NO_SPACE.match(value)) and joined[1] in KNOWN_KEYS:
                    message, hint = f"'{joined[0]}' sets nothing.", "Put a space after the colon."
                    yield Problem(message, package.file, package.line_with(joined[0]), hint, "IgnoredKey")
            for key in sorted(keys - KNOWN_KEYS):
                if meant := meant_config(key, configs[key]):
                    yield unknown_key("config", key, meant, package.file, package.line_with(key))
            if keys and path and (section, path) not in used:
                message = f"The config for {'.'.join((section, *path))} applies to nothing."
                line = package.line_with(f"{path[-1]}:")
                yield Problem(message, package.file, line, name="UnusedResourceConfigPath")


def _levels(level: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Json]]:
    if isinstance(level, dict):
        yield path, {str(key).lstrip("+ "): value for key, value in level.items() if is_config(key, value)}
        for key, value in level.items():
            if not is_config(key, value):
                yield from _levels(value, (*path, str(key)))
