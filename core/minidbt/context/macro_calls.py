"""Macros as things to call. A macro's body looks names up in the context of the node that calls it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from inspect import signature
from typing import Any

from minidbt.errors import Cancelled
from minidbt.resources.nodes import Macro
from minidbt.templating.macros import Override
from minidbt.templating.templates import Code, Lookup, Returned, Templates, explained

# Every macro is compiled under this name. A call of its real name from its own body is then looked up
# like any other, and can reach an override.
_DEFINED_AS = "defined_macro"
_MACRO_NAME = re.compile(r"(\{%[-+]?\s*)(?:macro|test|data_test)(\s+)\w+")
_MATERIALIZATION = re.compile(r"(\{%[-+]?\s*)materialization\b.*?(\s*[-+]?%\})", re.DOTALL)
_CLOSING = re.compile(r"end\w+(?=\s*[-+]?%\}\Z)")
_TRAIL_LENGTH = 3  # the most macros that an error's message lists


class BoundBuiltin(partial[Any]):
    """A built-in macro, bound to a context.

    It is a `partial` for speed. That class's attributes are hidden, or templates could reach the engine.
    """

    func = args = keywords = None  # type: ignore[assignment]

    def get_macro(self) -> dict[str, tuple[str, ...]]:
        """The macro's argument names, as packages ask dbt for them."""
        return {"arguments": tuple(signature(partial.func.__get__(self)).parameters)[1:]}


class BoundMacro:
    """A user's macro, whose body finds its names through `lookup`. It is compiled when first called."""

    __slots__ = ("_code", "_function", "_lookup", "_macro", "_templates")

    def __init__(self, macro: Macro, templates: Templates, lookup: Lookup) -> None:
        self._macro = macro
        self._templates = templates
        self._lookup = lookup
        self._code: Code | None = None
        self._function: Any = None

    def get_macro(self) -> dict[str, tuple[str, ...]]:
        return {"arguments": self._defined().arguments}

    def _defined(self) -> Any:
        if self._function is None:
            defined: dict[str, Any] = {}
            self._code = self._templates.compile(self._macro.source, prepare=_as_plain_macro)
            self._code.run(self._templates.environment, self._lookup, defined)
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
                error.path = self._macro.file
                error.line = self._macro.line + (error.line or 1) - 1
                raise error from None
            line = self._code.failing_line(raised)
            trail = f"in macro {self._macro.name} ({self._macro.file}:{self._macro.line + line - 1})"
            if error.shared_cause is None and self._code.raised(raised):
                error.shared_cause = trail
            if error.message.count("\n  in macro ") < _TRAIL_LENGTH and trail not in error.message:
                error.message += f"\n  {trail}"
            raise error from None


class PackageMacros(Mapping[str, Any]):
    """What `dbt_utils` or `dbt` is to a template."""

    def __init__(self, names: Iterable[str], find: Callable[[str], Callable[..., Any] | None]) -> None:
        self._names = names
        self._find = find

    def __getitem__(self, name: str) -> Any:
        macro = self._find(name)
        if macro is None:
            raise KeyError(name)
        return macro

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True


def call_override(
    override: Override, macro: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Call the user's `macro` as dbt would: with every argument in its place, and defaults filled in."""
    context = None  # the built-in's first parameter, which a user's macro does not have
    arguments = signature(override.builtin.function).bind(context, *args, **kwargs)
    arguments.apply_defaults()
    positional = arguments.args[1:]
    if override.builtin.name == "create_table_as" and positional[-1] == "sql":
        positional = positional[:-1]  # most overrides take no `language`, as dbt passes only another one
    return macro(*positional, **arguments.kwargs)


def _as_plain_macro(source: str) -> str:
    """The block as a plain `macro`, on the same lines. Tests and materializations have other tags."""
    source = _CLOSING.sub("endmacro", source.strip())
    if opening := _MATERIALIZATION.match(source):
        newlines = "\n" * opening[0].count("\n")
        tag = f"{opening[1].rstrip()} macro {_DEFINED_AS}(){newlines} {opening[2].strip()}"
        return tag + source[opening.end() :]
    return _MACRO_NAME.sub(rf"\1macro\2{_DEFINED_AS}", source, count=1)
