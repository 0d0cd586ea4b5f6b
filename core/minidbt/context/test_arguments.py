"""Calls the macro behind a generic test, with the arguments that its YAML gives."""

from __future__ import annotations

import re
from typing import Any

from minidbt.context.node_context import NodeContext
from minidbt.errors import TemplateError, did_you_mean
from minidbt.resources.nodes import GenericTest, Json
from minidbt.templating.macros import DBT, Builtin, Found
from minidbt.templating.templates import explained

_BARE_CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*")
# Nearly every test has one of these for its `model` or `to`, so they are read without Jinja.
_NAME = r"""\s*['"]([\w.\- ]+)['"]\s*"""
_REFERENCE = re.compile(rf"(ref|source)\({_NAME}(?:,{_NAME})?\)")
_MODEL_OPENING = "{{ get_where_subquery("
_MODEL_CLOSING = ") }}"


def model_argument(reference: str) -> str:
    return _MODEL_OPENING + reference + _MODEL_CLOSING


def find_test(context: NodeContext, test: GenericTest) -> Found:
    macros = context.workspace.macros
    name = f"test_{test.name}"
    found = (
        macros.in_package(test.namespace, name) if test.namespace else macros.find(name, context.node.package)
    )
    if found is None:
        packages = [test.namespace] if test.namespace else [DBT, context.node.package]
        known = [
            n.removeprefix("test_") for p in packages for n in macros.names_in(p) if n.startswith("test_")
        ]
        hint = did_you_mean(test.name, known)
        if test.namespace and not macros.is_package(test.namespace):
            hint = f"Add the package {test.namespace} to packages.yml, and run `minidbt deps`."
        raise TemplateError(
            f"There is no test '{'.'.join(filter(None, [test.namespace, test.name]))}'.", hint=hint
        )
    return found


def call_test(context: NodeContext, test: GenericTest) -> Any:
    found = find_test(context, test)
    arguments = rendered_arguments(context, test)
    try:
        return context.callable(found)(**arguments)
    except TypeError as error:
        if isinstance(found, Builtin):
            raise TemplateError(f"Wrong arguments: {str(error).removeprefix('test_')}") from None
        raise explained(error) from None


def rendered_arguments(context: NodeContext, test: GenericTest) -> Json:
    return {
        key: value if key == "column_name" else _render(context, value) for key, value in test.kwargs.items()
    }


def _render(context: NodeContext, value: Any) -> Any:
    if isinstance(value, list):
        return [_render(context, item) for item in value]
    if isinstance(value, dict):
        return {key: _render(context, item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if value.startswith(_MODEL_OPENING) and value.endswith(_MODEL_CLOSING):
        return context.call(
            "get_where_subquery", _render(context, value[len(_MODEL_OPENING) : -len(_MODEL_CLOSING)])
        )
    if reference := _REFERENCE.fullmatch(value):
        return context.call(*filter(None, reference.groups()))
    return context.evaluate(f"{{{{ {value} }}}}" if _BARE_CALL.fullmatch(value) else value)
