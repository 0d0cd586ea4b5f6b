"""dbt's warnings about old spellings. Most projects have hundreds, so they are sought only on request."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt.errors import Problem
from minidbt.parse.macro_entries import wrong_arguments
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
    else:
        yield from _unread_arguments(manifest)
    if not project.flags.get("require_sql_header_in_test_configs"):
        yield from _unused_headers(manifest)
    if project.flags.get("validate_macro_args", True):
        for macro in manifest.macros.values():
            if macro.package == project.name:
                yield from wrong_arguments(macro)


def _unread_arguments(manifest: Manifest) -> Iterator[Problem]:
    for node in manifest.nodes.values():
        if isinstance(node, DataTest) and node.test and "arguments" in node.test.kwargs:
            message = f"This '{node.test.name}' test is given one argument that is named `arguments`."
            hint = "Without `require_generic_test_arguments_property: false`, that key holds its arguments."
            yield Problem(message, node.file, node.line, hint, "ArgumentsPropertyInGenericTestDeprecation")


def _unused_headers(manifest: Manifest) -> Iterator[Problem]:
    for node in manifest.nodes.values():
        if isinstance(node, DataTest) and node.test and node.config.sql_header:
            message = f"The sql_header of this '{node.test.name}' test is not run before its query."
            hint = "Set the flag require_sql_header_in_test_configs."
            yield Problem(message, node.file, node.line, hint, "CustomKeyInConfigDeprecation")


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
