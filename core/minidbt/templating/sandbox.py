"""The Jinja environments. Templates reach no private attribute, file or process through them."""

from __future__ import annotations

from ast import literal_eval
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from operator import call
from typing import Any, Self

from jinja2 import Undefined
from jinja2.compiler import CodeGenerator, Frame
from jinja2.nativetypes import NativeCodeGenerator
from jinja2.nodes import Call
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment, safe_range

from minidbt.errors import TemplateError
from minidbt.templating.misplaced_blocks import MisplacedBlocks
from minidbt.templating.undefined import Watched

MAX_REPEATED_LENGTH = 50_000_000
MAX_POWER_BITS = 100_000
MAX_STEPS = 10_000_000
_DICT_METHODS = frozenset(dir(dict))
# The methods of plain values that need no check. Jinja guards `format`, which can read attributes.
_SAFE_METHODS = {
    kind: frozenset(name for name in dir(kind) if not name.startswith(("_", "format")))
    for kind in (dict, list, str)
}
_AGATE_FILE_WORDS = """
    from_csv from_json from_fixed to_csv to_json bar_chart column_chart line_chart scatterplot
"""
_AGATE_FILE_METHODS = frozenset(_AGATE_FILE_WORDS.split())  # a result table's, which read or write files


class _DirectCalls(CodeGenerator):
    """Calls functions with no Python frame between. None of our callables wants Jinja's context."""

    def visit_Call(self, node: Call, frame: Frame, forward_caller: bool = False) -> None:
        self.write("environment.call_directly(")
        self.visit(node.node, frame)
        self.signature(node, frame, {"caller": "caller"} if forward_caller else None)
        self.write(")")


class _NativeDirectCalls(_DirectCalls, NativeCodeGenerator):
    pass


class Sandbox(SandboxedEnvironment):
    code_generator_class = _DirectCalls
    call_directly: Any = staticmethod(call)
    intercepted_binops = frozenset({"*", "**"})

    def __init__(self, undefined: type[Undefined] = Watched) -> None:
        extensions: list[Any] = ["jinja2.ext.do", "jinja2.ext.loopcontrols", MisplacedBlocks]
        # Folding constants takes longer than it ever saves.
        super().__init__(extensions=extensions, undefined=undefined, optimized=False)
        # In SQL these conversions change nothing.
        self.filters.update(dict.fromkeys(["as_text", "as_bool", "as_number", "as_native"], _unchanged))
        self.filters["is_list"] = lambda value: isinstance(value, list)
        self.tests["mapping"] = _is_mapping

    def getattr(self, obj: Any, attribute: str) -> Any:
        kind = type(obj)
        if attribute in _SAFE_METHODS.get(kind, ()):  # Jinja's checks take a third of a macro-heavy parse
            return getattr(obj, attribute)
        if kind is dict and attribute not in _DICT_METHODS:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return attr not in _AGATE_FILE_METHODS and super().is_safe_attribute(obj, attr, value)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            whole = isinstance(left, int) and isinstance(right, int)
            too_large = whole and (left.bit_length() - 1) * right > MAX_POWER_BITS
        else:
            items, times = (right, left) if isinstance(left, int) else (left, right)
            repeats = isinstance(items, str | list | tuple) and isinstance(times, int)
            too_large = repeats and len(items) * times > MAX_REPEATED_LENGTH
        if too_large:
            raise TemplateError(f"The result of '{operator}' is too large.")
        return super().call_binop(context, operator, left, right)


class CountedRange:
    """`range` for one template. Jinja limits each range; this also limits ranges within ranges."""

    def __init__(self) -> None:
        self._steps = 0

    def __call__(self, *args: int) -> range:
        numbers = safe_range(*args)
        self._steps += len(numbers)
        if self._steps > MAX_STEPS:
            raise TemplateError(f"This template's ranges take more than {MAX_STEPS:,} steps.")
        return numbers


class NativeSandbox(Sandbox):
    """For values in YAML, where a lone expression keeps its type."""

    code_generator_class = _NativeDirectCalls

    def __init__(self, undefined: type[Undefined] = Watched) -> None:
        super().__init__(undefined)
        self.filters["as_text"] = str
        for name, convert in (("as_bool", _as_bool), ("as_number", _as_number), ("as_native", _as_native)):
            self.filters[name] = partial(Marked, convert)


class Marked(str):
    """Text that is converted only if it is the whole result: in `a == 'x' | as_bool` it is just 'x'."""

    _convert: Callable[[str], Any]

    def __new__(cls, convert: Callable[[str], Any], value: Any) -> Self:
        marked = super().__new__(cls, value)
        marked._convert = convert
        return marked

    def converted(self) -> Any:
        return self._convert(str.__str__(self))


def _is_mapping(value: Any) -> bool:
    """Jinja's test, but quick for plain values: asking an abstract class is slow."""
    kind = type(value)
    if kind in (str, int, bool, list):
        return False
    return kind is dict or isinstance(value, Mapping)


def _unchanged(value: Any) -> Any:
    return value


def _as_native(value: Any) -> Any:
    with suppress(ValueError, SyntaxError, MemoryError):
        return literal_eval(str(value))
    return value


def _as_bool(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false"):
        raise TemplateError(f"as_bool needs true or false, not '{value}'.")
    return word == "true"


def _as_number(value: Any) -> int | float:
    number = _as_native(value)
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise TemplateError(f"as_number needs a number, not '{value}'.")
    return number
