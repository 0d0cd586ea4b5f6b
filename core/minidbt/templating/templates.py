"""Compiles templates once, and renders them against names that are looked up when needed."""

from __future__ import annotations

import marshal
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Context
from jinja2.utils import missing

from minidbt.errors import MinidbtError, TemplateError
from minidbt.templating.cache_file import CacheFile
from minidbt.templating.sandbox import CountedRange, Marked, NativeSandbox, Sandbox
from minidbt.templating.shapes import CONSTANTS, Shape, split_shape
from minidbt.templating.tags import has_tags
from minidbt.templating.undefined import Absorbing

MISSING: Any = missing
Lookup = Callable[[str], Any]  # gives MISSING for an unknown name
_OUR_OBJECT = r"'minidbt[\w.]*\.(\w+) object' has no attribute '(.+)'"
# Which of its two classes is behind `adapter`, `config`, `ref` or `source` is nothing to a template's author.
_CLASS_PREFIX = r"\b(?:ParseTime|RunTime)(?=AdapterObject|(?:Config|Ref|Source)Function)"
_MAX_STORED = 20_000


class Returned(BaseException):
    """How `return()` leaves a macro. Not an `Exception`, so that no handler takes it for an error."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _LazyContext(Context):
    lookup: Lookup

    def resolve_or_missing(self, key: str) -> Any:
        if key in self.vars:
            return self.vars[key]
        value = self.lookup(key)
        if key == "range" and value is missing:
            return self.vars.setdefault(key, CountedRange())
        if value is missing:
            return self.environment.globals.get(key, missing)
        return value


class Code:
    """A compiled template."""

    def __init__(self, code: Any, environment: Sandbox) -> None:
        self._namespace: dict[str, Any] = {"environment": environment}
        exec(code, self._namespace)

    def run(self, environment: Sandbox, lookup: Lookup, names: dict[str, Any]) -> list[Any]:
        """The pieces of output. `names` comes before `lookup`, and gains what the template defines."""
        context = _LazyContext(environment, {}, None, {})
        context.lookup = lookup
        context.vars = names
        return list(self._namespace["root"](context, missing, environment))

    def raised(self, error: BaseException) -> bool:
        """Whether the error arose while this code ran. A call with wrong arguments fails before that."""
        return self._python_line(error) > 0

    def failing_line(self, error: BaseException) -> int:
        """The line of the template that was running when the error arose, or else 1."""
        failed_at = self._python_line(error)
        # Jinja pairs the lines as "template=python&template=python", in ascending order.
        pairs = [pair.split("=") for pair in self._namespace["debug_info"].split("&") if pair]
        for template_line, python_line in reversed(pairs):
            if int(python_line) <= failed_at:
                return int(template_line)
        return 1

    def _python_line(self, error: BaseException) -> int:
        """The innermost line of the generated Python in the error's traceback, or 0."""
        line = 0
        entry = error.__traceback__
        while entry:
            if entry.tb_frame.f_globals is self._namespace:
                line = entry.tb_lineno
            entry = entry.tb_next
        return line


class Rendered:
    def __init__(self, text: str, pieces: list[str], shape: Shape | None) -> None:
        self.text = text
        self._pieces = pieces
        self._shape = shape
        self._source_lines: list[int] = []  # worked out when first asked for

    def source_line(self, line: int) -> int:
        """The line of the template that gave a line of the text. What a macro gave counts as its call."""
        if self._shape is None:
            return line
        lines = self._source_lines = self._source_lines or self._map_lines(self._shape)
        return lines[min(max(line, 1), len(lines)) - 1]

    def _map_lines(self, shape: Shape) -> list[int]:
        texts = [(shape.constants[i], start) for i, start in shape.text_lines.items()]
        lines: list[int] = [0]  # for each line of the text, that of the template; 0 until it is known
        at = shape.tag_lines[0] if shape.tag_lines else 1
        for piece in self._pieces:
            # The template's own text is output as the same object. Python shares tiny strings, so one
            # may match in several places: take the next, or the first if a loop has come round.
            starts = [start for text, start in texts if text is piece]
            if starts:
                at = next((start for start in starts if start >= at), starts[0])
            for number, part in enumerate(piece.split("\n")):
                if number:
                    lines[-1] = lines[-1] or at
                    lines.append(0)
                    if starts:  # the lines of an expression's value all belong to its tag
                        at += 1
                if part.strip() and not lines[-1]:
                    lines[-1] = at
        lines[-1] = lines[-1] or at
        return lines


