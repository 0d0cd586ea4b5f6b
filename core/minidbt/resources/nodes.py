"""The things that a project declares."""

# No `from __future__ import annotations`: msgspec would compile each annotation at every start.

from typing import Any, ClassVar, Literal, TypeVar

from msgspec import Struct

from minidbt.errors import Problem, ProjectError
from minidbt.resources.node_configs import (
    CodeConfig,
    Config,
    DataTestConfig,
    FunctionConfig,
    ModelConfig,
    SeedConfig,
    SnapshotConfig,
    SourceConfig,
)

Json = dict[str, Any]
Version = str | int | float

Kind = Literal[
    "model", "seed", "snapshot", "test", "unit_test", "analysis", "operation", "source",
    "exposure", "metric", "semantic_model", "saved_query", "group", "function",
]  # fmt: skip
# These have compiled code.
COMPILED_KINDS = frozenset({"model", "snapshot", "test", "analysis", "operation", "function"})
Language = Literal["sql", "python", "javascript"]  # only a function may be in JavaScript

# When a `Mistake` fails its node.
Occasion = Literal[
    "compile",  # whenever its code is needed
    "build",
    "start",  # a command that would build it stops before its first node
    "increment",  # when rows would be added to its table
    "rebuild",  # when its table would be replaced without --full-refresh
    "full refresh",
    "batches",  # when it, or a child, is built in microbatches
]

REFABLE_KINDS = ("model", "seed", "snapshot")
TEST_KINDS = ("test", "unit_test")
EPHEMERAL_PREFIX = "__dbt__cte__"
_LONGEST_FILE_NAME = 200
_DEFAULT_CODE_CONFIG = CodeConfig()


class Ref(Struct, frozen=True, array_like=True, gc=False):
    name: str
    package: str | None = None
    version: Version | None = None


