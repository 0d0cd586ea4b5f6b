"""What DuckDB statements change. One that is not understood may change anything.

DuckDB gives a syntax tree for queries alone, so other statements are read from its tokens.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from minidbt.adapters.base.sql_effects import Name, Write, WriteKind
from minidbt.adapters.duckdb.tokens import tokens
from minidbt.sql.quoting import unquoted

_END = ";"
_HEADER_CHARACTERS = 200
_HEADER_WORDS = 16  # enough for `create or replace temporary table if not exists a . b . c`
_CHANGES_NOTHING = frozenset({
    "select", "from", "with", "values", "(", "pivot", "unpivot", "describe", "show", "summarize", "table",
    "begin", "start", "commit", "end", "rollback", "abort", "checkpoint", "force", "install", "analyze",
    "vacuum",
})  # fmt: skip
_CHANGES_ROWS = frozenset({"insert", "update", "delete", "merge", "truncate"})
_HARMLESS_SETTINGS = (
    r"threads|memory_limit|max_memory|(max_)?temp_directory(_size)?|(en|dis)able_progress_bar|s3_\w+"
    r"|\w+_(info|list)|version|database_size"
)
_WRITING_FUNCTION = re.compile(r"dbgen|dsdgen|\w+_execute\w*")
# Without one of these, a text is one statement whose first words tell all that it writes.
_NEEDS_FULL_SCAN = (";", *_CHANGES_ROWS, "copy", "alter", "index", "dbgen", "dsdgen", "_execute")
_MODIFIERS = frozenset({"or", "replace", "unique", "persistent", "temp", "temporary", "local", "recursive"})
_BEFORE_A_NAME = (
    ["or", "replace"],
    ["or", "ignore"],
    ["into"],
    ["from"],
    ["table"],
    ["if", "not", "exists"],
    ["if", "exists"],
)


def scan_writes(sql: str) -> list[Write]:
    """What a script may change, with names in lower case."""
    text = sql.lower()
    if any(map(text.__contains__, _NEEDS_FULL_SCAN)):
        words = [word for _, word in tokens(text)]
    elif text.startswith(("select", "begin", "commit")):
        return []
    else:
        words = _header(text)
    writes: list[Write] = []
    statement: list[str] = []
    for word in (*words, _END):
        if word != _END:
            statement.append(word)
        elif statement:
            # Padded, so that looking a few words ahead needs no check.
            writes += _of_statement([*statement, _END, _END, _END])
            statement = []
    return writes


def _header(text: str) -> list[str]:
    """The first tokens, found without tokenizing the whole of a long text."""
    words = [word for _, word in islice(tokens(text[:_HEADER_CHARACTERS]), _HEADER_WORDS + 1)]
    if len(words) <= _HEADER_WORDS:  # so the last may have been cut
        words = [word for _, word in islice(tokens(text), _HEADER_WORDS)]
    return words[:_HEADER_WORDS]


def _of_statement(words: list[str]) -> Iterator[Write]:
    verb = words[0]
    if verb in ("create", "drop", "alter"):
        yield from _of_definition(words)
    elif verb in ("set", "reset", "pragma"):
        setting = words[2] if words[1] in ("global", "session") else words[1]
        if not re.fullmatch(_HARMLESS_SETTINGS, setting):
            yield Write("session")
    elif verb == "comment":
        yield from _of_comment(words)
    elif verb == "load":
        yield Write("extension")
    elif verb == "export":
        yield Write("file")
    elif verb not in _CHANGES_NOTHING and verb not in _CHANGES_ROWS and verb != "copy":
        yield Write("session")
    yield from _of_row_changes(words)


def _of_row_changes(words: list[str]) -> Iterator[Write]:
    for index, word in enumerate(words[:-1]):
        if words[index + 1] == "(" and _WRITING_FUNCTION.fullmatch(word.strip('"')):
            yield Write("database")
        elif word == "copy" and _may_start_statement(words, index):
            yield _of_copy(words, index + 1)
        elif word in _CHANGES_ROWS and _may_start_statement(words, index):
            yield _write_to("rows", words, index + 1)


def _may_start_statement(words: list[str], index: int) -> bool:
    """Whether the word is first of all, first in a CTE's body, or after a CTE. Elsewhere it is a name."""
    if index == 0:
        return True
    if words[index - 1] == "(":
        return index > 1 and words[index - 2] in ("as", "materialized")
    return words[index - 1] == ")" and "with" in words[:index] and words[index + 1] not in (",", ")", "(")


def _of_copy(words: list[str], index: int) -> Write:
    if words[index] == "from":  # copy from database a to b
        return Write("session")
    direction = next((word for word in words[index:] if word in ("from", "to")), None)
    if words[index] != "(" and direction == "from":
        return _write_to("rows", words, index)
    return Write("file")


def _of_comment(words: list[str]) -> Iterator[Write]:
    noun = words[2]
    name = _name_at(words, 3)
    if noun in ("table", "view", "column"):
        relation = name[:-1] if noun == "column" else name
        yield Write("comment", relation) if relation else Write("database")


def _of_definition(words: list[str]) -> Iterator[Write]:
    verb = words[0]
    index = 1
    while words[index] in _MODIFIERS:
        index += 1
    noun = words[index]
    modifiers = words[1:index]
    temporary = "temp" in modifiers or "temporary" in modifiers
    if noun in ("table", "view"):
        write = _write_to("temporary" if temporary else "relation", words, index + 1)
        yield write
        if verb == "alter":
            yield from _of_rename(words, write)
    elif temporary:
        yield Write("session")
    elif noun in ("macro", "function"):
        yield _write_to("function", words, index + 1)
    elif (verb, noun) == ("create", "index") and "on" in words:
        yield _write_to("rows", words, words.index("on") + 1)
    elif noun == "index":
        yield Write("index")
    elif (verb, noun) == ("create", "schema") and not modifiers:
        return
    elif noun not in ("secret", "sequence") or "cascade" in words:
        yield Write("database")


def _of_rename(words: list[str], old: Write) -> Iterator[Write]:
    for index, word in enumerate(words):
        if word == "rename" and words[index + 1] == "to":
            new_name = _name_at(words, index + 2)
            yield Write(old.kind, old.name[:-1] + new_name) if new_name else Write("database")


def _write_to(kind: WriteKind, words: list[str], index: int) -> Write:
    for phrase in _BEFORE_A_NAME:
        if words[index : index + len(phrase)] == phrase:
            index += len(phrase)
    name = _name_at(words, index)
    if not name:
        return Write("database")
    if len(name) > 1 and name[0] == "temp":
        return Write("temporary", name)
    return Write(kind, name)


def _name_at(words: list[str], index: int) -> Name:
    """Empty if a part is anything but a plain or quoted word. DuckDB also takes strings for names."""
    parts: list[str] = []
    while True:
        word = words[index]
        if word.startswith('"'):
            parts.append(unquoted(word))
        elif word.replace("$", "_").isidentifier() and not word.startswith("$"):
            parts.append(word)
        else:
            return ()
        if words[index + 1] != ".":
            return tuple(parts)
        index += 2
