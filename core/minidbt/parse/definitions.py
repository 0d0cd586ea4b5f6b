"""Macros and doc blocks. A macro is only found here; it is compiled when it is first called."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from minidbt.errors import MinidbtError, ProjectError
from minidbt.parse.files import SourceFile
from minidbt.parse.load_errors import GapKind, LoadErrors
from minidbt.resources.nodes import DocBlock, Macro
from minidbt.templating.tags import JinjaBlock, find_blocks
from minidbt.templating.templates import MISSING, Templates

_ADAPTER = re.compile(r"""adapter\s*=\s*['"](\w+)['"]""")


def read_macros(files: Iterable[SourceFile], errors: LoadErrors) -> dict[str, Macro]:
    """By id. Of two with one id, the first is kept."""
    macros: dict[str, Macro] = {}
    for file in files:
        for block in _blocks(file.text.rstrip(), file.shown, "macro", errors):
            name = _macro_name(block)
            if name is None:
                continue
            macro = Macro(
                name, file.package.name, file.original_file_path, file.shown, block.line, block.text
            )
            other = macros.setdefault(macro.unique_id, macro)
            if other is not macro:
                message = f"The macro '{name}' is defined twice."
                hint = f"The other is at {other.file}:{other.line}."
                errors.report(ProjectError(message, file.shown, block.line, hint))
    return macros


def read_docs(files: Iterable[SourceFile], templates: Templates, errors: LoadErrors) -> dict[str, DocBlock]:
    """Rendered, by id. Of two with one id, the first is kept."""
    docs: dict[str, DocBlock] = {}
    for file in files:
        for block in _blocks(file.text, file.shown, "docs", errors):
            if block.kind != "docs":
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


def _blocks(text: str, shown: str, kind: GapKind, errors: LoadErrors) -> Iterator[JinjaBlock]:
    """A file's blocks, up to the first that is not properly opened and closed."""
    try:
        yield from find_blocks(text, shown)
    except MinidbtError as error:
        errors.report(error)
        errors.note_gap(kind, text)


def _macro_name(block: JinjaBlock) -> str | None:
    """dbt's name for the macro that a block defines, if it defines one."""
    if block.kind == "macro":
        return block.name
    if block.kind in ("test", "data_test"):
        return f"test_{block.name}"
    if block.kind == "materialization":
        named = _ADAPTER.search(block.opening)
        adapter = named[1] if named else "default"
        return f"materialization_{block.name}_{adapter}"
    return None
