"""YAML with line numbers, warnings for repeated keys, and limits on nesting and on what aliases expand to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from minidbt.errors import MinidbtError, Problem, ProjectError, TemplateError
from minidbt.files import DISK, FileSource, read_text
from minidbt.resources.config import as_switch

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 500_000
_MERGE = object()  # the key `<<`


@dataclass
class YamlFile:
    shown: str
    text: str = field(repr=False)
    data: Any = field(default=None, repr=False)
    warnings: list[Problem] = field(default_factory=list)
    lines: dict[int, int] = field(default_factory=dict)  # by the id() of each mapping

    def line_of(self, mapping: Any, default: int = 1) -> int:
        """Where a mapping of `data` starts. Any other value gets the `default`."""
        return self.lines.get(id(mapping), default)

    def line_with(self, text: str, start: int = 1) -> int | None:
        """The first line from `start` on that has this text."""
        lines = enumerate(self.text.splitlines()[start - 1 :], start)
        return next((number for number, line in lines if text in line), None)

    def switch(self, owner: Any, key: str, rendered: Any) -> bool | None:
        """The `rendered` value of `key` in the mapping `owner`, as a boolean. A null stays None."""
        if rendered is None:
            return None
        switch = as_switch(rendered)
        if switch is None:
            line = self.line_with(f"{key}:", self.line_of(owner))
            raise ProjectError(f"'{key}' must be true or false, not {rendered!r}.", self.shown, line)
        return switch

    def locate(self, error: MinidbtError, line: int | None = None) -> None:
        """Place an error that has no file in this one: at the value that failed, or else at `line`."""
        if error.path is not None:
            return
        error.path = self.shown
        error.line = line
        if isinstance(error, TemplateError) and error.source:
            first_line_of_value = error.source.strip().splitlines()[0]
            error.line = self.line_with(first_line_of_value, line or 1) or line

    @contextmanager
    def locating(self, line: int | None = None) -> Iterator[None]:
        """Apply `locate` to an error that is raised within."""
        try:
            yield
        except MinidbtError as error:
            self.locate(error, line)
            raise


def find_yaml(folder: Path, stem: str, source: FileSource = DISK) -> Path | None:
    """The folder's STEM.yml, or else its STEM.yaml."""
    for suffix in ("yml", "yaml"):
        path = folder / f"{stem}.{suffix}"
        if source.is_file(path):
            return path
    return None


def read_yaml(path: Path, shown: str, source: FileSource = DISK) -> YamlFile:
    return parse_yaml(read_text(path, shown, source), shown)


def parse_yaml(text: str, shown: str) -> YamlFile:
    """Errors quote no line of the file, because it may hold a password."""
    file = YamlFile(shown, text)
    try:
        file.data = _Builder(file).document()
    except yaml.MarkedYAMLError as error:
        # dbt strips the file, so there a first line that is indented by mistake does no harm.
        unindented = "\n" * text.count("\n", 0, len(text) - len(text.lstrip())) + text.lstrip()
        if unindented != text:
            with suppress(ProjectError):
                return parse_yaml(unindented, shown)
        line = None
        hint = None
        if mark := error.problem_mark or error.context_mark:
            lines = text.splitlines()
            line = min(mark.line + 1, len(lines))  # the end of the file counts as its last line
            hint = _likely_cause(lines[max(line - 2, 0) : line])
        message = ", ".join(filter(None, [error.context, error.problem]))
        raise ProjectError(f"Invalid YAML: {message}.", shown, line, hint) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise ProjectError(f"Invalid YAML: {error.reason}.", shown, line, "Save it as UTF-8.") from None
    return file


def _likely_cause(lines: list[str]) -> str | None:
    for line in reversed(lines):
        if line.lstrip(" ").startswith("\t"):
            return "Indent with spaces, not tabs."
        if "\u00a0" in line:
            return "There is a no-break space here, as pasted from a web page. Type a plain one."
        if line.startswith(("<<<<<<< ", "=======", ">>>>>>> ")):
            return "Resolve git's conflict."
        if line.startswith("```"):
            return "Remove the ``` line."
    return None


