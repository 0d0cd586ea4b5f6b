"""The name of a table or view. Templates hold these, so the methods are dbt's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from minidbt.resources.nodes import EPHEMERAL_PREFIX
from minidbt.sql.quoting import is_quoted, quoted, unquoted


class Policy(Struct, frozen=True):
    """For each part of a name, whether it is quoted, or whether it is included."""

    database: bool = True
    schema: bool = True
    identifier: bool = True

    def updated(self, changes: Mapping[str, Any] | Policy | None) -> Policy:
        if isinstance(changes, Policy):
            return changes
        if not changes:
            return self
        wanted = {k: bool(v) for k, v in changes.items() if v is not None and hasattr(self, k)}
        return replace(self, **wanted) if wanted else self


class Path(Struct, frozen=True):
    database: str | None
    schema: str | None
    identifier: str | None


class Relation(Struct, frozen=True, eq=False):
    database: str | None = None
    schema: str | None = None
    identifier: str | None = None
    type: str | None = None  # table, view, materialized_view, cte or external
    quote_policy: Policy = Policy()
    include_policy: Policy = Policy()
    quote_character: str = '"'
    external: str | None = None  # SQL that stands in for the name: a file, or a function that reads one
    row_filter: str | None = None  # under --empty or --sample, or within a batch
    filter_needs_alias: bool = False

    def render(self) -> str:
        """The bare name, as DDL needs it. `str()` also applies `row_filter`, as a query needs it."""
        if self.external:
            return self.external
        include = self.include_policy
        quote = self.quote_policy
        parts = (
            (self.database, include.database, quote.database),
            (self.schema, include.schema, quote.schema),
            (self.identifier, include.identifier, quote.identifier),
        )
        return ".".join(
            [self.quoted(part) if quotes else part for part, kept, quotes in parts if kept and part]
        )

    def __str__(self) -> str:
        if self.row_filter is None:
            return self.render()
        alias = f" {self.quoted(f'_dbt_subq_{self.identifier}')}" if self.filter_needs_alias else ""
        return f"(select * from {self.render()} where {self.row_filter}){alias}"

    def __repr__(self) -> str:
        return f"<Relation {self.render()}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Relation) and (self.render(), self.type) == (other.render(), other.type)

    def __hash__(self) -> int:
        return hash(self.render())

    def quoted(self, identifier: str) -> str:
        return quoted(identifier, self.quote_character)

    def without_own_quotes(self) -> Relation:
        """The same relation, where quotes written into a name (`alias='"Order"'`) come from the policy."""
        relation = self
        for part in Path.__struct_fields__:
            name = getattr(self, part)
            if name and not getattr(self.quote_policy, part) and is_quoted(name, self.quote_character):
                inner = unquoted(name, self.quote_character)
                relation = relation.incorporate({part: inner}, quote_policy={part: True})
        return relation

    def include(
        self, database: bool | None = None, schema: bool | None = None, identifier: bool | None = None
    ) -> Relation:
        changes = {"database": database, "schema": schema, "identifier": identifier}
        return replace(self, include_policy=self.include_policy.updated(changes))

    def quote(
        self, database: bool | None = None, schema: bool | None = None, identifier: bool | None = None
    ) -> Relation:
        changes = {"database": database, "schema": schema, "identifier": identifier}
        return replace(self, quote_policy=self.quote_policy.updated(changes))

    def incorporate(
        self,
        path: Mapping[str, str | None] | None = None,
        quote_policy: Mapping[str, bool] | None = None,
        include_policy: Mapping[str, bool] | None = None,
        **changes: Any,
    ) -> Relation:
        return replace(
            self,
            quote_policy=self.quote_policy.updated(quote_policy),
            include_policy=self.include_policy.updated(include_policy),
            **{key: value for key, value in (path or {}).items() if key in Path.__struct_fields__},
            **{key: value for key, value in changes.items() if key in self.__struct_fields__},
        )

    def filtered(self, condition: str) -> Relation:
        """The new condition goes first, since the one of --empty ends in a limit."""
        return replace(self, row_filter=" and ".join(filter(None, (condition, self.row_filter))))

    def replace_path(self, **path: str | None) -> Relation:
        return self.incorporate(path)

    def replace(self, **changes: Any) -> Relation:
        return self.incorporate(**changes)

    def without_identifier(self) -> Relation:
        return replace(self.include(identifier=False), identifier=None)

    def information_schema(self, view_name: str | None = None) -> Relation:
        unquoted = self.quote(schema=False, identifier=False).include(schema=True, identifier=True)
        return replace(unquoted, schema="INFORMATION_SCHEMA", identifier=view_name, type="view")

    def information_schema_only(self) -> Relation:
        return self.information_schema()

    def matches(
        self, database: str | None = None, schema: str | None = None, identifier: str | None = None
    ) -> bool:
        pairs = ((database, self.database), (schema, self.schema), (identifier, self.identifier))
        return all(wanted is None or wanted.lower() == (own or "").lower() for wanted, own in pairs)

    @staticmethod
    def add_ephemeral_prefix(name: str) -> str:
        return EPHEMERAL_PREFIX + name

    @property
    def name(self) -> str | None:
        return self.identifier

    table = name

    # BigQuery's words for them.
    @property
    def project(self) -> str | None:
        return self.database

    @property
    def dataset(self) -> str | None:
        return self.schema

    @property
    def path(self) -> Path:
        return Path(self.database, self.schema, self.identifier)

    @property
    def is_table(self) -> bool:
        return self.type == "table"

    @property
    def is_view(self) -> bool:
        return self.type == "view"

    @property
    def is_materialized_view(self) -> bool:
        return self.type == "materialized_view"

    @property
    def is_cte(self) -> bool:
        return self.type == "cte"

    @property
    def can_be_renamed(self) -> bool:
        return self.type in ("table", "view")

    # Packages tell a relation from text by `is mapping` and `.get('metadata').type`.
    def get(self, key: str, default: Any = None) -> Any:
        if key == "metadata":
            return {"type": "Relation"}
        return getattr(self, key) if key in (*self.__struct_fields__, "name", "table", "path") else default

    def __iter__(self) -> Iterator[str]:
        return iter(("database", "schema", "identifier"))


Mapping.register(Relation)
