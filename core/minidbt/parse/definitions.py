"""Macros and doc blocks. A macro is only found here; it is compiled when it is first called."""

from __future__ import annotations

import re
from collections.abc import Iterable

from minidbt.errors import MinidbtError, ProjectError
from minidbt.parse.files import SourceFile
from minidbt.resources.nodes import DocBlock, Macro
from minidbt.templating.tags import JinjaBlock, find_blocks
from minidbt.templating.templates import MISSING, Templates

_ADAPTER = re.compile(r"""adapter\s*=\s*['"](\w+)['"]""")


def read_macros(files: Iterable[SourceFile]) -> dict[str, Macro]:
    macros: dict[str, Macro] = {}
    for file in files:
        for block in find_blocks(file.text.rstrip(), file.shown):
            if name := _macro_name(block):
                macro = Macro(
                    name, file.package.name, file.original_file_path, file.shown, block.line, block.text
                )
                if (other := macros.setdefault(macro.unique_id, macro)) is not macro:
                    hint = f"The other is at {other.file}:{other.line}."
                    raise ProjectError(f"The macro '{name}' is defined twice.", file.shown, block.line, hint)
    return macros


def read_docs(files: Iterable[SourceFile], templates: Templates) -> dict[str, DocBlock]:
    docs: dict[str, DocBlock] = {}
    for file in files:
        for block in find_blocks(file.text, file.shown):
            if block.kind != "docs":
                continue
            try:
                contents = templates.render(block.body, lambda name: MISSING).text.strip()
            except MinidbtError as error:
                error.path, error.line = file.shown, block.line + (error.line or 1) - 1
                raise
            doc = DocBlock(block.name, file.package.name, file.path, file.original_file_path, contents)
            if (other := docs.setdefault(doc.unique_id, doc)) is not doc:
                hint = f"The other is in {other.original_file_path}."
                raise ProjectError(
                    f"The doc block '{doc.name}' is defined twice.", file.shown, block.line, hint
                )
    return docs


def _macro_name(block: JinjaBlock) -> str | None:
    if block.kind == "materialization":
        adapter = _ADAPTER.search(block.opening)
        return f"materialization_{block.name}_{adapter[1] if adapter else 'default'}"
    return {"macro": block.name, "test": f"test_{block.name}", "data_test": f"test_{block.name}"}.get(
        block.kind
    )
