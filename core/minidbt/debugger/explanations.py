"""The sentence for each cause in `causes.py`. Words are chosen last, and nothing reads them back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, assert_never

from minidbt.analysis.outline import shorten
from minidbt.debugger import causes
from minidbt.debugger.causes import Cause, Examples, FaultKind, LineIn
from minidbt.resources.nodes import Node

NOTHING_FAILS = "The test finds no failing rows now, so there is nothing to follow."
_FULL_REFRESH = "A build with --full-refresh mends the table"
_FOLDING_VERBS = {
    "group by": "groups by",
    "distinct": "selects distinct",
    "first row": "keeps one row for each",
}


def explain(cause: Cause, node: Node, place: str) -> str:
    """The explanation of a trace that ends at `place`, which is `node` or one of its CTEs."""
    sentence = _sentence(cause, node, place)
    if node.is_test:
        return f"Nothing can be followed into a model: {sentence}."
    if isinstance(cause, causes.UnknownCause):
        return f"The trace stops at {place}: {sentence}."
    return f"{sentence}."


def explain_no_start(cause: causes.CannotFollow | causes.QueryFailed, test: Node) -> str:
    """The explanation of a trace that could not take its first step."""
    return f"Nothing can be followed: {_sentence(cause, test, test.label)}."


def _sentence(cause: Cause, node: Node, place: str) -> str:
    """Without its full stop."""
    within = "in the test itself," if node.is_test else f"In {place},"
    match cause:
        case causes.GroupsTooFinely(folding, grain, key, differing):
            return (
                f"{place} {_FOLDING_VERBS[folding]} {_few(grain)}, "
                f"so {_named(key)} comes once for each {show_list(differing[:3])}"
            )
        case causes.KeepsTies(grain, key):
            return (
                f"{place} ranks the rows of each {_few(grain)}, "
                f"and keeps all that tie for {_values(key.rows)}"
            )
        case causes.KeepsSeveralRanks(ranks, partition, key):
            return (
                f"{place} keeps the first {ranks} rows of each {show_list(partition)}, "
                f"so {_named(key)} repeats"
            )
        case causes.KeepsOneRowOfOtherKey(grain, table, repeated):
            return (
                f"{place} keeps one row for each {show_list(grain)}, "
                f"and {table} has several rows for {_named(repeated)}"
            )
        case causes.SubtotalsRepeatKey(group_by, key):
            return f"{place} groups by {_code(group_by)}, so {_named(key)} comes at more than one level"
        case causes.SubtotalsMakeNull(group_by, column):
            return f"{place} groups by {_code(group_by)}, so {column} is null in totals"

        case causes.JoinRepeatsRows():
            return f"{within} {_join_repeats_rows(cause)}"
        case causes.FunctionMakesRows(expression):
            return f"{within} {_code(expression)} makes several rows of one"
        case causes.OuterJoinFindsNothing():
            return _outer_join_finds_nothing(cause, place)
        case causes.BranchesOverlap(key, branches):
            origins = show_list(map(_branch, branches[:4]))
            return f"The branches of the union in {place} overlap: {_named(key)} comes {origins}"

        case causes.JoinDropsKeys(join, joined):
            return f"{within} the {join.replace(',', 'join')} to {joined} drops {_keys(cause.keys)}"
        case causes.WhereDropsKeys(condition):
            return f"{within} the filter {_code(condition)} drops {_keys(cause.keys)}"
        case causes.ClauseDropsKeys(text, keyword):
            clause = f"`{keyword} {shorten(text)}`" if keyword else _code(text)
            return f"{within} {clause} drops {_keys(cause.keys)}"
        case causes.SetOperationDropsKeys(operator):
            return f"The {operator} in {place} drops {_keys(cause.keys)}"
        case causes.SampleDropsKeys():
            return f"The sample in {place} drops {_keys(cause.keys)}"

        case causes.MakesBadValue():
            return f"{within} {_makes_bad_value(cause)}"
        case causes.ColumnsDisagree(expression, others, compared):
            return (
                f"{within} {_code(expression)} does not agree with {show_list(others)}: "
                f"{show_list(compared.columns)} are {_values(compared.rows)}"
            )
        case causes.MergesKeys():
            return f"{within} {_merges_keys(cause)}"
        case causes.KeyFromRepeatingColumn(column, inputs, source):
            return (
                f"{within} {column} comes from {show_list(inputs)} of {source}, "
                "which is the same in several rows"
            )
        case causes.KeyFromOtherColumn(column, inputs, table):
            return f"{within} {column} is {show_list(inputs)} of {table}, which is not its key"
        case causes.KeyOfTooFewColumns(column, inputs, table, repeated):
            return (
                f"{within} the key {column} is made only of {show_list(inputs)}, "
                f"and {table} has several rows for {_named(repeated)}"
            )
        case causes.NumberingRestarts(expression, partition):
            return f"{within} {_code(expression)} starts again for each {show_list(partition)}"
        case causes.RanksTie(expression):
            return f"{within} {_code(expression)} gives rows that tie the same rank"
        case causes.ChangesKeys(expression, keys):
            return f"{within} {_code(expression)} changes the key {_values(keys)}"
        case causes.ReadsWrongColumn(column, read, table, fitting):
            return f"{within} {column} is {read} of {table}, which also has the column {fitting}"
        case causes.BranchLacksColumn(branch, column):
            return f"{within} the branch {_branch(branch)} has no column {column}"
        case causes.BranchesMisaligned(line, found, expected):
            return (
                f"The union in {place} pairs columns by position, "
                f"and the branch on line {line} has {found} where the first has {expected}"
            )

        case causes.BadSourceRows(fault, examples):
            rows = _offending_rows(fault, examples)
            if fault == "null":
                rows = f"rows in which {show_list(examples.columns)} is null"
            return f"The source {node.label} has {rows}{_input_remarks(cause, place)}"
        case causes.BadSeedLines():
            return _bad_seed_lines(cause, node.file) + _input_remarks(cause, place)
        case causes.BadValuesList(fault, examples):
            how = "more than once" if fault == "duplicate" else "written out"
            return f"The list of values in {place} has {_named(examples)} {how}{_input_remarks(cause, place)}"

        case causes.StoredByEarlierRuns():
            return f"{_from_earlier_runs(cause, node)}{_unique_key_remark(cause)}. {_FULL_REFRESH}"
        case causes.StoredBySnapshot():
            return f"The snapshot {_from_earlier_runs(cause, node)}"
        case causes.SkippedByIncrementalRuns(keys):
            return f"The incremental runs of {place} skip {_values(keys)}. {_FULL_REFRESH}"
        case causes.ReadsAllVersions(key, snapshot, valid_to):
            return (
                f"{place} reads every version of {_named(key)} in the snapshot {snapshot}; "
                f"{valid_to} tells the current one"
            )

        case causes.CannotFollow(reason):
            return reason
        case causes.QueryFailed(message):
            first_line = message.strip().partition("\n")[0]
            return f"a query on it failed ({first_line})"
        case causes.NearlyAllRowsFail(examples):
            return (
                f"nearly all its rows would fail the test ({_named(examples)}), so none of them is to blame; "
                "a model may fail to convert the values, or the test expect the wrong ones"
            )
        case causes.KeyUsuallyRepeats(columns):
            return (
                f"it has several rows for many values of {show_list(columns)}, so a model on the way fails "
                "to group them or to keep one, or the test has the wrong key"
            )
    assert_never(cause)


def _join_repeats_rows(cause: causes.JoinRepeatsRows) -> str:
    join = "the join"
    condition = shorten(cause.condition)
    if condition and not condition.endswith("…"):  # half a condition would mislead
        join += f" {condition}"
    which = f"for {_named(cause.repeated)}" if cause.repeated else "that match"
    text = f"{join} repeats {show_list(cause.key)}, because {cause.joined} has several rows {which}"
    if cause.forgotten_column:
        text += f", one for each {cause.forgotten_column}"
    return text


def _outer_join_finds_nothing(cause: causes.OuterJoinFindsNothing, place: str) -> str:
    join = cause.join.removeprefix("natural ").replace(" outer", "")
    text = f"The {join} in {place} finds no row of {cause.joined}"
    if cause.keys:
        text += f" for {_named(cause.keys)}"
    if cause.filter:
        text += f" (filtered out in {cause.filter.place}, line {cause.filter.line})"
    return f"{text}, so {cause.column} is null"


def _makes_bad_value(cause: causes.MakesBadValue) -> str:
    subject = show_column(cause.column, cause.expression)
    if cause.part is not None:
        subject = f"`{shorten(cause.part, 40)}` within {subject}"
    text = f"{subject} gives {_values(cause.results)}"
    if cause.inputs:
        verb = "is" if len(cause.inputs.columns) == 1 else "are"
        text += f" where {show_list(cause.inputs.columns)} {verb} {_values(cause.inputs.rows)}"
    return text


def _merges_keys(cause: causes.MergesKeys) -> str:
    if not cause.inputs:
        given = "every row"
    elif cause.of_nulls:
        given = f"every null in {show_list(cause.inputs)}"
    else:
        given = f"different values of {show_list(dict.fromkeys(cause.inputs))}"
    return f"{_code(cause.expression)} gives the same key, {_values(cause.key.rows)}, for {given}"


def _bad_seed_lines(cause: causes.BadSeedLines, file: str) -> str:
    lines = [str(line) for line in cause.lines]
    if cause.has_more_lines:
        lines.append("others")
    if len(lines) > 1:
        text = f"Lines {show_list(lines)} of {file} have "
    else:
        text = f"Line {lines[0]} of {file} has "
    if cause.fault == "null":
        text += f"no {show_list(cause.first.columns)}"
    elif cause.fault == "duplicate":
        text += f"the same {show_list(cause.first.columns)}, {_values(cause.first.rows)}"
    else:
        text += _named(cause.first)
    if cause.other_values:
        text += f" (and other lines have {_values(cause.other_values)})"
    return text


def _input_remarks(cause: causes.BadInput, place: str) -> str:
    text = ""
    if cause.lacking_parent:
        text += f", for which {cause.lacking_parent} has no row"
    if cause.has_other_key:
        text += f"; {place} has another key, so a model may be missing a grouping"
    return text


def _from_earlier_runs(cause: causes.StoredByEarlierRuns | causes.StoredBySnapshot, node: Node) -> str:
    rows = _offending_rows(cause.fault, cause.examples)
    return f"{node.label} has {rows} from earlier runs, though its SQL selects no such rows now"


def _unique_key_remark(cause: causes.StoredByEarlierRuns) -> str:
    if cause.fault != "duplicate":
        return ""
    if cause.unique_key:
        return f"; a run replaces only rows with the same {show_list(cause.unique_key)}"
    return "; without a unique_key, a run adds again each row that it selects again"


def _offending_rows(fault: FaultKind, examples: Examples) -> str:
    if fault == "null":
        return f"rows with no {show_list(examples.columns)}"
    if fault == "duplicate":
        return f"several rows for {_named(examples)}"
    return _named(examples)


def show_list(words: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def show_column(name: str, expression: str) -> str:
    """A column of a SELECT: its expression or, if it comes from a star and has none, its name."""
    return _code(expression) if expression else name


def _code(sql: str) -> str:
    return f"`{shorten(sql)}`"


def _few(columns: Sequence[str]) -> str:
    return show_list(columns) if len(columns) <= 5 else f"{len(columns)} columns"


def _branch(branch: LineIn) -> str:
    if branch.place is None:
        return f"from line {branch.line}"
    return f"from {branch.place} (line {branch.line})"


def _named(examples: Examples) -> str:
    """Such as "order_id 1, 2 and 3"."""
    return f"{show_list(examples.columns)} {_values(examples.rows)}"


def _keys(rows: Sequence[tuple[Any, ...]]) -> str:
    noun = "key" if len(rows) == 1 else "keys"
    return f"the {noun} {_values(rows)}"


def _values(rows: Iterable[tuple[Any, ...]]) -> str:
    """The first three that differ."""
    shown = list(dict.fromkeys(map(_row, rows)))
    if len(shown) > 3:
        shown[3:] = ["others"]
    return show_list(shown)


def _row(row: tuple[Any, ...]) -> str:
    text = ", ".join(map(_value, row))
    return f"({text})" if len(row) > 1 else text


def _value(value: Any) -> str:
    if value is None:
        return "null"
    if not isinstance(value, str):
        return str(value)
    if len(value) > 40:
        value = f"{value[:39]}…"
    return repr(value)
