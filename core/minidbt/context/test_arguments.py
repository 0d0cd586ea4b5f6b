"""Calls the macro behind a generic test, with the arguments that its YAML gives."""

from __future__ import annotations

import re
from typing import Any

from minidbt.context.node_context import NodeContext
from minidbt.errors import TemplateError, did_you_mean
from minidbt.resources.nodes import GenericTest, Json
from minidbt.templating.macros import DBT, Builtin, Found, MacroTable
from minidbt.templating.templates import explained

_BARE_CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*")
# Nearly every test has one of these for its `model` or `to`, so they are read without Jinja.
_NAME = r"""\s*['"]([\w.\- ]+)['"]\s*"""
_REFERENCE = re.compile(rf"(ref|source)\({_NAME}(?:,{_NAME})?\)")
_MODEL_OPENING = "{{ get_where_subquery("
_MODEL_CLOSING = ") }}"


def model_argument(reference: str) -> str:
    """The Jinja that dbt stores as a generic test's `model` argument, for a call of `ref` or `source`."""
    return _MODEL_OPENING + reference + _MODEL_CLOSING


def macro_of_test(macros: MacroTable, test: GenericTest, package: str) -> Found | None:
    """The macro behind a generic test that is declared in `package`."""
    name = f"test_{test.name}"
    if test.namespace:
        return macros.in_package(test.namespace, name)
    return macros.find(name, package)


def find_test(context: NodeContext, test: GenericTest) -> Found:
    """The macro behind a generic test. Raises `TemplateError` if there is none."""
    found = macro_of_test(context.workspace.macros, test, context.node.package)
    if found is None:
        raise _no_such_test(context, test)
    return found


def _no_such_test(context: NodeContext, test: GenericTest) -> TemplateError:
    macros = context.workspace.macros
    packages = [test.namespace] if test.namespace else [DBT, context.node.package]
    names = [name for package in packages for name in macros.names_in(package)]
    known = [name.removeprefix("test_") for name in names if name.startswith("test_")]
    hint = did_you_mean(test.name, known)
    if test.namespace and not macros.is_package(test.namespace):
        hint = f"Add the package {test.namespace} to packages.yml, and run `minidbt deps`."
    full_name = ".".join(filter(None, [test.namespace, test.name]))
    return TemplateError(f"There is no test '{full_name}'.", hint=hint)


def call_test(context: NodeContext, test: GenericTest) -> Any:
    """What the test's macro gives, which is the query for its failing rows."""
    found = find_test(context, test)
    arguments = rendered_arguments(context, test)
    try:
        return context.callable(found)(**arguments)
    except TypeError as error:
        if isinstance(found, Builtin):
            raise TemplateError(f"Wrong arguments: {str(error).removeprefix('test_')}") from None
        raise explained(error) from None


def rendered_arguments(context: NodeContext, test: GenericTest) -> Json:
    """The test's arguments with their Jinja evaluated. `column_name` stays as written."""
    return {
        key: value if key == "column_name" else _render(context, value) for key, value in test.kwargs.items()
    }


def _render(context: NodeContext, value: Any) -> Any:
    if isinstance(value, str):
        return _render_text(context, value)
    if isinstance(value, list):
        return [_render(context, item) for item in value]
    if isinstance(value, dict):
        return {key: _render(context, item) for key, item in value.items()}
    return value


def _render_text(context: NodeContext, value: str) -> Any:
    if value.startswith(_MODEL_OPENING) and value.endswith(_MODEL_CLOSING):
        inner = value[len(_MODEL_OPENING) : -len(_MODEL_CLOSING)]
        return context.call("get_where_subquery", _render_text(context, inner))
    if reference := _REFERENCE.fullmatch(value):
        return context.call(*filter(None, reference.groups()))
    if _BARE_CALL.fullmatch(value):  # YAML may leave the braces out, as in `var('limit')`
        value = "{{ " + value + " }}"
    return context.evaluate(value)
