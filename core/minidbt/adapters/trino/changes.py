"""How Trino changes a table's rows: merge, delete and insert."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.changes import DEST, SOURCE, MergingChanges, insert_clause


class TrinoChanges(MergingChanges):
    def delete_and_insert(
        self, target: str, source: str, columns: Sequence[str], keys: Sequence[str], predicates: Sequence[str]
    ) -> list[str]:
        """One merge, because a transaction cannot hold two writes. Marker rows do the deleting."""
        if not keys and not predicates:
            return [self.insert(target, source, columns)]
        # The source's columns are renamed, so that a bare name in a key or predicate means the target's.
        key_names = [f"dbt_key_{n}" for n in range(len(keys))]
        value_names = [f"dbt_value_{n}" for n in range(len(columns))]
        marker_values = ["true", *keys, *(["null"] * len(columns))]
        markers = f"select distinct {', '.join(marker_values)}"
        if keys:  # without any, one marker deletes all that the predicates pick
            markers += f" from {source}"
        row_values = ["false", *(["null"] * len(keys)), *columns]
        rows = f"select {', '.join(row_values)} from {source}"
        pairs = [f"({key}) = {SOURCE}.{name}" for key, name in zip(keys, key_names, strict=True)]
        on = " and ".join([f"{SOURCE}.dbt_deletes", *pairs, *(f"({predicate})" for predicate in predicates)])
        return [
            f"merge into {target} as {DEST}\n"
            f"using ({markers} union all {rows})\n"
            f"as {SOURCE} ({', '.join(['dbt_deletes', *key_names, *value_names])})\n"
            f"on {on}\nwhen matched then delete\n"
            f"when not matched and not {SOURCE}.dbt_deletes then {insert_clause(columns, value_names)}"
        ]
