"""Keys that are near misses of real ones. Most get a warning; those that would spoil rows fail their node."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from minidbt.errors import Problem
from minidbt.parse.configs import KNOWN_KEYS, could_be
from minidbt.resources.nodes import REFABLE_KINDS, Json, Mistake, Node, Occasion

_LEAST_LIKENESS = 0.86  # as difflib's ratio
# Words that people write for a config, however unlike it they are.
# `primary_key` is not among these, since it is a config of ClickHouse and others.
_OTHER_WORDS = {
    "materialization": "materialized",
    "materialisation": "materialized",
    "merge_key": "unique_key",
    "unique_id": "unique_key",
    "unique_column": "unique_key",
}

# Without these, a node is built in the wrong place, without its hooks, or open to all.
_EVERY_BUILD = """
    database schema alias pre_hook post_hook sql_header
    secure view_security row_access_policy grant_access_to kms_key_name
"""
_SEEDS = "column_types delimiter"
_SNAPSHOTS = """
    unique_key strategy updated_at check_cols target_database target_schema hard_deletes
    invalidate_hard_deletes dbt_valid_to_current snapshot_meta_column_names
"""
# These decide which rows an incremental model adds and replaces. Its first build does not read them.
_INCREMENTS = """
    unique_key on_schema_change incremental_strategy incremental_predicates predicates partition_by partitions
    merge_update_columns merge_exclude_columns merge_update_condition merge_update_set_expressions
    merge_insert_condition merge_on_using_columns lookback
"""


@lru_cache(maxsize=1000)
def meant_key(written: str, known: frozenset[str] = KNOWN_KEYS) -> str | None:
    """The known key that `written` is a near miss of, if any.

    Users may add keys of their own, so only one wrong letter, or a few in a long key, is a near miss.
    """
    from difflib import SequenceMatcher, get_close_matches

    if written in known:
        return None
    spelling = written.lower().replace("-", "_")
    spelling = _OTHER_WORDS.get(spelling, spelling)
    for key in get_close_matches(spelling, known, n=1, cutoff=0.8):
        one_wrong_letter = (len(key) - 1) / len(key)
        if SequenceMatcher(None, key, spelling).ratio() >= min(_LEAST_LIKENESS, one_wrong_letter):
            return key
    return None


def meant_config(written: object, value: Any) -> str | None:
    """Like `meant_key`, but None if that config could not take the value: the key is then the user's own."""
    meant = meant_key(str(written))
    return meant if meant and could_be(meant, value) else None


def unknown_key(what: str, written: object, meant: str, file: str, line: int | None) -> Problem:
    return Problem(f"Unknown {what} '{written}'.", file, line, f"Did you mean '{meant}'?", "MisspeltKey")


def misspelt_configs(layers: Sequence[Json]) -> Iterator[tuple[str, str]]:
    """Each near miss and the key that it stands for, unless that is set beside it or in a stronger layer."""
    for index, layer in enumerate(layers):
        for written in sorted(layer.keys() - KNOWN_KEYS, key=str):
            meant = meant_config(written, layer[written])
            if meant and not any(sets(stronger, meant) for stronger in layers[index:]):
                yield written, meant


def is_read_by(written: str, templates: Iterable[str]) -> bool:
    """Whether a template asks `config` for the key, which is then no misspelling."""
    key = re.escape(written)
    reading = re.compile(rf"""config(\.{key}\b|(\.(get|require)\(|\[)\s*['"]{key}['"])""")
    return any(written in template and reading.search(template) for template in templates)


def occasion_of(node: Node, meant: str, value: Any) -> Occasion | None:
    """When the node must fail because the config `meant` is not in force. None if a warning is enough."""
    if meant == "event_time":
        return "batches"
    if node.kind not in REFABLE_KINDS:
        return None
    of_this_kind = {"seed": _SEEDS, "snapshot": _SNAPSHOTS}.get(node.kind, "")
    harmful = _EVERY_BUILD.split() + of_this_kind.split()
    if meant.replace("-", "_") in harmful or (meant == "location" and node.materialized == "external"):
        return "build"
    if meant == "materialized" and value == "incremental":
        return None if node.materialized == "incremental" else "rebuild"
    if node.materialized != "incremental":
        return None
    if meant == "full_refresh":
        return "increment" if value is True else "full refresh"
    return "increment" if meant in _INCREMENTS.split() else None


def as_mistake(warning: Problem, meant: str, occasion: Occasion) -> Mistake:
    """The warning about a key, as an error that fails its node on that occasion."""
    message = f"{warning.message} Building without '{meant}' could store wrong rows, or lose or expose some."
    hint = warning.hint
    if warning.name == "MisspeltKey":
        hint = f"{hint} A key of your own goes under `meta`."
    return Mistake(Problem(message, warning.path, warning.line, hint), occasion, meant)


def sets(layer: Json, key: str) -> bool:
    """Whether the layer has the key, with hyphens or with underscores."""
    return key.replace("-", "_") in layer or key.replace("_", "-") in layer
