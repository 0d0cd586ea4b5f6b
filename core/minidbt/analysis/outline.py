"""A query cut into its CTEs, branches, clauses and joins.

The cuts are made between tokens, so every fragment is the user's own text and knows its line. A syntax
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
_OUTER_JOIN_WORDS = ("left", "right", "full", "outer")
_JOIN_WORDS = (*_OUTER_JOIN_WORDS, "inner", "cross", "natural", "semi", "anti", "asof", "positional")
_PIVOTS = ("pivot", "unpivot")
_QUERY_STARTS = ("select", "with", "from", "values", *_PIVOTS)
_AFTER_SAMPLE = ("(", "bernoulli", "system", "row", "block")  # these tell the keyword from a name
_TABLE_MODIFIERS = ("tablesample", "using", "for", "with", "at", "sample")  # no alias, unless after AS

_SAMPLE_WORD = re.compile(r"\(|%|[\d.]+|percent|rows?|block|system|bernoulli|reservoir|repeatable|seed")


@dataclass(frozen=True)
class Fragment:
    """Some of the query's text, and the line on which it starts."""

    text: str
    line: int


@dataclass(frozen=True)
class FromItem:
    """A relation in a FROM clause, and how it is joined to those before it."""

    text: str  # without its alias
    line: int
    name: tuple[str, ...] = ()  # the parts of a table's name
    query: QueryOutline | None = None
    alias: str = ""  # as written
    rest: str = ""  # what follows the alias: a column list, a sample
    join: str = ""  # "left join", or ","
    on: Fragment | None = None
    using: tuple[str, ...] = ()
    condition: str = ""  # the whole ON or USING clause


@dataclass(frozen=True)
class SelectOutline:
    distinct: str  # "", "distinct" or "distinct on (...)"
    items: list[Fragment]
    sources: list[FromItem]
    clauses: dict[str, Fragment]  # without their keywords; "tail" is ORDER BY and LIMIT, with theirs


@dataclass(frozen=True)
class SetBranch:
    operator: Fragment  # what joins it to the branch before: "union all"
    query: QueryOutline


@dataclass(frozen=True)
class Cte:
    name: str
    written_name: str
    text: str  # the whole definition
    line: int
    query: QueryOutline
    unresolved_because: str = ""  # why its rows cannot be followed into its query


@dataclass(frozen=True)
class Pivot:
    """A PIVOT or UNPIVOT, as a statement or after a table."""

    table: Fragment
    clause: Fragment  # as a whole query, on a table named `t`


@dataclass(frozen=True)
class QueryOutline:
    """Without `select`, `branches` or `pivot`, the query has a form that is not understood."""

    text: str  # what follows the CTEs
    line: int
    words: frozenset[str] = frozenset()  # every word in it and its CTEs, in lower case
    ctes: list[Cte] = field(default_factory=list)
    recursive: bool = False
    select: SelectOutline | None = None
    branches: list[SetBranch] = field(default_factory=list)
    pivot: Pivot | None = None

    @property
    def is_values(self) -> bool:
        return self.text.lower().startswith("values")


def outline(sql: str, dialect: str) -> QueryOutline:
    """Never fails: SQL that cannot be cut gives an outline with no parts."""
    try:
        return _Outliner(sql, dialect).whole()
    except (SqlglotError, IndexError, KeyError, ValueError, StopIteration):
        return QueryOutline(sql, 1, frozenset(re.findall(r"\w+", sql.lower())))


def without_samples(sql: str, dialect: str) -> tuple[str, int | None]:
    """The SQL with blanks for its TABLESAMPLE clauses, so that no line moves, and the line of the first."""
    try:
        outliner = _Outliner(sql, dialect)
    except (SqlglotError, IndexError):
        return sql, None
    spans = list(outliner.samples())
    for start, end in spans:
        first = outliner.tokens[start].start
        last = outliner.tokens[end - 1].end + 1
        sql = sql[:first] + re.sub(r"[^\n]", " ", sql[first:last]) + sql[last:]
    first_line = outliner.line(spans[0][0]) if spans else None
    return sql, first_line


