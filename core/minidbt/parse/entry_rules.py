"""What dbt refuses in the YAML entry of a model, seed or snapshot, whether or not there is such a node."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from minidbt.errors import did_you_mean
from minidbt.parse.entries import Entries
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json


def refuse_configs_given_twice(entries: Entries, entry: Json, beside_config: Iterable[str]) -> None:
    """`beside_config` are the configs that may stand either under `config` or beside it."""
    config = entry.get("config")
    if not isinstance(config, dict):
        return
    for key in beside_config:
        if key in entry and key in config:
            message = f"'{key}' is given both under config and beside it."
            raise entries.error(entry, f"{key}:", message, "Keep it under config.")


def check_versions(entries: Entries, name: str, versions: Sequence[Json]) -> None:
    seen = set()
    for version in versions:
        number = str(version["v"])
        if number in seen:
            raise entries.error(version, "v:", f"'{name}' lists the version {number} twice.")
        seen.add(number)
        columns = entries.list_of(version, "columns")
        rules = [column for column in columns if isinstance(column, dict) and "include" in column]
        if len(rules) > 1:
            raise entries.error(rules[1], "include", "A version's columns may have only one 'include'.")


def check_time_spine(entries: Entries, entry: Json, with_columns: Json) -> None:
    """`with_columns` is the entry, or that of the model's `latest_version`."""
    spine = entries.optional_mapping(entry, "time_spine")
    if not spine:
        return
    standard = spine.get("standard_granularity_column")
    if standard is None:
        raise entries.error(entry, "time_spine", "A time spine needs a 'standard_granularity_column'.")
    columns = {entries.text(column, "name"): column for column in entries.named(with_columns, "columns")}
    custom = [item for item in as_list(spine.get("custom_granularities")) if isinstance(item, dict)]
    for name in (standard, *(item.get("column_name") or item.get("name") for item in custom)):
        if str(name) not in columns:
            message = f"The time spine names the column '{name}', which is not under the model's 'columns'."
            raise entries.error(entry, "time_spine", message, did_you_mean(str(name), columns))
    column = columns[str(standard)]
    if not entries.value(column, "granularity"):
        message = f"The time spine's column '{standard}' needs a granularity."
        raise entries.error(column, "name", message, "For example, granularity: day")
