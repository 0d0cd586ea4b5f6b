"""Takes a second look when a trace ends in stored rows.

An input is at fault when a few of its rows are unlike the others. When nearly all are so, the input is
what it always was, and a model has misread it.
"""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from minidbt.analysis.keys import snapshot_column
from minidbt.analysis.rowsets import Stored
from minidbt.analysis.select import Select
from minidbt.debugger.explanations import show_list
from minidbt.debugger.tracing.duplicates.intended_keys import (
    are_copies,
    declares_key,
    has_other_key,
    looks_like_key,
    name_words,
    names_key_of,
    same_key,
)
from minidbt.debugger.tracing.duplicates.ranks import grains
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import read
from minidbt.debugger.tracing.suspect_rows import flag
from minidbt.resources.findings import Cause

_KEY_MAKERS = (exp.MD5, exp.MD5Digest, exp.SHA, exp.SHA2, exp.Concat, exp.ConcatWs, exp.DPipe)


def reconsider(finding: Finding) -> Finding:
    if not isinstance(finding.block, Stored) or not finding.path or same_key(finding) != list(finding.path):
        return finding
    last = finding.path[-1]
    if finding.cause == "history" and last.kind == "duplicate" and last.block.node.kind == "snapshot":
        return _reads_all_versions(finding) or finding
    if finding.cause == "input" and last.kind == "duplicate" and not declares_key(last):
        return _not_a_key(finding)
    if finding.cause == "input" and last.kind == "value" and last.is_widespread:
        why = (
            f"nearly all its rows would fail the test ({show_list(last.focus)} {last.examples}), so none of "
            "them is to blame; a model may fail to convert the values, or the test expect the wrong ones"
        )
        return _wrong_column(finding) or Finding("unknown", last.block, why, path=finding.path)
    return finding


def _selects(finding: Finding) -> list[tuple[int, Fault, Select]]:
    """The path's steps in models, from the input downstream."""
    steps = reversed(list(enumerate(finding.path)))
    return [(at, f, f.block) for at, f in steps if isinstance(f.block, Select) and not f.block.node.is_test]


def _moved(finding: Finding, at: int, cause: Cause, sentence: str, line: int) -> Finding:
    return Finding(cause, finding.path[at].block, sentence, line, finding.evidence, finding.path[: at + 1])


def _reads_all_versions(finding: Finding) -> Finding | None:
    last = finding.path[-1]
    ended = snapshot_column(last.block.node, "dbt_valid_to")
    readers = [step for step in _selects(finding) if step[2].node is not last.block.node]
    if not readers or ended.lower() in map(str.lower, last.columns):
        return None
    at, fault, select = readers[0]
    source = next((source for source in select.sources if source.block is last.block), select.sources[0])
    sentence = (
        f"{select.place} reads every version of {show_list(fault.focus)} {fault.examples} in the snapshot "
        f"{last.block.place}; {ended} tells the current one"
    )
    return _moved(finding, at, "history", sentence, select.scope.source_line(source.item.line))


def _wrong_column(finding: Finding) -> Finding | None:
    """The select to blame, if it gives a column a name that fits another column of the input."""
    last = finding.path[-1]
    for at, fault, select in _selects(finding) if len(last.focus) == 1 else ():
        words = set(name_words(fault.focus[0]))
        if not words.isdisjoint(name_words(last.focus[0])) or fault.focus[0].lower() == last.focus[0].lower():
            continue
        if fitting := [name for name in last.block.columns if set(name_words(name)) == words]:
            output = select.output(fault.focus[0])
            sentence = (
                f"In {select.place}, {output.name} is {last.focus[0]} of {last.block.place}, which also has "
                f"the column {fitting[0]}"
            )
            return _moved(finding, at, "expression", sentence, output.line)
    return None


def _not_a_key(finding: Finding) -> Finding:
    last = finding.path[-1]
    table, names = last.block, show_list(last.focus)
    has_own_key, is_usual = has_other_key(last), _usually_repeats(last)
    if has_own_key and len(last.focus) == 1 and not looks_like_key(last):
        for at, fault, select in _selects(finding):
            if names_key_of(fault.focus[0], table.node) and not names_key_of(last.focus[0], table.node):
                output = select.output(fault.focus[0])
                sentence = (
                    f"In {select.place}, {output.name} is {names} of {table.place}, which is not its key"
                )
                return _moved(finding, at, "expression", sentence, output.line)
    if is_usual and (maker := _key_maker(finding)):
        return maker
    if is_usual and not looks_like_key(last):
        why = (
            f"it has several rows for many values of {names}, so a model on the way fails to group them "
            "or to keep one, or the test has the wrong key"
        )
        return Finding("unknown", table, why, path=finding.path)
    if has_own_key and not looks_like_key(last):
        remark = f"; {table.place} has another key, so a model may be missing a grouping"
        return replace(finding, sentence=finding.sentence + remark)
    return finding


def _usually_repeats(fault: Fault) -> bool:
    """Not where whole rows were loaded twice."""
    keys = ", ".join(fault.quoted(fault.focus))
    copies = f"select count(*) as copies from {fault.block.from_sql} group by {keys}"
    totals = f"select count(*), sum(copies), sum({flag('copies > 1')}) from ({copies}) as counted"
    every, rows, repeated = read(fault.block, totals)[0][0]
    surplus = rows - every
    is_common = (surplus > 1 and repeated * 2 > every) or (repeated > 2 and surplus * 3 >= rows)
    return is_common and not are_copies(fault)


def _key_maker(finding: Finding) -> Finding | None:
    """What should have made the key unique, in the first model that says that it is."""
    last = finding.path[-1]
    models = [fault for fault in finding.path if not fault.block.node.is_test]
    owner = next(filter(declares_key, reversed(models)), models[0]).block.node
    repeats = f"{last.block.place} has several rows for {show_list(last.focus)} {last.examples}"
    for at, fault, select in reversed(_selects(finding)):
        if select.node.unique_id != owner.unique_id:
            continue
        for grain, line in grains(fault, select):
            columns = show_list(name for _, name in select.references(*grain))
            sentence = f"{select.place} keeps one row for each {columns}, and {repeats}"
            return _moved(finding, at, "grouping", sentence, select.scope.source_line(line))
        for output in map(select.output, fault.focus):
            if output.expression.find(*_KEY_MAKERS):
                columns = show_list(name for _, name in select.references(output.expression))
                sentence = (
                    f"In {select.place}, the key {output.name} is made only of {columns}, and {repeats}"
                )
                return _moved(finding, at, "expression", sentence, output.line)
    return None
