"""The things that a project declares."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from minidbt.errors import Problem, ProjectError

Json = dict[str, Any]

Kind = Literal[
    "model", "seed", "snapshot", "test", "unit_test", "analysis", "operation", "source",
    "exposure", "metric", "semantic_model", "saved_query", "group",
]  # fmt: skip

# When a mistake fails its node.
Occasion = Literal[
    "compile",  # whenever its code is needed
    "build",
    "increment",  # when rows would be added to its table
    "rebuild",  # when its table would be replaced without --full-refresh
    "full refresh",
    "batches",  # when it, or a child, is built in microbatches
]

REFABLE_KINDS = ("model", "seed", "snapshot")
TEST_KINDS = ("test", "unit_test")
EPHEMERAL_PREFIX = "__dbt__cte__"
_LONGEST_FILE_NAME = 200


class Ref(Struct, frozen=True, array_like=True, gc=False):
    name: str
    package: str | None = None
    version: str | int | float | None = None


class ColumnInfo(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    description: str = ""
    data_type: str | None = None
    quote: bool | None = None
    meta: Json = {}
    tags: tuple[str, ...] = ()
    constraints: tuple[Json, ...] = ()
    extra: Json = {}  # other keys, as written


class GenericTest(Struct, frozen=True, omit_defaults=True, gc=False):
    """A test declared in YAML. `kwargs` is unrendered, and includes `model` and `column_name`."""

    name: str
    kwargs: Json
    namespace: str | None = None
    column_name: str | None = None
    file_key_name: str = ""  # "models.orders", "sources.raw"


class Mistake(Struct, frozen=True, gc=False):
    """A fault that parsing found, and that stops only the node that has it."""

    problem: Problem
    occasion: Occasion
    config: str | None = None  # the key that was meant, if it is a misspelling

    def error(self) -> ProjectError:
        return ProjectError(self.problem.message, self.problem.path, self.problem.line, self.problem.hint)


class Node(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One shape for every kind. Its dictionaries are shared, and must not be changed."""

    unique_id: str
    kind: Kind
    name: str
    package: str
    fqn: tuple[str, ...]
    path: str  # within its resource folder, as dbt gives it
    original_file_path: str  # within its package
    file: str  # from the root project's folder: the path to show and to open
    line: int = 1  # where `raw_code`, or the YAML entry, starts in `file`
    raw_code: str = ""
    language: Literal["sql", "python"] = "sql"
    checksum: str = ""  # sha256, as dbt computes it
    raw_config: Json = {}  # only what was set; `config.with_defaults` gives dbt's whole form
    unrendered_config: Json = {}
    database: str | None = None
    schema: str = ""
    alias: str = ""  # for a source, its identifier
    relation_name: str | None = None  # the SQL that names it, if it exists in the warehouse
    description: str = ""
    columns: dict[str, ColumnInfo] = {}
    tags: tuple[str, ...] = ()
    patch_path: str | None = None  # "package://models/schema.yml"
    refs: tuple[Ref, ...] = ()
    sources: tuple[tuple[str, str], ...] = ()
    metrics: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()  # ids of the macros that it called itself while it was parsed
    parents: tuple[str, ...] = ()
    source_name: str | None = None
    test: GenericTest | None = None
    attached_node: str | None = None  # what a generic test or a unit test is declared on
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    # The fields of this kind alone, under their names in manifest.json: a source's `freshness`,
    # a model's `constraints`, a unit test's `given`, an exposure's `owner`.
    details: Json = {}
    mistakes: tuple[Mistake, ...] = ()

    @property
    def materialized(self) -> str:
        return str(self.raw_config.get("materialized") or ("view" if self.kind == "model" else self.kind))

    @property
    def is_ephemeral(self) -> bool:
        return self.kind == "model" and self.raw_config.get("materialized") == "ephemeral"

    @property
    def is_test(self) -> bool:
        return self.kind in TEST_KINDS

    @property
    def has_contract(self) -> bool:
        return self.kind == "model" and bool(self.raw_config.get("contract", {}).get("enforced"))

    @property
    def constraints(self) -> list[Json]:
        """The model's own, and those of its columns."""
        on_columns = (each for column in self.columns.values() for each in column.constraints)
        return [*self.details.get("constraints", ()), *on_columns]

    @property
    def unreadable(self) -> Mistake | None:
        return next((mistake for mistake in self.mistakes if mistake.occasion == "compile"), None)

    @property
    def enabled(self) -> bool:
        return bool(self.raw_config.get("enabled", True))

    @property
    def compiled_file(self) -> str:
        """Within target/compiled and target/run. A file that declares several nodes becomes a folder."""
        inner = f"{self.name}.sql" if self.kind == "unit_test" else self.path
        file = self.original_file_path
        if not file.endswith(inner.rpartition("/")[2]):
            file += f"/{inner[-_LONGEST_FILE_NAME:]}"
        return f"{self.package}/{file.replace('../', '')}"

    @property
    def label(self) -> str:
        """The name that people know it by."""
        if self.source_name:
            return f"{self.source_name}.{self.name}"
        if self.test and not (self.test.column_name or "").isascii():
            return f"{self.name} ({self.test.column_name})"  # dbt's name for it drops such letters
        return self.name if self.version is None else f"{self.name}.v{self.version}"


class Macro(Struct, frozen=True, omit_defaults=True, gc=False):
    """`name` is dbt's: `test_x` for a test block, `materialization_x_default` for a materialization."""

    name: str
    package: str
    original_file_path: str
    file: str
    line: int
    source: str  # the whole block, with its tags, and the white space that a `-` in them trims
    description: str = ""
    arguments: tuple[Json, ...] = ()

    @property
    def unique_id(self) -> str:
        return f"macro.{self.package}.{self.name}"


class DocBlock(Struct, frozen=True, gc=False):
    name: str
    package: str
    path: str
    original_file_path: str
    contents: str

    @property
    def unique_id(self) -> str:
        return f"doc.{self.package}.{self.name}"