def shorten(sql: str, width: int = 80) -> str:
    """On one line, without its `--` comments, and cut to `width`."""
    text = " ".join(re.sub(r"(?m)\s--\s.*$", "", sql).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


class _Outliner:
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

    def whole(self) -> QueryOutline:
        end = len(self.tokens)
        while self.words[end - 1] == ";":
            end -= 1
        return self.query(0, end)

    def text(self, start: int, end: int) -> str:
        return self.sql[self.tokens[start].start : self.tokens[end - 1].end + 1] if start < end else ""

    def line(self, at: int) -> int:
        return bisect_right(self.line_starts, self.tokens[at].start)

    def fragment(self, start: int, end: int) -> Fragment:
        return Fragment(self.text(start, end), self.line(start))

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
        """The ranges between the commas that are outside brackets."""
        commas = [at for at in self.outermost(start, end) if self.words[at] == ","]
        return [(a + 1, b) for a, b in pairwise([start - 1, *commas, end]) if a + 1 < b]

    def query(self, start: int, end: int) -> QueryOutline:
        while self.words[start] == "(" and self.closing[start] == end - 1:
            start = start + 1
            end = end - 1
        words = self.word_set(start, end)
        ctes: list[Cte] = []
        recursive = self.words[start : start + 2] == ["with", "recursive"]
        if self.words[start] == "with":
            if recursive:
                start += 1
            while not ctes or self.words[start] == ",":
                cte, start = self.cte(start + 1, end)
                ctes.append(cte)
        # In `select * except (a)`, the word is no operator.
        operators = [
            at
            for at in self.outermost(start, end)
            if self.words[at] in _SET_OPERATORS and not self.words[at - 1].endswith("*")
        ]
        branches = []
        select = None
        if operators:
            branches = self.branches(start, end, operators)
        elif self.words[start] in ("select", "from"):
            select = self.select(start, end)
        pivot = None
        if self.words[start] in _PIVOTS:
            clause = next(at for at in self.outermost(start, end) if self.words[at] in ("on", "using"))
            sql = f"{self.words[start]} t {self.text(clause, end)}"
            pivot = Pivot(self.fragment(start + 1, clause), Fragment(sql, self.line(clause)))
        return QueryOutline(
            self.text(start, end), self.line(start), words, ctes, recursive, select, branches, pivot
        )

    def samples(self) -> Iterator[tuple[int, int]]:
        """The range of each TABLESAMPLE, USING SAMPLE and SAMPLE clause."""
        for at, (before, word) in enumerate(pairwise(["", *self.words[:-1]])):
            is_sample = word == "sample" and (before == "using" or self.words[at + 1] in _AFTER_SAMPLE)
            if is_sample or word == "tablesample":
                start = at - 1 if before == "using" else at
                end = at + 1
                while _SAMPLE_WORD.fullmatch(self.words[end]):
                    end = self.closing.get(end, end) + 1
                yield start, end

    def cte(self, start: int, end: int) -> tuple[Cte, int]:
        """The CTE whose name is at `start`, and the position after it."""
        keyword = next(at for at in self.outermost(start + 1, end) if self.words[at] == "as")
        opening = next(at for at in range(keyword, end) if self.words[at] == "(")
        after = self.closing[opening] + 1
        has_column_list = keyword > start + 1
        cte = Cte(
            name=self.tokens[start].text,
            written_name=self.text(start, start + 1),
            text=self.text(start, after),
            line=self.line(start),
            query=self.query(opening, after),
            unresolved_because="it names its columns in a list" if has_column_list else "",
        )
        return cte, after

    def branches(self, start: int, end: int, operators: list[int]) -> list[SetBranch]:
        end = next((at for at in self.outermost(operators[-1], end) if self.words[at] in _TAIL), end)
        branches = [SetBranch(Fragment("", self.line(start)), self.query(start, operators[0]))]
        for at, stop in pairwise([*operators, end]):
            first = next(i for i in range(at, stop) if self.words[i] in ("(", *_QUERY_STARTS))
            operator = Fragment(" ".join(self.words[at:first]), self.line(at))
            branches.append(SetBranch(operator, self.query(first, stop)))
        return branches

    def clause_starts(self, start: int, end: int) -> dict[str, int]:
        """The position of each clause's keyword, in the order of the text."""
        starts: dict[str, int] = {}
        for at in self.outermost(start, end):
            word = self.words[at]
            before = self.words[at - 1]
            if word in _TAIL and "from" in starts and before not in ("with", ",", "where", "and", "or", "on"):
                starts["tail"] = at
                break
            is_comparison = word == "from" and before == "distinct" and self.words[at - 2] in ("is", "not")
            is_name = word == "window" and self.words[at + 2 : at + 4] != ["as", "("]
            if word in _CLAUSES and word not in starts and not is_comparison and not is_name:
                starts[word] = at
        return starts

    def select(self, start: int, end: int) -> SelectOutline:
        starts = self.clause_starts(start, end)
        stops = [*list(starts.values())[1:], end]
        ranges = {}
        for (word, at), stop in zip(starts.items(), stops, strict=True):
            first = at if word == "tail" else at + 1  # only the tail keeps its keywords
            ranges[word] = first, stop
        distinct = ""
        items = [Fragment("*", self.line(start))]
        if "select" in ranges:
            first, stop = ranges.pop("select")
            after = first + 1 if self.words[first] in ("distinct", "all") else first
            if self.words[after] == "on":
                after = self.closing[after + 1] + 1
            distinct = self.text(first, after) if self.words[first] == "distinct" else ""
            items = [self.fragment(*item) for item in self.split(after, stop)]
        sources = self.sources(*ranges.pop("from")) if "from" in ranges else []
        clauses = {word: Fragment(self.text(*span), self.line(starts[word])) for word, span in ranges.items()}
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

    def condition_start(self, start: int, end: int) -> int:
        """The position of a join's ON or USING, or `end` if it has neither."""
        for at in self.outermost(start, end):
            if self.words[at] == "on" or self.words[at : at + 2] == ["using", "("]:
                return at
        return end

    def source(self, join: int, start: int, end: int) -> FromItem:
        """One item of a FROM clause. The words of its join run from `join` to `start`."""
        words = self.words
        stop = self.condition_start(start, end)
        query = None
        name = []
        at = start + 1 if words[start] == "lateral" else start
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
            name = []
            at = self.closing[at] + 1
        if self.tokens[start].token_type == sqlglot.TokenType.STRING:
            name = []
        clause = next((i for i in self.outermost(at, stop) if words[i] in _PIVOTS), None)
        if clause:
            name = []
            at = self.closing[words.index("(", clause)] + 1
            sql = f"select * from t {self.text(clause, at)}"
            pivot = Pivot(self.fragment(start, clause), Fragment(sql, self.line(clause)))
            whole = f"select * from {self.text(start, at)}"
            query = QueryOutline(whole, self.line(start), self.word_set(start, at), pivot=pivot)
        has_as = words[at] == "as"
        alias = at + 1 if has_as else at
        has_alias = alias < stop and (has_as or words[alias] not in _TABLE_MODIFIERS)
        after = alias + 1 if has_alias else alias
        on = None
        using = []
        if stop < end and words[stop] == "on":
            on = self.fragment(stop + 1, end)
        elif stop < end:
            using = self.split(stop + 2, self.closing[stop + 1])
        return FromItem(
            text=self.text(start, at),
            line=self.line(start if words[join] == "," else join),
            name=tuple(part for written in name for part in written.split(".")),
            query=query,
            alias=self.text(alias, after),
            rest=self.text(after, stop),
            join=" ".join(words[join:start]),
            on=on,
            using=tuple(self.tokens[first].text for first, _ in using),
            condition=self.text(stop, end),
        )
