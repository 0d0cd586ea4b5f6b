"""A query cut into its CTEs, branches, clauses and joins.

The cuts are made between tokens, so every piece is the user's own text and knows its line. A syntax
tree has neither property, and one unknown function anywhere would lose the whole query.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import sqlglot
from sqlglot.errors import SqlglotError, TokenError

_CLAUSES = ("select", "from", "where", "group by", "having", "window", "qualify")
_TAIL = ("order by", "limit", "offset", "fetch")
_SET_OPERATORS = ("union", "except", "intersect", "minus")
_JOIN_WORDS = (
    "left", "right", "full", "inner", "outer", "cross", "natural", "semi", "anti", "asof", "positional",
)  # fmt: skip
_PIVOTS = ("pivot", "unpivot")
_QUERY_STARTS = ("select", "with", "from", "values", *_PIVOTS)
_SAMPLE_WORD = re.compile(r"\(|%|[\d.]+|percent|rows?|block|system|bernoulli|reservoir|repeatable|seed")


@dataclass(frozen=True)
class Piece:
    text: str
    line: int


@dataclass(frozen=True)
class FromItem:
    """A relation in a FROM clause, and how it is joined to those before it."""

    text: str  # without its alias
    line: int
    name: tuple[str, ...] = ()  # the parts of a table's name
    query: Query | None = None
    alias: str = ""  # as written
    rest: str = ""  # what follows the alias: a column list, a sample
    join: str = ""  # "left join", or ","
    on: Piece | None = None
    using: tuple[str, ...] = ()
    condition: str = ""  # the whole ON or USING clause


@dataclass(frozen=True)
class SelectOutline:
    distinct: str  # "", "distinct" or "distinct on (...)"
    items: list[Piece]
    sources: list[FromItem]
    clauses: dict[str, Piece]  # without their keywords; "tail" is ORDER BY and LIMIT, with theirs


@dataclass(frozen=True)
class Branch:
    operator: Piece  # what joins it to the branch before: "union all"
    query: Query


@dataclass(frozen=True)
class Cte:
    name: str
    written_name: str
    text: str  # the whole definition
    line: int
    query: Query
    hidden_because: str = ""  # why its rows cannot be followed into its query


@dataclass(frozen=True)
class Pivot:
    """A PIVOT or UNPIVOT, as a statement or after a table."""

    table: Piece
    clause: Piece  # as a whole query, on a table named `t`


@dataclass(frozen=True)
class Query:
    """Without `select`, `branches` or `pivot`, the query has a form that is not understood."""

    text: str  # what follows the CTEs
    line: int
    words: frozenset[str] = frozenset()  # every word in it and its CTEs, in lower case
    ctes: list[Cte] = field(default_factory=list)
    recursive: bool = False
    select: SelectOutline | None = None
    branches: list[Branch] = field(default_factory=list)
    pivot: Pivot | None = None

    @property
    def is_values(self) -> bool:
        return self.text.lower().startswith("values")


def outline(sql: str, dialect: str) -> Query:
    try:
        return _Cutter(sql, dialect).whole()
    except (SqlglotError, IndexError, KeyError, ValueError, StopIteration):
        return Query(sql, 1, frozenset(re.findall(r"\w+", sql.lower())))


def without_samples(sql: str, dialect: str) -> tuple[str, int | None]:
    """With every line in its place, and the line of the first sample."""
    try:
        cutter = _Cutter(sql, dialect)
    except (SqlglotError, IndexError):
        return sql, None
    spans = list(cutter.samples())
    for start, end in spans:
        first, last = cutter.tokens[start].start, cutter.tokens[end - 1].end + 1
        sql = sql[:first] + re.sub(r"[^\n]", " ", sql[first:last]) + sql[last:]
    return sql, cutter.line(spans[0][0]) if spans else None


def shorten(sql: str, width: int = 80) -> str:
    text = " ".join(re.sub(r"(?m)\s--\s.*$", "", sql).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


class _Cutter:
    """Methods take a half-open range of token positions."""

    def __init__(self, sql: str, dialect: str) -> None:
        self.sql = sql
        self.tokens = sqlglot.tokenize(sql, read=dialect)
        self.line_starts = [0, *(found.end() for found in re.finditer("\n", sql))]
        # With their quotes, so that neither a string nor a quoted name passes for a keyword.
        self.words = [" ".join(sql[token.start : token.end + 1].lower().split()) for token in self.tokens]
        self.closing: dict[int, int] = {}
        opened = []
        for at, word in enumerate(self.words):
            if word in ("(", "[", "{"):
                opened.append(at)
            elif word in (")", "]", "}"):
                self.closing[opened.pop()] = at
        if opened:
            raise TokenError("A bracket is not closed.")
        self.words.append("")

    def whole(self) -> Query:
        end = len(self.tokens)
        while self.words[end - 1] == ";":
            end -= 1
        return self.query(0, end)

    def text(self, start: int, end: int) -> str:
        return self.sql[self.tokens[start].start : self.tokens[end - 1].end + 1] if start < end else ""

    def line(self, at: int) -> int:
        return bisect_right(self.line_starts, self.tokens[at].start)

    def piece(self, start: int, end: int) -> Piece:
        return Piece(self.text(start, end), self.line(start))

    def word_set(self, start: int, end: int) -> frozenset[str]:
        return frozenset(token.text.lower() for token in self.tokens[start:end])

    def outermost(self, start: int, end: int) -> Iterator[int]:
        """The positions outside brackets at which a word can be a keyword."""
        at = start
        while at < end:
            if at == start or self.words[at - 1] not in (".", "as"):
                yield at
            at = self.closing.get(at, at) + 1

    def split(self, start: int, end: int) -> list[tuple[int, int]]:
        commas = [at for at in self.outermost(start, end) if self.words[at] == ","]
        return [(a + 1, b) for a, b in pairwise([start - 1, *commas, end]) if a + 1 < b]

    def query(self, start: int, end: int) -> Query:
        while self.words[start] == "(" and self.closing[start] == end - 1:
            start, end = start + 1, end - 1
        words = self.word_set(start, end)
        ctes: list[Cte] = []
        recursive = self.words[start : start + 2] == ["with", "recursive"]
        if self.words[start] == "with":
            start += recursive
            while not ctes or self.words[start] == ",":
                cte, start = self.cte(start + 1, end)
                ctes.append(cte)
        operators = [
            at
            for at in self.outermost(start, end)
            if self.words[at] in _SET_OPERATORS and not self.words[at - 1].endswith("*")
        ]
        branches = self.branches(start, end, operators) if operators else []
        select = (
            self.select(start, end) if not operators and self.words[start] in ("select", "from") else None
        )
        pivot = None
        if self.words[start] in _PIVOTS:
            clause = next(at for at in self.outermost(start, end) if self.words[at] in ("on", "using"))
            sql = f"{self.words[start]} t {self.text(clause, end)}"
            pivot = Pivot(self.piece(start + 1, clause), Piece(sql, self.line(clause)))
        return Query(self.text(start, end), self.line(start), words, ctes, recursive, select, branches, pivot)

    def samples(self) -> Iterator[tuple[int, int]]:
        for at, (before, word) in enumerate(pairwise(["", *self.words[:-1]])):
            is_called = word == "sample" and self.words[at + 1] in (
                "(",
                "bernoulli",
                "system",
                "row",
                "block",
            )
            if word == "tablesample" or (word == "sample" and before == "using") or is_called:
                end = at + 1
                while _SAMPLE_WORD.fullmatch(self.words[end]):
                    end = self.closing.get(end, end) + 1
                yield at - (before == "using"), end

    def cte(self, start: int, end: int) -> tuple[Cte, int]:
        keyword = next(at for at in self.outermost(start + 1, end) if self.words[at] == "as")
        opening = next(at for at in range(keyword, end) if self.words[at] == "(")
        after = self.closing[opening] + 1
        cte = Cte(
            self.tokens[start].text, self.text(start, start + 1), self.text(start, after), self.line(start),
            self.query(opening, after), "it names its columns in a list" if keyword > start + 1 else "",
        )  # fmt: skip
        return cte, after

    def branches(self, start: int, end: int, operators: list[int]) -> list[Branch]:
        end = next((at for at in self.outermost(operators[-1], end) if self.words[at] in _TAIL), end)
        branches = [Branch(Piece("", self.line(start)), self.query(start, operators[0]))]
        for at, stop in pairwise([*operators, end]):
            first = next(i for i in range(at, stop) if self.words[i] in ("(", *_QUERY_STARTS))
            operator = Piece(" ".join(self.words[at:first]), self.line(at))
            branches.append(Branch(operator, self.query(first, stop)))
        return branches

    def select(self, start: int, end: int) -> SelectOutline:
        starts: dict[str, int] = {}
        for at in self.outermost(start, end):
            word, before = self.words[at], self.words[at - 1]
            if word in _TAIL and "from" in starts and before not in ("with", ",", "where", "and", "or", "on"):
                starts["tail"] = at
                break
            is_comparison = word == "from" and before == "distinct" and self.words[at - 2] in ("is", "not")
            is_name = word == "window" and self.words[at + 2 : at + 4] != ["as", "("]
            if word in _CLAUSES and word not in starts and not is_comparison and not is_name:
                starts[word] = at
        stops = [*list(starts.values())[1:], end]
        ranges = {
            word: (at + (word != "tail"), stop)
            for (word, at), stop in zip(starts.items(), stops, strict=True)
        }
        distinct, items = "", [Piece("*", self.line(start))]
        if "select" in ranges:
            first, stop = ranges.pop("select")
            after = first + (self.words[first] in ("distinct", "all"))
            if self.words[after] == "on":
                after = self.closing[after + 1] + 1
            distinct = self.text(first, after) if self.words[first] == "distinct" else ""
            items = [self.piece(*item) for item in self.split(after, stop)]
        sources = self.sources(*ranges.pop("from")) if "from" in ranges else []
        clauses = {word: Piece(self.text(*span), self.line(starts[word])) for word, span in ranges.items()}
        return SelectOutline(distinct, items, sources, clauses)

    def sources(self, start: int, end: int) -> list[FromItem]:
        cuts = [(start, start)]  # where each join's words start, and where its relation does
        for at in self.outermost(start, end):
            if self.words[at] in (",", "join"):
                first = at
                while self.words[at] == "join" and self.words[first - 1] in _JOIN_WORDS:
                    first -= 1
                cuts.append((first, at + 1))
        stops = [*(first for first, _ in cuts[1:]), end]
        return [self.source(first, at, stop) for (first, at), stop in zip(cuts, stops, strict=True)]

    def source(self, join: int, start: int, end: int) -> FromItem:
        words = self.words
        stop = next(
            (
                at
                for at in self.outermost(start, end)
                if words[at] == "on" or words[at : at + 2] == ["using", "("]
            ),
            end,
        )
        query, name = None, []
        at = start + (words[start] == "lateral")
        if words[at] != "(":
            name = [self.tokens[at].text]
            at += 1
            while words[at] == ".":
                name.append(self.tokens[at + 1].text)
                at += 2
        if words[at] == "(" and at < stop:
            inner = next(word for word in words[at:] if word != "(")
            if at == start and inner in _QUERY_STARTS:
                query = self.query(at, self.closing[at] + 1)
            name, at = [], self.closing[at] + 1
        if self.tokens[start].token_type == sqlglot.TokenType.STRING:
            name = []
        if clause := next((i for i in self.outermost(at, stop) if words[i] in _PIVOTS), None):
            name, at = [], self.closing[words.index("(", clause)] + 1
            sql = f"select * from t {self.text(clause, at)}"
            pivot = Pivot(self.piece(start, clause), Piece(sql, self.line(clause)))
            whole = f"select * from {self.text(start, at)}"
            query = Query(whole, self.line(start), self.word_set(start, at), pivot=pivot)
        alias = at + (words[at] == "as")
        modifier = words[alias] in ("tablesample", "using", "for", "with", "at", "sample")
        after = alias + 1 if alias < stop and (alias > at or not modifier) else alias
        using = self.split(stop + 2, self.closing[stop + 1]) if stop < end and words[stop] == "using" else []
        return FromItem(
            text=self.text(start, at),
            line=self.line(start if words[join] == "," else join),
            name=tuple(part for written in name for part in written.split(".")),
            query=query,
            alias=self.text(alias, after),
            rest=self.text(after, stop),
            join=" ".join(words[join:start]),
            on=self.piece(stop + 1, end) if stop < end and words[stop] == "on" else None,
            using=tuple(self.tokens[first].text for first, _ in using),
            condition=self.text(stop, end),
        )