class _Builder:
    """Builds values from the parser's events, which is also several times faster than PyYAML's own way."""

    def __init__(self, file: YamlFile) -> None:
        self._file = file
        self._loader: Any = yaml.CSafeLoader(file.text)
        self._next: Callable[[], Any] = self._loader.get_event
        self._anchors: dict[str, tuple[Any, int]] = {}  # each one's value, and the count of values in it
        self._plain: dict[str, Any] = {"<<": _MERGE, "=": "="}  # what each unquoted text has been read as
        self._values = 0  # how many have been built
        self._aliased = 0  # how many of those came through aliases

    def document(self) -> Any:
        data = None
        while (event := self._next()) is not None:
            if type(event) is yaml.DocumentStartEvent:
                found = self._value(self._next(), 0)
                if data is not None and found is not None:
                    raise self._error("A second YAML document starts here.", event, "Remove the '---'.")
                if found is not None:
                    data = found
        return data

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        before = self._values
        self._values += 1
        is_plain = kind is yaml.ScalarEvent and not (event.anchor or event.tag or event.style)
        if is_plain and event.value in self._plain:  # as most keys and many values are
            return self._plain[event.value]
        value: Any
        if kind is yaml.ScalarEvent:
            value = self._scalar(event)
        elif kind is yaml.AliasEvent:
            return self._alias(event)
        elif depth > MAX_DEPTH:
            raise self._error(f"This YAML is nested more than {MAX_DEPTH} deep.", event)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(event, depth + 1)
        else:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _scalar(self, event: Any) -> Any:
        text = event.value
        # Quoted text is text. So is text with an early space: a timestamp's first space comes later.
        if not event.tag and (event.style or " " in text[:10]):
            return text
        if event.tag or text not in self._plain:
            tag = event.tag or self._loader.resolve(yaml.ScalarNode, text, (True, False))
            try:
                value = self._loader.construct_object(yaml.ScalarNode(tag, text, event.start_mark))
            except yaml.constructor.ConstructorError:  # its message quotes the tag
                message = "Invalid YAML: this tag cannot be read."
                raise self._error(message, event, "Quote a value that starts with !.") from None
            except (ValueError, KeyError, AttributeError):
                value = text  # it only looked like a date or a number
            if event.tag:
                return value
            self._plain[text] = value
        return self._plain[text]

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                "This alias has no anchor above it.", event, "Quote a value that starts with *."
            )
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(f"Aliases expand to more than {MAX_ALIASED_VALUES:,} values.", event)
        return deepcopy(value)

    def _mapping(self, start: Any, depth: int) -> dict[Any, Any]:
        mapping: dict[Any, Any] = {}
        inherited: dict[Any, Any] = {}
        event: Any
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._value(event, depth)
            value = self._value(self._next(), depth)
            if key is _MERGE:
                merged = value if isinstance(value, list) else [value]
                for other in merged:
                    if not isinstance(other, dict):
                        raise self._error("'<<' needs a mapping, or a list of them.", event)
                    inherited = other | inherited
            elif isinstance(key, (dict, list)):
                raise self._error(
                    "A key must be text.", event, "Put quotes around a value that starts with {{."
                )
            else:
                if key in mapping:
                    message = f"The key '{key}' is given twice. The last one counts."
                    line = event.start_mark.line + 1
                    self._file.warnings.append(Problem(message, self._file.shown, line, name="RepeatedKey"))
                mapping[key] = "<<" if value is _MERGE else value
        if inherited:
            mapping = inherited | mapping
        self._file.lines[id(mapping)] = start.start_mark.line + 1
        return mapping

    def _error(self, message: str, event: Any, hint: str | None = None) -> ProjectError:
        return ProjectError(message, self._file.shown, event.start_mark.line + 1, hint)