class Templates:
    """Compiles and renders templates, and caches their code. Errors have the template's line, and no path."""

    def __init__(self, cache_folder: Path | None = None) -> None:
        self.environment = Sandbox()
        self._parsing = Sandbox(Absorbing)
        self._native = NativeSandbox()
        self._native_parsing = NativeSandbox(Absorbing)
        self._file = CacheFile(cache_folder, "templates", f"{sys.version} {jinja2.__version__}")
        self._stored: dict[bytes, bytes] | None = None
        self._changed = False
        self._codes: dict[tuple[str, bool], Code] = {}
        self._shapes: dict[str, Shape | None] = {}

    def render(self, source: str, lookup: Lookup, parsing: bool = False) -> Rendered:
        """With `parsing`, calls and look-ups on an undefined name do not fail."""
        if not has_tags(source):
            return Rendered(source, [], None)
        if source not in self._shapes:
            self._shapes[source] = split_shape(source)
        shape = self._shapes[source]
        try:
            code = self.compile(shape.code if shape else source)
        except TemplateError:
            shape = None
            code = self.compile(source)  # so that the error is about what the user wrote
        environment = self._parsing if parsing else self.environment
        names = {CONSTANTS: shape.constants} if shape else {}
        try:
            pieces = code.run(environment, lookup, names)
        except (Exception, Returned) as error:
            line = code.failing_line(error)
            if shape:
                line = shape.tag_lines[line - 1]
            raise _placed(error, line) from None
        return Rendered("".join(pieces), pieces, shape)

    def evaluate(self, source: str, lookup: Lookup, parsing: bool = False) -> Any:
        """Like `render`, but a lone expression keeps its type."""
        if not has_tags(source):
            return source
        code = self.compile(source, native=True)
        environment = self._native_parsing if parsing else self._native
        try:
            pieces = code.run(environment, lookup, {})
        except (Exception, Returned) as error:
            raise _placed(error, None) from None
        if len(pieces) == 1 and not isinstance(pieces[0], jinja2.Undefined):
            return pieces[0].converted() if isinstance(pieces[0], Marked) else pieces[0]
        return "".join(map(str, pieces))

    def compile(self, source: str, native: bool = False, prepare: Callable[[str], str] = str) -> Code:
        """With `native`, expressions keep their types. `prepare` rewrites the source if it is compiled."""
        if known := self._codes.get((source, native)):
            return known
        if self._stored is None:
            content = self._file.read()
            self._stored = marshal.loads(content) if content else {}
        environment = self._native if native else self.environment
        key = sha256(f"{native}{source}".encode(errors="replace")).digest()
        if key not in self._stored:
            try:
                self._stored[key] = marshal.dumps(environment.compile(prepare(source)))
            except jinja2.TemplateSyntaxError as error:
                raise _invalid(error) from None
            except (RecursionError, SyntaxError, MemoryError, ValueError) as error:
                raise TemplateError(f"Invalid Jinja: {getattr(error, 'msg', error)}") from None
            self._changed = True
        code = Code(marshal.loads(self._stored[key]), environment)
        self._codes[source, native] = code
        return code

    def save(self) -> None:
        """Write the compiled code to the cache folder, if any is new."""
        if self._changed and self._stored:
            self._changed = False
            with suppress(RuntimeError):  # another thread is compiling; the next save has it
                newest = list(self._stored.items())[-_MAX_STORED:]
                self._file.write(marshal.dumps(dict(newest)))


def explained(error: BaseException) -> MinidbtError:
    """Whatever a template raised, as an error for its author."""
    if isinstance(error, MinidbtError):
        return error
    if isinstance(error, Returned):
        return TemplateError("return() only works inside a macro.")
    if isinstance(error, RecursionError):
        return TemplateError(
            "Macros call each other too deeply.", hint="Does a macro call itself without end?"
        )
    text = re.sub(_CLASS_PREFIX, "", str(error))
    if lacking := re.match(_OUR_OBJECT, text):
        if lacking[1] == "PackageMacros":
            return TemplateError(f"The package has no macro '{lacking[2]}'.")
        return TemplateError(f"minidbt's {lacking[1].removesuffix('Object').lower()} has no '{lacking[2]}'.")
    if isinstance(error, jinja2.TemplateError):
        return TemplateError(text)
    return TemplateError(f"{type(error).__name__}: {text}")


def _invalid(error: jinja2.TemplateSyntaxError) -> TemplateError:
    message = re.sub(r" at \d+$", "", str(error.message))  # an offset into the file helps nobody
    has_curly_quote = re.match("unexpected char '[‘’“”]'", message)
    hint = "Type plain quotes." if has_curly_quote else None
    return TemplateError(f"Invalid Jinja: {message}", None, error.lineno, hint)


def _placed(error: BaseException, line: int | None) -> MinidbtError:
    placed = explained(error)
    if placed.path is None:
        placed.line = line
    return placed
