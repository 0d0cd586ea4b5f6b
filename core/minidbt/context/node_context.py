"""One node's view of the project while its templates run. Names are looked up only when used."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any

from minidbt.adapters.base.connection import Connection, Reply
from minidbt.adapters.base.relation import Relation
from minidbt.context.capture import Capture
from minidbt.context.macro_calls import PackageMacros, Recorded, bind
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Problem, TemplateError
from minidbt.resources.nodes import Json, Node
from minidbt.resources.request import Request
from minidbt.resources.rows import Rows
from minidbt.templating.functions import FUNCTIONS
from minidbt.templating.macros import DBT, Builtin, Found
from minidbt.templating.templates import MISSING, Rendered

Connect = Callable[[], Connection]
_TRANSACTION_WORDS = ("begin", "commit", "rollback")


class NodeContext:
    """With a `capture` it is parsing: `execute` is false, and nothing reaches the warehouse."""

    def __init__(
        self,
        workspace: Workspace,
        invocation: Invocation,
        node: Node,
        connect: Connect | None = None,
        capture: Capture | None = None,
    ) -> None:
        self.workspace, self.node, self.capture = workspace, node, capture
        self.adapter = workspace.adapter
        self._invocation = invocation
        self.emit = invocation.emit
        self.connect = connect
        self.end_session: Callable[[], None] | None = None  # called between batches
        self.values: Json = {}  # names already looked up, and those set from outside
        self.overrides: Json = {}  # a unit test's `macros`, `vars` and `env_vars`
        self.stand_in: Callable[[Node, Relation], Relation] | None = None  # has the last word on a `ref`
        self.ephemerals: dict[str, Node] = {}  # those that its `ref`s named
        self.results: dict[str, Any] = {}  # what `statement` stored
        self.template_sql: list[str] = []  # what templates and hooks sent to the warehouse
        self.warnings: list[Problem] = []  # those that it gave while it ran
        self.executed_sql: str | None = None  # its main statement
        self.rows_affected: int | None = None
        self.own_macros_reached = 0  # how many of the project's and its packages' it has looked up
        self._bound: dict[str, Callable[..., Any]] = {}

    def for_node(self, node: Node) -> NodeContext:
        """A context for another node, on the same connection."""
        other = NodeContext(self.workspace, self.invocation, node, self.connect)
        other.template_sql = self.template_sql
        return other

    # What differs between commands. These are the only ways to it, and each tells the parse cache.

    @property
    def invocation(self) -> Invocation:
        self.mark_volatile()
        return self._invocation

    @property
    def request(self) -> Request:
        return self.invocation.request

    def now(self) -> datetime:
        self.mark_volatile()
        return datetime.now()

    def mark_volatile(self) -> None:
        if self.capture:
            self.capture.volatile = True

    # Names

    @property
    def this(self) -> Relation:
        return self.adapter.relation_of(self.node)

    def lookup(self, name: str) -> Any:
        if name not in self.values:
            macros = self.workspace.macros
            if name in self.overrides.get("macros", ()):
                given, usual = self.overrides["macros"][name], self.builtin(name)
                is_value = usual is not MISSING and not callable(usual)  # such as invocation_id
                self.values[name] = given if is_value else lambda *args, **kwargs: given
            elif macros.is_package(name) and not macros.own(name, self.node.package):
                self.values[name] = PackageMacros(self, name)
            elif found := macros.find(name, self.node.package):
                self.values[name] = self.callable(found)
            elif (value := self.builtin(name)) is not MISSING:
                self.values[name] = value
        return self.values.get(name, MISSING)

    def builtin(self, name: str) -> Any:
        """What a name means unless a macro takes it."""
        provider = self.workspace.names.get(name)
        return provider(self) if provider else FUNCTIONS.get(name, MISSING)

    def known_names(self) -> list[str]:
        project, macros = self.workspace.project, self.workspace.macros
        in_reach = (
            name for package in (self.node.package, project.name, DBT) for name in macros.names_in(package)
        )
        return [*in_reach, *self.workspace.names, *(package.name for package in project.packages)]

    def callable(self, found: Found) -> Callable[..., Any]:
        key = f"{type(found).__name__} {found.unique_id}"
        if key not in self._bound:
            self.own_macros_reached += not isinstance(found, Builtin)
            bound = bind(self, found)
            self._bound[key] = Recorded(bound, found.unique_id, self.capture) if self.capture else bound
        return self._bound[key]

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call a macro as a template would, so that a user's version of it wins."""
        return self.lookup(name)(*args, **kwargs)

    def is_overridden(self, name: str) -> bool:
        """Whether a built-in macro's name means something else here."""
        found = self.workspace.macros.find(name, self.node.package)
        return not isinstance(found, Builtin) or name in self.overrides.get("macros", ())

    # Rendering

    def render(self, source: str) -> Rendered:
        return self.workspace.templates.render(source, self.lookup, self.capture is not None)

    def evaluate(self, source: str) -> Any:
        return self.workspace.templates.evaluate(source, self.lookup, self.capture is not None)

    def warn(self, problem: Problem) -> None:
        if self.capture:
            self.capture.warnings.append(problem)
        else:
            self.warnings.append(problem)
            self.invocation.warn(problem, self.node.unique_id)

    # The warehouse

    @property
    def connection(self) -> Connection:
        if self.connect is None:
            raise TemplateError("This template has to ask the warehouse before it can be compiled.")
        return self.connect()

    def send(self, sql: str, begin: bool = False, fetch: bool = False, limit: int | None = None) -> Reply:
        """Run SQL that a template wrote."""
        connection = self.connection
        self.template_sql.append(sql)
        word = sql.strip().rstrip("; ").lower().removesuffix(" transaction") if len(sql) < 80 else ""
        if word in _TRANSACTION_WORDS:
            getattr(connection, word)()
            return Reply(Rows())
        if begin and not connection.read_only:
            connection.begin()
        return connection.execute(sql, fetch, limit)

    def existing(self, relation: Relation) -> Relation | None:
        """The relation, with its type, if the warehouse has it."""
        if self.capture:
            return None
        return self.invocation.relations.find(self.adapter, self.connection, relation)
