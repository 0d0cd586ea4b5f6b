"""A node's config as the engine reads it: typed, normalised, and with dbt's defaults.

Each field has the name of its config key. `parse/typed_configs.py` fills them from what the user wrote.
"""

# No `from __future__ import annotations`: msgspec would compile each annotation at every start.

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

BatchSize = Literal["hour", "day", "month", "year"]
Comparison = Annotated[str, Meta(pattern=r"^(?!\s*(\d|=[<>]))")]  # such as ">= 10", and not "10" or "=> 10"
Period = Literal["minute", "hour", "day"]
OnSchemaChange = Literal["ignore", "fail", "append_new_columns", "sync_all_columns"]
StoreFailuresAs = Literal["table", "view", "ephemeral"]
HardDeletes = Literal["ignore", "invalidate", "new_record"]
FunctionType = Literal["scalar", "aggregate", "table"]
Volatility = Literal["deterministic", "stable", "non-deterministic"]


class Hook(Struct, frozen=True, gc=False):
    sql: str
    transaction: bool = True


class Contract(Struct, frozen=True, gc=False):
    enforced: bool = False
    alias_types: bool = True


class PersistDocs(Struct, frozen=True, gc=False):
    relation: bool = False
    columns: bool = False


class Docs(Struct, frozen=True, gc=False):
    show: bool = True


class LatestVersionPointer(Struct, frozen=True, gc=False):
    enabled: bool | None = None  # None leaves it to the project's flag
    alias: str | None = None


class MaxAge(Struct, frozen=True, gc=False):
    count: int | float
    period: Period


class FreshnessLimits(Struct, frozen=True, gc=False):
    warn_after: MaxAge | None = None
    error_after: MaxAge | None = None
    filter: str | None = None


class Config(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What may be asked of any node. Its dictionaries are shared, and must not be changed."""

    enabled: bool = True
    materialized: str | None = None
    tags: tuple[str, ...] = ()
    meta: dict[str, Any] = {}
    docs: Docs = Docs()
    group: str | None = None
    access: str | None = None  # as written; without one, a node is protected
    quoting: dict[str, bool] = {}
    event_time: str | None = None
    on_error: str | None = None


class CodeConfig(Config, frozen=True, kw_only=True):
    """Of a node that is compiled or loaded. Analyses and operations have no more than this."""

    database: str | None = None  # these three are what the naming macros are given
    schema: str | None = None
    alias: str | None = None
    pre_hooks: tuple[Hook, ...] = field(default=(), name="pre-hook")
    post_hooks: tuple[Hook, ...] = field(default=(), name="post-hook")
    sql_header: str | None = None
    full_refresh: bool | None = None  # None leaves it to --full-refresh
    unique_key: tuple[str, ...] = ()  # an item may list several columns, as "a, b" does
    contract: Contract = Contract()
    persist_docs: PersistDocs = PersistDocs()
    grants: dict[str, tuple[str, ...]] = {}


class ModelConfig(CodeConfig, frozen=True, kw_only=True):
    materialized: str = "view"
    incremental_strategy: str | None = None
    on_schema_change: OnSchemaChange | None = None  # None ignores a change too, but with a warning
    incremental_predicates: tuple[str, ...] = ()  # also written as `predicates`
    merge_update_columns: tuple[str, ...] = ()
    merge_exclude_columns: tuple[str, ...] = ()
    merge_on_using_columns: tuple[str, ...] = ()
    merge_update_condition: tuple[str, ...] = ()
    merge_insert_condition: tuple[str, ...] = ()
    merge_update_set_expressions: dict[str, str] = {}
    batch_size: BatchSize | None = None
    lookback: Annotated[int, Meta(ge=0)] = 1
    begin: str | None = None  # it need be a date only when a build starts from it
    parameters: tuple[str, ...] = ()  # of a table function
    latest_version_pointer: LatestVersionPointer = LatestVersionPointer()


class SeedConfig(CodeConfig, frozen=True, kw_only=True):
    materialized: str = "seed"
    delimiter: str | None = None  # None has it found from the file
    column_types: dict[str, str] = {}  # an empty type is inferred
    quote_columns: bool | None = None


class SnapshotConfig(CodeConfig, frozen=True, kw_only=True):
    materialized: str = "snapshot"
    target_database: str | None = None
    target_schema: str | None = None
    strategy: str = ""
    updated_at: str | None = None
    check_cols: Literal["all"] | tuple[str, ...] = ()
    hard_deletes: HardDeletes | None = None
    invalidate_hard_deletes: bool | None = None
    dbt_valid_to_current: str | None = None
    snapshot_meta_column_names: dict[str, str] = {}  # from dbt's name for a column to the table's


class DataTestConfig(CodeConfig, frozen=True, kw_only=True):
    materialized: str = "test"
    schema: str | None = "dbt_test__audit"
    severity: Literal["error", "warn"] = "error"
    where: str | None = None
    limit: int | str | None = None
    fail_calc: str = "count(*)"
    warn_if: Comparison = "!= 0"
    error_if: Comparison = "!= 0"
    store_failures: bool | None = None  # None leaves it to --store-failures
    store_failures_as: StoreFailuresAs | None = None


class SnowflakeFunctionConfig(Struct, frozen=True, gc=False):
    quote_args: bool = True  # so that JavaScript sees each argument's name in the case that it was written in


class FunctionConfig(CodeConfig, frozen=True, kw_only=True):
    materialized: str = "function"
    type: FunctionType = "scalar"
    volatility: Volatility | None = None  # None leaves it to the warehouse
    runtime_version: str | None = None  # these three are for Python
    entry_point: str | None = None
    packages: tuple[str, ...] = ()
    snowflake: SnowflakeFunctionConfig = SnowflakeFunctionConfig()


class SourceConfig(Config, frozen=True, kw_only=True):
    freshness: FreshnessLimits = FreshnessLimits()
    loaded_at_field: str | None = None
    loaded_at_query: str | None = None
