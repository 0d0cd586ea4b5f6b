"""Macros and doc blocks. A macro is only found here; it is compiled when it is first called."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from minidbt.errors import MinidbtError, Problem, ProjectError
from minidbt.parse.files import SourceFile
from minidbt.parse.load_errors import GapKind, LoadErrors
from minidbt.resources.nodes import DocBlock, Macro
from minidbt.templating.tags import JinjaBlock, find_blocks
from minidbt.templating.templates import MISSING, Templates

_ADAPTER = re.compile(r"""adapter\s*=\s*['"](\w+)['"]""")
_TEST_BLOCKS = ("test", "data_test")
_MACRO_BLOCKS = ("macro", "materialization", *_TEST_BLOCKS)


def read_macros(files: Iterable[SourceFile], errors: LoadErrors, warnings: list[Problem]) -> dict[str, Macro]:
    """By id. Of two with one id, the first is kept."""
    macros: dict[str, Macro] = {}
    for file in files:
        kinds = _TEST_BLOCKS if file.only_tests else _MACRO_BLOCKS
        for block in _blocks(file.text.rstrip(), file.shown, kinds, "macro", errors, warnings):
            name = _macro_name(block)
            macro = Macro(
                name, file.package.name, file.original_file_path, file.shown, block.line, block.text
            )
            other = macros.setdefault(macro.unique_id, macro)
            if other is not macro:
                message = f"The macro '{name}' is defined twice."
                hint = f"The other is at {other.file}:{other.line}."
                errors.report(ProjectError(message, file.shown, block.line, hint))
    return macros


def read_docs(
    files: Iterable[SourceFile], templates: Templates, errors: LoadErrors, warnings: list[Problem]
) -> dict[str, DocBlock]:
    """Rendered, by id. Of two with one id, the first is kept."""
    docs: dict[str, DocBlock] = {}
    for file in files:
        for block in _blocks(file.text, file.shown, ("docs",), "docs", errors, warnings):
            if not block.name:
                message = f"{block.opening} has no name, so `doc` cannot find it."
                warnings.append(
                    Problem(message, file.shown, block.line, "Write it without quotes.", "IgnoredKey")
                )
                continue
            try:
                contents = templates.render(block.body, lambda name: MISSING).text.strip()
            except MinidbtError as error:
                error.path = file.shown
                error.line = block.line + (error.line or 1) - 1
                errors.report(error)
                errors.note_gap("docs", block.name)
                continue
            doc = DocBlock(block.name, file.package.name, file.path, file.original_file_path, contents)
            other = docs.setdefault(doc.unique_id, doc)
            if other is not doc:
                message = f"The doc block '{doc.name}' is defined twice."
                hint = f"The other is in {other.original_file_path}."
                errors.report(ProjectError(message, file.shown, block.line, hint))
    return docs


def _blocks(
    text: str, shown: str, kinds: Collection[str], gap: GapKind, errors: LoadErrors, warnings: list[Problem]
) -> Iterator[JinjaBlock]:
    """A file's blocks, up to the first that is not named and closed."""
    try:
        yield from find_blocks(text, shown, kinds, warnings)
    except MinidbtError as error:
        errors.report(error)
        errors.note_gap(gap, text)


def _macro_name(block: JinjaBlock) -> str:
    """dbt's name for the macro that a block defines."""
    if block.kind in _TEST_BLOCKS:
        return f"test_{block.name}"
    if block.kind == "materialization":
        named = _ADAPTER.search(block.opening)
        adapter = named[1] if named else "default"
        return f"materialization_{block.name}_{adapter}"
    return block.name
