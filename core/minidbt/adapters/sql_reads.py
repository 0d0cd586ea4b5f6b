"""What a query reads, from its words alone.

Asking the engine costs as much as running a small query, and none of its calls sees everything.
This may name too much, never too little: whatever it cannot place becomes a doubt.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from msgspec import Struct

Name = tuple[str, ...]  # unquoted, in lower case

CLOCK = "it reads the clock"
RANDOM = "it uses random values"

_CLOCK_WORDS = frozenset({"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"})
_BEFORE_ONE_TABLE = frozenset(
    {"pivot", "pivot_wider", "unpivot", "pivot_longer", "describe", "desc", "summarize", "show"}
)
_AFTER_THE_TABLES = frozenset({
    "select", "where", "group", "having", "order", "limit", "union", "except", "intersect", "window",
    "qualify",
})  # fmt: skip
_STARTS_A_QUERY = frozenset({"select", "from", "with", "values", *_BEFORE_ONE_TABLE})
_FROM_IS_AN_ARGUMENT = frozenset({"extract", "trim", "substring", "overlay"})
_GENERATORS = frozenset({"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"})
_FILE_READERS = re.compile(r"read_(csv|json|ndjson)(_objects)?(_auto)?|read_(parquet|xlsx)|parquet_scan")


class Lexer:
    """Splits SQL into strings, dotted names and single marks. `quoted` matches one quoted name."""

    def __init__(self, quoted: str, strings: str, comments_nest: bool = False) -> None:
        self._comments_nest = comments_nest
        part = rf"(?:{quoted}|(?:[\w$]|[^\x00-\x7f\s])+)"
        self._part = re.compile(part)
        self._token = re.compile(
            rf"\s*(?:--[^\n\r]*|/\*.*?\*/|({strings}|{part}(?:\s*\.\s*{part})*|\S))", re.S
        )

    def tokens(self, sql: str) -> list[str]:
        if "$" in sql:  # findall would give the tag of a dollar-quoted string as well
            return [found[1] for found in self._token.finditer(sql) if found[1]]
        found = self._token.findall(sql)
        return [token for token, _ in found if token] if self._token.groups > 1 else list(filter(None, found))

    def has_nested_comment(self, sql: str) -> bool:
        """`tokens` would end it too early."""
        if not self._comments_nest or sql.count("/*") < 2:
            return False
        comments = (found[0].lstrip() for found in self._token.finditer(sql) if not found[1])
        return any(comment.startswith("/*") and "/*" in comment[2:] for comment in comments)

    def name(self, token: str) -> Name:
        """Empty for a string or a mark."""
        if token[-1] == "'" or token[0] == "$":
            return ()
        return tuple(
            part[1:-1].replace(part[-1] * 2, part[-1]) if part[0] in '"`[' else part
            for part in self._part.findall(token.lower())
        )


_DOUBLE_QUOTED, _STRING = r'"[^"]*(?:""[^"]*)*"', r"'[^']*(?:''[^']*)*'"
DUCKDB_LEXER = Lexer(
    _DOUBLE_QUOTED, rf"{_STRING}|[eE]'(?:[^'\\]|\\.|'')*'|\$([^\W\d]\w*|)\$.*?\$\2\$", comments_nest=True
)
SQLITE_LEXER = Lexer(rf"{_DOUBLE_QUOTED}|`[^`]*`|\[[^\]]*\]", _STRING)


class Reads(Struct):
    tables: set[Name] = set()
    possible_tables: set[Name] = set()  # read if there is such a table
    functions: set[str] = set()  # every word before a bracket, so keywords too
    table_functions: set[str] = set()  # those that are not known to be harmless
    files: set[str] = set()  # paths and patterns
    doubt: str | None = None  # why it may give other rows though none of these changed


@dataclass(slots=True)
class _Bracket:
    ctes: frozenset[Name] = frozenset()  # in scope
    unsure: set[Name] = field(default_factory=set)  # a recursive CTE, within its own definition
    clause: str = ""  # "from", "with", "arguments" or ""
    defining: Name = ()
    recursive: bool = False


def scan_reads(lexer: Lexer, sql: str) -> Reads:
    reads = Reads(doubt="it has a comment within a comment" if lexer.has_nested_comment(sql) else None)
    tokens = [*lexer.tokens(sql), ";", ";"]
    words = [token.lower() for token in tokens]
    outer: list[_Bracket] = []
    here, previous, table_next = _Bracket(), "(", False
    for index in range(len(words) - 2):
        word = words[index]
        at_table, table_next = table_next, False
        if word == "(" or (word in "[{" and not at_table):
            outer.append(here)
            clause = "from" if at_table else "arguments" if previous in _FROM_IS_AN_ARGUMENT else ""
            unsure = (
                here.unsure | {here.defining} if here.clause == "with" and here.recursive else here.unsure
            )
            here = _Bracket(here.ctes, unsure, clause)
            table_next = at_table and words[index + 1] not in _STARTS_A_QUERY
            if not at_table and (called := lexer.name(previous)):
                reads.functions.add(called[-1])
        elif word in ")]}":
            here = outer.pop() if outer else here
            if here.clause == "with" and words[index + 1] not in ("as", "using"):
                here.ctes |= {here.defining}
        elif word == ",":
            table_next = here.clause == "from"
            if here.clause == "with":
                here.defining = lexer.name(words[index + 1])
        elif word == "from":
            compares = previous == "distinct" and words[index - 2] in ("is", "not")
            if not compares and here.clause != "arguments" and previous != ".":
                here.clause, table_next = "from", True
        elif word == "join":
            here.clause, table_next = "from", True
        elif word in _AFTER_THE_TABLES and not at_table:
            if here.clause == "with" or previous not in ("as", "."):
                here.clause = ""
        elif word == "with" and previous in ("(", "as"):
            here.clause, here.recursive = "with", words[index + 1] == "recursive"
            here.defining = lexer.name(words[index + 1 + here.recursive])
        elif word == "values" and (previous == "(" or at_table):
            here.clause = here.clause if at_table else ""
        elif word == "table" or (word in _BEFORE_ONE_TABLE and _starts_statement(previous, here, outer)):
            here.clause, table_next = "", words[index + 1] not in _STARTS_A_QUERY
        elif at_table and (word in ("lateral", "only", ":") or words[index + 1] == ":"):  # `alias: table`
            table_next = True
        elif at_table:
            _note_table(reads, lexer, here, tokens, index)
        elif previous == "in" and (name := lexer.name(word)) and name not in here.ctes:
            reads.possible_tables.add(name)
        previous = word
    reads.doubt = reads.doubt or _unsteady_word(words)
    return reads


def _starts_statement(previous: str, here: _Bracket, outer: list[_Bracket]) -> bool:
    return previous == "(" or here.clause == "with" or (previous == "as" and not outer)


def _note_table(reads: Reads, lexer: Lexer, here: _Bracket, tokens: list[str], index: int) -> None:
    token, following = tokens[index], tokens[index + 1]
    name = lexer.name(token)
    if token[0] == "'":
        reads.files.add(_text(token))
    elif not name or following == ".":
        reads.doubt = f"it reads from {token[:40]}, which cannot be followed"
    elif following != "(":
        if name not in here.ctes:
            (reads.possible_tables if name in here.unsure else reads.tables).add(name)
    elif _FILE_READERS.fullmatch(name[-1]):
        listed = tokens[index + 2] == "["
        end = tokens.index("]", index) if listed and "]" in tokens[index:] else index + 3
        paths = [path for path in tokens[index + 2 + listed : end] if path != ","]
        if all(path[0] == "'" for path in paths) and tokens[end + listed] in (",", ")"):
            reads.files.update(map(_text, paths))
        else:
            reads.doubt = "it reads files whose names it computes"
    elif name[-1] not in _GENERATORS:
        reads.table_functions.add(name[-1])


def _text(literal: str) -> str:
    return literal[1:-1].replace("''", "'")


def _unsteady_word(words: list[str]) -> str | None:
    distinct = set(words)
    if any(
        word.rpartition(".")[2].strip('"') in _CLOCK_WORDS
        for word in distinct
        if "current_" in word or "local" in word
    ):
        return CLOCK
    if "tablesample" in distinct or ("sample" in distinct and "using sample" in " ".join(words)):
        return RANDOM
    return None
