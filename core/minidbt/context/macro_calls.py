"""Macros as things to call. A macro's body looks names up in the context of the node that calls it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from minidbt.errors import Cancelled
from minidbt.resources.nodes import Macro
from minidbt.templating.macros import Builtin, Found, Override
from minidbt.templating.templates import Code, Returned, explained

if TYPE_CHECKING:
    from minidbt.context.capture import Capture
    from minidbt.context.node_context import NodeContext

_DEFINED_AS = "defined_macro"  # so that its own name, inside it, still goes through the look-up
_MACRO_NAME = re.compile(r"(\{%[-+]?\s*)(?:macro|test|data_test)(\s+)\w+")
_MATERIALIZATION = re.compile(r"(\{%[-+]?\s*)materialization\b.*?(\s*[-+]?%\})", re.DOTALL)
_CLOSING = re.compile(r"end\w+(?=\s*[-+]?%\}\Z)")
_TRAIL_LENGTH = 3


def bind(context: NodeContext, found: Found) -> Callable[..., Any]:
    if isinstance(found, Builtin):
        return _BoundBuiltin(found.function, context)
    if isinstance(found, Override):
        return lambda *args, **kwargs: _call_override(context, found, args, kwargs)
    return BoundMacro(context, found)


class _BoundBuiltin(partial[Any]):
    """A `partial` for its speed, with its public attributes shut, since they lead to the engine."""

    func = args = keywords = None  # type: ignore[assignment]

    def get_macro(self) -> dict[str, tuple[str, ...]]:
        from inspect import signature

        return {"arguments": tuple(signature(partial.func.__get__(self)).parameters)[1:]}


class BoundMacro:
    __slots__ = ("_code", "_context", "_function", "_macro")

    def __init__(self, context: NodeContext, macro: Macro) -> None:
        self._context, self._macro = context, macro
        self._code: Code | None = None
        self._function: Any = None

    def get_macro(self) -> dict[str, tuple[str, ...]]:
        return {"arguments": self._defined().arguments}

    def _defined(self) -> Any:
        if self._function is None:
            templates, defined = self._context.workspace.templates, dict[str, Any]()
            self._code = templates.compile(self._macro.source, prepare=_as_plain_macro)
            self._code.run(templates.environment, self._context.lookup, defined)
            self._function = defined.pop(_DEFINED_AS)
            self._function.name = self._macro.name
        return self._function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return (self._function or self._defined())(*args, **kwargs)
        except Returned as returned:
            return returned.value
        except Cancelled:
            raise
        except Exception as raised:
            error = explained(raised)
            if self._code is None:  # it does not compile, so its caller is not to blame
                error.path, error.line = self._macro.file, self._macro.line + (error.line or 1) - 1
                raise error from None
            line = self._code.failing_line(raised)
            trail = f"in macro {self._macro.name} ({self._macro.file}:{self._macro.line + line - 1})"
            if error.message.count("\n  in macro ") < _TRAIL_LENGTH and trail not in error.message:
                error.message += f"\n  {trail}"
            raise error from None


class Recorded:
    """While parsing, notes a macro if the node's own template calls it."""

    __slots__ = ("_capture", "_function", "_unique_id")

    def __init__(self, function: Any, unique_id: str, capture: Capture) -> None:
        self._function, self._unique_id, self._capture = function, unique_id, capture

    def get_macro(self) -> Any:
        return self._function.get_macro()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        capture = self._capture
        if not capture.depth:
            capture.macros[self._unique_id] = None
        capture.depth += 1
        try:
            return self._function(*args, **kwargs)
        finally:
            capture.depth -= 1


class PackageMacros(Mapping[str, Any]):
    """What `dbt_utils` or `dbt` is to a template."""

    def __init__(self, context: NodeContext, package: str) -> None:
        self._context, self._package = context, package

    def __getitem__(self, name: str) -> Any:
        replaced = self._context.overrides.get("macros", {})
        for key in (f"{self._package}.{name}", name if self._package == "dbt" else None):
            if key in replaced:
                return lambda *args, _value=replaced[key], **kwargs: _value
        found = self._context.workspace.macros.in_package(self._package, name)
        if found is None:
            raise KeyError(name)
        return self._context.callable(found)

    def __iter__(self) -> Iterator[str]:
        return iter(self._context.workspace.macros.names_in(self._package))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True


def _call_override(
    context: NodeContext, found: Override, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    from inspect import signature

    arguments = signature(found.builtin.function).bind(context, *args, **kwargs)
    arguments.apply_defaults()
    return context.callable(found.macro)(*arguments.args[1:], **arguments.kwargs)


def _as_plain_macro(source: str) -> str:
    """Tests and materializations are macros under other tags."""
    source = _CLOSING.sub("endmacro", source.strip())
    if opening := _MATERIALIZATION.match(source):
        newlines = "\n" * opening[0].count("\n")
        tag = f"{opening[1].rstrip()} macro {_DEFINED_AS}(){newlines} {opening[2].strip()}"
        return tag + source[opening.end() :]
    return _MACRO_NAME.sub(rf"\1macro\2{_DEFINED_AS}", source, count=1)
