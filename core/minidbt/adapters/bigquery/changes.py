"""How BigQuery changes a table's rows: merge, delete and insert."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.changes import DEST, SOURCE, MergingChanges, insert_clause
from minidbt.adapters.bigquery.configs import BigQueryConfig
from minidbt.errors import ProjectError
from minidbt.resources.nodes import Json


class BigQueryChanges(MergingChanges):
    def delete_and_insert(
        self, target: str, source: str, columns: Sequence[str], keys: Sequence[str], predicates: Sequence[str]
    ) -> list[str]:
        if keys or not predicates:
            # Several keys are compared as one struct.
            key = [f"struct({', '.join(keys)})"] if len(keys) > 1 else keys
            return super().delete_and_insert(target, source, columns, key, predicates)
        return [_overwrite(target, source, columns, " and ".join(f"({p})" for p in predicates))]

    def insert_overwrite(self, target: str, source: str, columns: Sequence[str], config: Json) -> list[str]:
        partitioning = BigQueryConfig(config).partition_by
        if partitioning is None:
            raise ProjectError("The 'insert_overwrite' strategy needs the config 'partition_by'.")
        column = f"{DEST}.{partitioning.field}"
        start = partitioning.start_of(column)
        if listed := BigQueryConfig(config).partitions:
            return [_overwrite(target, source, columns, f"{start} in ({', '.join(listed)})")]
        # Only a variable lets BigQuery skip the other partitions; a subquery has it read them all.
        field = partitioning.field
        starts = (
            f"select distinct {partitioning.start_of(field)} as p from {source} where {field} is not null"
        )
        replaced = f"({start} in unnest(dbt_partitions) or (dbt_has_nulls and {column} is null))"
        return [
            f"declare dbt_partitions array<{partitioning.data_type}> default "
            f"(select array_agg(p) from ({starts}));\n"
            "declare dbt_has_nulls bool default "
            f"(select count(*) > 0 from {source} where {field} is null);\n"
            + _overwrite(target, source, columns, replaced)
        ]


def _overwrite(target: str, source: str, columns: Sequence[str], replaced: str) -> str:
    return (
        f"merge into {target} as {DEST}\nusing {source} as {SOURCE}\non false\n"
        f"when not matched by source and {replaced} then delete\n"
        f"when not matched then {insert_clause(columns)}"
    )
