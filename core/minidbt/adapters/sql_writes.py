"""What statements change, from their words alone. One that is not understood may change anything."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from minidbt.adapters.sql_reads import Lexer, Name


class Write(NamedTuple):
    # rows: of a table that stays what it is. relation: made, replaced, altered or dropped.
    # temporary: a relation that hides others of its name. session: how later queries behave, or anything.
    kind: Literal["rows", "relation", "temporary", "function", "extension", "database", "session"]
    name: Name = ()


_HARMLESS = frozenset({
    "select", "from", "with", "values", "(", "pivot", "unpivot", "describe", "show", "summarize", "table",
    "begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release",
    "comment", "checkpoint", "force", "install", "export", "grant", "revoke",
})  # fmt: skip
_HARMLESS_SETTINGS = re.compile(
    r"threads|memory_limit|max_memory|(max_)?temp_directory(_size)?|(en|dis)able_progress_bar|s3_\w+"
    r"|(.+\.)?(\w+_(x?info|list)|version|database_size|\w+_check)|busy_timeout|cache_size|synchronous|legacy_alter_table"
)
_CHANGES_ROWS = frozenset({"insert", "replace", "update", "delete", "merge", "truncate", "copy"})
_FILLER = frozenset({
    "or", "replace", "ignore", "abort", "fail", "rollback", "into", "from", "table", "if", "not", "exists",
    "unique", "persistent",
})  # fmt: skip
_AFTER_A_NAME = ("set", "values", "select", "as", "where", "rename", "add")
_MORE_THAN_ITS_START = re.compile(
    r";|insert|update|delete|merge|truncate|replace\s+into|dbgen|dsdgen|_execute"
)
_WRITING_FUNCTION = re.compile(r"dbgen|dsdgen|\w+_execute\w*")
_START = 600  # characters, enough for the first words of most statements


def scan_writes(lexer: Lexer, sql: str) -> list[Write]:
    if lexer.has_nested_comment(sql):
        return [Write("session")]
    text = sql.lower()
    if not _MORE_THAN_ITS_START.search(text):
        if text.startswith("select"):
            return []
        if text.startswith("create") and (end := text.find(" as (\n", 0, _START)) > 0:
            text = text[:end] if text.count('"', 0, end) % 2 == 0 and "/*" not in text[:end] else text
    writes: list[Write] = []
    words: list[str] = []
    for word in (*lexer.tokens(text), ";"):
        if word != ";":
            words.append(word)
        elif words:
            writes.extend(_of_statement(lexer, [*words, ";", ";"]))
            words = []
    return writes


def _of_statement(lexer: Lexer, words: list[str]) -> Iterator[Write]:
    verb = words[0]
    if verb in ("create", "drop", "alter"):
        yield from _of_definition(lexer, words)
    elif verb in ("set", "reset", "pragma"):
        if not _HARMLESS_SETTINGS.fullmatch(words[2] if words[1] in ("global", "session") else words[1]):
            yield Write("session")
    elif verb == "load":
        yield Write("extension")
    elif verb in ("analyze", "vacuum", "reindex"):
        pass
    elif (verb not in _HARMLESS and verb not in _CHANGES_ROWS) or words[:2] == ["copy", "from"]:
        yield Write("session")
    for index, word in enumerate(words[:-2]):
        if word in _CHANGES_ROWS and (index == 0 or words[index - 1] in ("(", ")")):
            following = words[index + 1]
            is_call = following in ("(", ",", ")", "as")
            if not is_call and not (word == "copy" and "to" in words and "from" not in words[:4]):
                yield _named(lexer, "rows", words, index + 1)
        elif words[index + 1] == "(" and _WRITING_FUNCTION.fullmatch(word):
            yield Write("database")


def _of_definition(lexer: Lexer, words: list[str]) -> Iterator[Write]:
    verb, index = words[0], 1
    while words[index] in ("or", "replace", "unique", "persistent", "temp", "temporary", "local"):
        index += 1
    noun, temporary = words[index], not {"temp", "temporary"}.isdisjoint(words[:index])
    if noun in ("table", "view"):
        write = _named(lexer, "temporary" if temporary else "relation", words, index + 1)
        yield write
        if verb == "drop" and "," in words:
            yield Write("database")
        if verb == "alter" and words[-5:-3] == ["rename", "to"]:
            yield Write(write.kind, write.name[:-1] + lexer.name(words[-3]))
    elif noun in ("macro", "function") and not temporary:
        yield _named(lexer, "function", words, index + 1)
    elif noun == "index" and verb == "create" and "on" in words:
        yield _named(lexer, "rows", words, words.index("on") + 1)
    elif noun in ("index", "secret", "sequence") or (noun, verb) == ("schema", "create"):
        if "replace" in words[:index] and noun == "schema":
            yield Write("database")
    else:
        yield Write("session" if temporary else "database")


def _named(
    lexer: Lexer, kind: Literal["rows", "relation", "temporary", "function"], words: list[str], index: int
) -> Write:
    start = index
    while words[index] in _FILLER:
        index += 1
    name = lexer.name(words[index])
    # A table may be called `ignore` or `if`, and then the name was skipped.
    skipped_name = index > start and words[index] in _AFTER_A_NAME
    if not name or skipped_name or words[index + 1] == ".":
        return Write("database")
    return Write("temporary" if name[0] == "temp" and len(name) > 1 else kind, name)