class ColumnInfo(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    description: str = ""
    data_type: str | None = None
    quote: bool | None = None
    meta: Json = {}
    tags: tuple[str, ...] = ()
    constraints: tuple[Json, ...] = ()
    extra: Json = {}  # other keys, as written, and `doc_blocks` if its description shows any


class GenericTest(Struct, frozen=True, omit_defaults=True, gc=False):
    """A test declared in YAML. `kwargs` is unrendered, and includes `model` and `column_name`."""

    name: str
    kwargs: Json
    namespace: str | None = None
    column_name: str | None = None
    file_key_name: str = ""  # "models.orders", "sources.raw"
    has_flat_arguments: bool = False  # they are not written under `arguments`
    has_flat_config: bool = False  # it is not written under `config`


class Mistake(Struct, frozen=True, gc=False):
    """A fault that parsing found, and that stops only the node that has it."""

    problem: Problem
    occasion: Occasion
    config: str | None = None  # the key that it is about; for a misspelling, the one that was meant

    def error(self) -> ProjectError:
        return ProjectError(self.problem.message, self.problem.path, self.problem.line, self.problem.hint)


class Fixture(Struct, frozen=True, gc=False):
    """Rows that a unit test gives or expects."""

    rows: list[Json] | str | None = None  # text is a query
    format: Literal["dict", "csv", "sql"] = "dict"
    fixture: str | None = None  # the name of the file that they were read from
    input: str = ""  # for given rows, what they stand in for: "ref('orders')"


class Argument(Struct, frozen=True, gc=False):
    name: str
    data_type: str
    description: str | None = None
    default_value: Any = None  # it is printed as SQL, so text brings its own quotes


class Returns(Struct, frozen=True, gc=False):
    data_type: str
    description: str | None = None


class Signature(Struct, frozen=True, gc=False):
    arguments: tuple[Argument, ...] = ()
    returns: Returns | None = None


class Overload(Struct, frozen=True, gc=False):
    """A function's code for other arguments. Without `returns`, it returns the function's type."""

    defined_in: str  # the name of its file
    signature: Signature
    entry: tuple[str, int]  # the properties file, and the line, that list it
    description: str | None = None
    raw_code: str = ""
    file: str = ""
    line: int = 1


class Node(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag_field="class"):
    """What every kind of node has. Its dictionaries are shared, and must not be changed."""

    kind: ClassVar[Kind]
    unique_id: str
    name: str
    package: str
    fqn: tuple[str, ...]
    path: str  # within its resource folder, as dbt gives it
    original_file_path: str  # within its package
    file: str  # from the root project's folder: the path to show and to open
    line: int = 1  # where `raw_code`, or the YAML entry, starts in `file`
    raw_code: str = ""
    language: Language = "sql"
    checksum: str = ""  # sha256, as dbt computes it
    config: Config = Config()  # what the engine reads
    # Only what was set, in the user's own form: for templates, artifacts, selectors, fingerprints and a
    # warehouse's own keys. `config.with_defaults` gives dbt's whole form.
    raw_config: Json = {}
    unrendered_config: Json = {}
    wrong_configs: dict[str, Problem] = {}  # by key; `config` has the default in place of each
    database: str | None = None
    schema: str = ""
    alias: str = ""  # for a source, its identifier
    relation_name: str | None = None  # the SQL that names it, if it exists in the warehouse
    description: str = ""
    doc_blocks: tuple[str, ...] = ()  # ids of those that its description shows
    columns: dict[str, ColumnInfo] = {}
    tags: tuple[str, ...] = ()
    group: str | None = None  # its config's, unless its entry or the node that it tests has one
    patch_path: str | None = None  # "package://models/schema.yml"
    refs: tuple[Ref, ...] = ()
    sources: tuple[tuple[str, str], ...] = ()
    metrics: tuple[str, ...] = ()
    functions: tuple[Ref, ...] = ()  # those that it named with `function`
    macros: tuple[str, ...] = ()  # ids of the macros that it called itself while it was parsed
    parents: tuple[str, ...] = ()
    mistakes: tuple[Mistake, ...] = ()

    @property
    def label(self) -> str:
        """The name that people know it by."""
        return self.name

    @property
    def enabled(self) -> bool:
        return self.config.enabled

    @property
    def materialized(self) -> str:
        return self.config.materialized or self.kind

    @property
    def is_ephemeral(self) -> bool:
        return False

    @property
    def is_microbatch(self) -> bool:
        return False

    @property
    def has_contract(self) -> bool:
        return False

    @property
    def is_python_model(self) -> bool:
        """Its code is run as it is. That of a function in Python is a template, like SQL."""
        return self.language == "python" and self.kind == "model"

    @property
    def is_test(self) -> bool:
        return self.kind in TEST_KINDS

    @property
    def constraints(self) -> list[Json]:
        """Those of its table, and those of its columns."""
        return [constraint for column in self.columns.values() for constraint in column.constraints]

    @property
    def unreadable(self) -> Mistake | None:
        """The mistake that keeps the node's code from being compiled, if it has one."""
        return next((mistake for mistake in self.mistakes if mistake.occasion == "compile"), None)

    @property
    def compiled_file(self) -> str:
        """Within target/compiled and target/run. A file that declares several nodes becomes a folder."""
        file = self.original_file_path
        inner = self.path
        is_snapshot = self.kind == "snapshot"
        if is_snapshot:
            inner = f"{self.name}.sql"
        elif isinstance(self, UnitTest):
            inner = f"{file.rpartition('/')[0]}/{self.versioned_name}.sql".lstrip("/")
        if is_snapshot or not file.endswith(inner.rpartition("/")[2]):
            file += f"/{inner[-_LONGEST_FILE_NAME:]}"
        return f"{self.package}/{file.replace('../', '')}"

    def refuse_wrong_config(self, *keys: str) -> None:
        """Raise if one of these configs has a value of the wrong type.

        `mistakes` has those that the node is sure to read. This is for a read that parsing cannot foresee,
        as when a project's own materialization calls a built-in macro.
        """
        for key in keys:
            if problem := self.wrong_configs.get(key):
                raise Mistake(problem, "build", key).error()


class RefableNode(Node, frozen=True, kw_only=True):
    """What `ref` can name."""

    config: CodeConfig = CodeConfig()
    table_constraints: tuple[Json, ...] = ()  # those not written under a column
    deprecation_date: str | None = None

    @property
    def constraints(self) -> list[Json]:
        return [*self.table_constraints, *super().constraints]


class Model(RefableNode, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "model"
    config: ModelConfig = ModelConfig()
    version: Version | None = None
    latest_version: Version | None = None
    time_spine: Json | None = None
    is_unbatched: bool = False  # its strategy is the project's own microbatch, which a flag has run just once

    @property
    def label(self) -> str:
        return self.name if self.version is None else f"{self.name}.v{self.version}"

    @property
    def is_ephemeral(self) -> bool:
        return self.config.materialized == "ephemeral"

    @property
    def is_microbatch(self) -> bool:
        config = self.config
        if config.incremental_strategy != "microbatch" or self.is_unbatched:
            return False
        return config.materialized == "incremental"

    @property
    def has_contract(self) -> bool:
        return self.config.contract.enforced


class Seed(RefableNode, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "seed"
    config: SeedConfig = SeedConfig()


class Snapshot(RefableNode, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "snapshot"
    config: SnapshotConfig = SnapshotConfig()


class DataTest(Node, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "test"
    config: DataTestConfig = DataTestConfig()
    test: GenericTest | None = None  # None for a singular test, which is a file of SQL
    attached_node: str | None = None  # the model, seed or snapshot that a generic test is declared on

    @property
    def label(self) -> str:
        if self.test and not (self.test.column_name or "").isascii():
            return f"{self.name} ({self.test.column_name})"  # dbt's name for it drops such letters
        return self.name


class UnitTest(Node, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "unit_test"
    model: str = ""
    attached_node: str | None = None  # the id of that model
    given: tuple[Fixture, ...] = ()
    expect: Fixture = Fixture()
    overrides: dict[str, Json] | None = None  # under "macros", "vars" and "env_vars"
    versions: Json | None = None  # which of the model's to test, under "include" or "exclude"
    version: Version | None = None  # the one that this node tests

    @property
    def versioned_name(self) -> str:
        """As selectors spell it."""
        return self.name if self.version is None else f"{self.name}_v{self.version}"

    @property
    def label(self) -> str:
        return self.name if self.version is None else f"{self.name}.v{self.version}"


class Analysis(Node, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "analysis"
    config: CodeConfig = CodeConfig()


class Operation(Node, frozen=True, kw_only=True):
    """An on-run-start or on-run-end hook, or SQL that is in no file."""

    kind: ClassVar[Kind] = "operation"
    config: CodeConfig = CodeConfig()
    index: int = 0  # a hook's place in its list


class Function(Node, frozen=True, kw_only=True):
    """A user-defined function. Its code is the body, and its YAML entry gives the signature."""

    kind: ClassVar[Kind] = "function"
    config: FunctionConfig = FunctionConfig()
    signature: Signature = Signature()
    overloads: tuple[Overload, ...] = ()


class Source(Node, frozen=True, kw_only=True):
    """One table of a source."""

    kind: ClassVar[Kind] = "source"
    config: SourceConfig = SourceConfig()
    source_name: str = ""
    source_description: str = ""
    source_meta: Json = {}
    loader: str = ""
    quoting: Json = {}  # the property; if it is empty, the config of that name applies
    external: Json | None = None
    unrendered_database: Any = None
    unrendered_schema: Any = None

    @property
    def label(self) -> str:
        return f"{self.source_name}.{self.name}"


class Exposure(Node, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "exposure"
    type: str = "dashboard"
    title: str | None = None  # its `label` in YAML
    maturity: str | None = None
    url: str | None = None
    owner: Json = {}


class Group(Node, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "group"
    owner: Json = {}


class SemanticNode(Node, frozen=True, kw_only=True):
    """Of the semantic layer. Only its edges are the engine's concern; `semantic_shape` reads the rest."""

    definition: Json = {}  # its entry in the form before dbt 1.12, without the keys that every node has
    declared_on: str | None = None  # the model whose entry has it

    @property
    def is_from_osi(self) -> bool:
        return self.original_file_path.endswith(".json")


class SemanticModel(SemanticNode, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "semantic_model"
    measures: tuple[str, ...] = ()  # those that it defines


class Metric(SemanticNode, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "metric"
    measures: tuple[str, ...] = ()  # those that it reads
    semantic_model: str | None = None  # the one that it aggregates, if it has no measure
    is_flat: bool = False  # it is written in the form of dbt 1.12, with no `type_params`


class SavedQuery(SemanticNode, frozen=True, kw_only=True):
    kind: ClassVar[Kind] = "saved_query"


CodeNode = Model | Seed | Snapshot | DataTest | Analysis | Operation | Function  # those with a `CodeConfig`
AnyNode = CodeNode | UnitTest | Source | Exposure | Group | SemanticModel | Metric | SavedQuery
NodeT = TypeVar("NodeT", bound=Node)


def is_generic_test(node: Node) -> bool:
    """Whether it is a data test that YAML declares, and so has no code in any file."""
    return isinstance(node, DataTest) and node.test is not None


def generic_test_of(node: Node) -> GenericTest | None:
    """None unless `is_generic_test(node)`."""
    return node.test if isinstance(node, DataTest) else None


def code_config(node: Node) -> CodeConfig:
    """The node's config, or the defaults for a kind that has no hooks, `sql_header` and the like."""
    return node.config if isinstance(node.config, CodeConfig) else _DEFAULT_CODE_CONFIG


class Macro(Struct, frozen=True, omit_defaults=True, gc=False):
    """`name` is dbt's: `test_x` for a test block, `materialization_x_default` for a materialization."""

    name: str
    package: str
    original_file_path: str
    file: str
    line: int
    source: str  # the whole block, with its tags, and the white space that a `-` in them trims
    description: str = ""
    arguments: tuple[Json, ...] = ()  # as its YAML entry describes them
    config: Json = {}  # that entry's `meta` and `docs`
    patch_path: str | None = None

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
