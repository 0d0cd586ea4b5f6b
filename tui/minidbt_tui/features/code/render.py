"""What the SQL pane can show. Making one may read a file or compile, so it is done off the UI thread."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minidbt.errors import Cancelled, MinidbtError
from minidbt.report.kinds import kind_words
from minidbt.report.offline import caveat
from minidbt.report.text import Line, pad, width
from minidbt.resources.nodes import (
    COMPILED_KINDS,
    DataTest,
    Exposure,
    Function,
    Group,
    Node,
    SemanticNode,
    Source,
)
from minidbt.resources.results import NodeResult
from minidbt.resources.signatures import signature_facts
from minidbt_tui.cells import cell_text
from minidbt_tui.content import CodeDocument, FileLine, problem_paragraphs
from minidbt_tui.features.code.highlight import highlight

if TYPE_CHECKING:
    from minidbt.session import Session

_CSV_LINES = 1000  # of a seed, on each side of the line asked for
_EXTENSIONS = {"sql": "sql", "python": "py", "javascript": "js"}
_SEMANTIC_FACTS = ("type", "label")
# An error can point at a line of these files. The pane shows the notice instead.
_SECRET_FILES = {
    "profiles.yml": "Profiles hold secrets, so they are not shown.",
    ".env": ".env may hold secrets, so it is not shown.",
}


def _code(identity: tuple[str, ...], text: str, language: str, file: str) -> CodeDocument:
    widest = max(map(width, text.expandtabs(4).split("\n")))
    return CodeDocument(identity, highlight(text, language), text, file, numbered=True, width=widest)


def _notice(node: Node, text: str) -> CodeDocument:
    return CodeDocument((node.unique_id, text), [[(text, "muted")]], file=node.file)


def source(
    root: Path, place: FileLine, start: int = 1, notes: Mapping[int, Line] | None = None
) -> CodeDocument:
    """A file as it is on disk, with the line of `place` marked. Of a CSV file, only the lines near it."""
    path = root / place.file
    if notice := _SECRET_FILES.get(path.name):
        return CodeDocument((place.file,), [[(notice, "muted")]], file=place.file)
    skipped = 0
    last = None
    if path.suffix == ".csv":
        skipped = max((place.line or 0) - _CSV_LINES, 0)
        last = (place.line or 0) + _CSV_LINES
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = "".join(islice(file, skipped, last))
    except OSError as error:
        return CodeDocument((place.file,), [[(f"{place.file}: {error.strerror}", "muted")]], file=place.file)
    return replace(
        _code((place.file, str(start)), text, path.suffix[1:], place.file),
        first=skipped + 1,
        start=start,
        mark=place.line,
        is_fault=place.is_fault,
        notes=notes or {},
        origin=lambda line: (place.file, line),
    )


def compiled(session: Session, root: Path, node: Node, offline: bool, assume: bool) -> CodeDocument:
    """The node's compiled SQL, or the error in compiling it.

    With `offline`, templates may not query the warehouse. If the node does not compile that way, this gives
    the SQL of its last run; else, with `assume`, SQL that is marked as not exact; else its source.
    """
    if node.kind not in COMPILED_KINDS:
        return source(root, FileLine(node.file), node.line)
    last = session.results.get(node.unique_id)
    last_sql = last.compiled_sql if last and not last.assumptions else None
    may_assume = not offline or (assume and not last_sql)
    try:
        result = session.compile(node.unique_id, offline=offline, assume=may_assume)
    except Cancelled:
        raise
    except MinidbtError as error:
        if offline and last_sql:
            return replace(_code((node.unique_id, "last"), last_sql, "sql", node.file), caveat="as last run")
        if not may_assume:
            return replace(
                source(root, FileLine(node.file), node.line), caveat="not compiled: no query is run unasked"
            )
        lines = [each.line(0) for each in problem_paragraphs(error.problem)]
        place = (error.path, error.line or 1) if error.path else None
        return CodeDocument((node.unique_id, "error"), lines, file=node.file, origin=lambda line: place)
    document = _code((node.unique_id, "compiled"), session.mask_code(result.sql), _language(node), node.file)
    # Config blocks and comments leave blank lines at the top.
    blank = result.sql[: len(result.sql) - len(result.sql.lstrip())].count("\n")
    return replace(document, start=blank + 1, origin=result.origin, caveat=caveat(result.assumptions))


def executed(node: Node, result: NodeResult | None) -> CodeDocument:
    """The statements that the node's last run sent to the warehouse."""
    if result and result.executed_sql:
        return _code((node.unique_id, "executed"), result.executed_sql.strip(), "sql", node.file)
    if result and result.reused:
        return _notice(node, "Nothing was executed: the last run reused what was there.")
    return _notice(node, "Nothing was executed for this node since the app started.")


def _language(node: Node) -> str:
    return _EXTENSIONS[node.language]


def docs(node: Node, tests: list[Node]) -> CodeDocument:
    """The node's description, its columns with their tests, and its configuration."""
    facts: dict[str, Any] = {
        "relation": node.relation_name,
        "package": node.package,
        "tags": ", ".join(node.tags),
    }
    facts |= _facts_of_its_kind(node)
    facts |= {key: value for key, value in node.raw_config.items() if key not in ("tags", "materialized")}
    facts = {key: value for key, value in facts.items() if value not in (None, "", [], {}, ())}
    room = min(max(map(width, facts)), 24)
    lines: list[Line] = [[(node.label, "bold"), (f"  {kind_words(node)}", "muted")]]
    if node.description:
        lines.append([(node.description.strip(), "")])
    else:
        lines.append([("No description.", "faint")])
    if node.columns:
        lines += [[], [("Columns", "bold")]]
        lines += _column_lines(node, tests)
    lines.append([])
    lines += [[(pad(key, room) + "  ", "muted"), (cell_text(value), "")] for key, value in facts.items()]
    return CodeDocument((node.unique_id, "docs"), lines, file=node.file)


def _facts_of_its_kind(node: Node) -> dict[str, Any]:
    """The properties that only this kind of node has, under their names in YAML.

    A key with the value None only fixes its position in the list: the node's config supplies the value.
    """
    match node:
        case Exposure():
            return {
                "type": node.type,
                "maturity": node.maturity,
                "owner": node.owner,
                "url": node.url,
                "label": node.title,
            }
        case Source():
            return {"loader": node.loader, "loaded_at_field": None, "freshness": None}
        case Function():
            return signature_facts(node)
        case Group():
            return {"owner": node.owner}
        case SemanticNode():
            return {key: node.definition.get(key) for key in _SEMANTIC_FACTS}
    return {"access": None}


def _column_lines(node: Node, tests: list[Node]) -> list[Line]:
    checks: dict[str | None, list[str]] = {}
    for test in tests:
        if isinstance(test, DataTest) and test.test:
            checks.setdefault(test.test.column_name, []).append(test.test.name)
    room = min(max(map(width, node.columns)), 32)
    return [
        [
            (pad(name, max(room, width(name))) + "  ", "primary"),
            (f"{column.data_type}  " if column.data_type else "", "accent"),
            (f"{column.description.strip()}  " if column.description else "", ""),
            (", ".join(checks.get(name, ())), "muted"),
        ]
        for name, column in node.columns.items()
    ]
