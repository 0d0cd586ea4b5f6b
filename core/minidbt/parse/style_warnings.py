"""dbt's warnings about old spellings. Most projects have hundreds, so they are sought only on request."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt.errors import Problem
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import DataTest
from minidbt.resources.project import Project
from minidbt.resources.request import Request


def style_warnings(project: Project, manifest: Manifest, request: Request) -> Iterator[Problem]:
    if request.warn_error_options.keys() & {"include", "exclude"}:
        message = "warn_error_options' keys 'include' and 'exclude' are now named 'error' and 'warn'."
        yield Problem(message, name="WEOIncludeExcludeDeprecation")
    if project.flags.get("require_generic_test_arguments_property", True):
        yield from _flat_tests(manifest)


def _flat_tests(manifest: Manifest) -> Iterator[Problem]:
    for node in (*manifest.nodes.values(), *manifest.disabled):
        if not isinstance(node, DataTest) or node.test is None:
            continue
        if node.test.has_flat_arguments:
            message = f"The arguments of this '{node.test.name}' test are not under `arguments:`."
            yield Problem(
                message, node.file, node.line, name="MissingArgumentsPropertyInGenericTestDeprecation"
            )
        if node.test.has_flat_config:
            message = f"The configs of this '{node.test.name}' test are not under `config:`."
            yield Problem(message, node.file, node.line, name="PropertyMovedToConfigDeprecation")
