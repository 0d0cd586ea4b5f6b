"""Replacing a PostgreSQL relation without losing what depends on it.

A view is bound to its table, not to the table's name, so it has to be moved to the new table.
Nothing here uses `cascade`: a kind of dependent that is not handled stops the rebuild.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any
from zlib import crc32

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.server import WarehouseError
from minidbt.adapters.postgres.catalog import is_relation_sql
from minidbt.adapters.postgres.driver import DriverConnection
from minidbt.adapters.postgres.locks import Locking, lock_sql
from minidbt.errors import DatabaseError

_DEPENDED_ON = "2BP01"
_NO_SUCH_RELATION = "42P01"
_LOCK_CLASS = 0x6D646274  # minidbt's own first key for advisory locks
_LOCKS = 1024  # names share locks, as a server has room for only so many

_VIEWS = """
with recursive edge(view, parent) as (
    select c.oid, 0::oid from pg_class c where {old}
    union
    select r.ev_class, e.view from edge e
    join pg_depend d on d.refclassid = 'pg_class'::regclass and d.refobjid = e.view
    join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid
    where r.rulename = '_RETURN' and r.ev_class <> e.view
)
select e.view, e.parent, n.nspname, c.relname, c.relkind = 'm',
    pg_has_role(c.relowner, 'usage') and has_schema_privilege(n.oid, 'create'), c.relhastriggers
from edge e join pg_class c on c.oid = e.view join pg_namespace n on n.oid = c.relnamespace
"""

_DEFINITIONS = """
select c.oid, format('view %s%s as %s%s', c.oid::regclass,
    ' with (' || array_to_string(c.reloptions, ', ') || ')', rtrim(pg_get_viewdef(c.oid), ';'),
    case when not c.relispopulated then ' with no data' end)
from pg_class c where c.oid in ({oids})
"""

# What a view loses when it is dropped, as the statements that bring it back.
_PROPERTIES = """
with v as (
    select c.oid, c.oid::regclass as name, c.relowner, c.relacl,
        case c.relkind when 'm' then 'materialized view' else 'view' end as kind
    from pg_class c where c.oid in ({oids})
), acl as (
    select v.oid, '' as col, x.* from v, aclexplode(v.relacl) x
    union all
    select v.oid, format('(%I)', a.attname), x.*
    from v join pg_attribute a on a.attrelid = v.oid, aclexplode(a.attacl) x
)
select oid, statement from (
    select oid, 1, format('alter %s %s owner to %s', kind, name, relowner::regrole) from v
    union all
    select oid, 2, format('grant %s %s on %s to %s%s', privilege_type, col, oid::regclass,
        case grantee when 0 then 'public' else grantee::regrole::text end,
        case when is_grantable then ' with grant option' end) from acl
    union all
    select v.oid, 2, case when d.objsubid = 0 then format('comment on %s %s is %L', kind, name, d.description)
        else format('comment on column %s.%I is %L', name, a.attname, d.description) end
    from v join pg_description d on d.objoid = v.oid and d.classoid = 'pg_class'::regclass
    left join pg_attribute a on a.attrelid = v.oid and a.attnum = d.objsubid
    union all
    select v.oid, 2, format('alter view %s alter %I set default %s', name, a.attname,
        pg_get_expr(adbin, adrelid))
    from v join pg_attrdef on adrelid = v.oid join pg_attribute a on a.attrelid = v.oid and a.attnum = adnum
    union all
    select v.oid, 2, pg_get_indexdef(indexrelid) from v join pg_index on indrelid = v.oid
    union all
    select v.oid, 2, pg_get_triggerdef(t.oid) from v join pg_trigger t on tgrelid = v.oid
    union all
    select v.oid, 2, pg_get_ruledef(r.oid)
    from v join pg_rewrite r on ev_class = v.oid and rulename <> '_RETURN'
) as found (oid, step, statement) order by step
"""

_FOREIGN_KEYS = """
select n.nspname, t.relname, t.oid::regclass::text, quote_ident(k.conname), pg_get_constraintdef(k.oid)
from pg_constraint k join pg_class t on t.oid = k.conrelid join pg_namespace n on n.oid = t.relnamespace
where k.confrelid = {oid} and k.conrelid <> {oid} and k.conparentid = 0
"""

# Dropping a foreign key locks the tables at both of its ends.
_LINKED_TABLES = """
select n.nspname, c.relname from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.oid <> {oid} and pg_has_role(c.relowner, 'usage') and has_schema_privilege(n.oid, 'create')
    and c.oid in (select unnest(array[conrelid, confrelid]) from pg_constraint
        where contype = 'f' and {oid} in (conrelid, confrelid))
order by c.oid
"""

_SHAPE = """
select array(select (attname, atttypid, atttypmod, attcollation, attnotnull)::text from pg_attribute
        where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum),
    array(select pg_get_constraintdef(oid) from pg_constraint where conrelid = c.oid order by 1)
from pg_class c where {relation}
"""

_OWN_INDEXES = """
select indexrelid::regclass::text from pg_index
where indrelid = {oid} and not exists (select from pg_constraint where conindid = indexrelid)
"""


@dataclass
class _View:
    """A view that depends on the relation being replaced, or that relation itself."""

    oid: int
    schema: str
    name: str
    materialized: bool
    ours_to_alter: bool
    has_triggers: bool  # true of a table at either end of a foreign key, which triggers enforce
    parents: set[int] = field(default_factory=set)

    @property
    def kind(self) -> str:
        return "materialized view" if self.materialized else "view"

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


class Replacement:
    """One drop or swap of `old`, within the caller's transaction."""

    def __init__(self, adapter: Adapter, connection: DriverConnection, old: Relation) -> None:
        self.adapter = adapter
        self.connection = connection
        self.old = old
        self.oid = 0
        self._itself: _View | None = None
        self.views: list[_View] = []  # all that depend on it, parents first

    def drop(self) -> None:
        """Drop it with the project's views on it. Raises `DatabaseError` if any other view depends on it."""
        self._find_views()
        if self.views:
            self.lock()
        if not self.oid:
            return
        if foreign := [view for view in self.views if not self._is_ours(view.schema, view.name)]:
            raise self._refusal(f"the {foreign[0].kind} {foreign[0]}", "It would be dropped with it.")
        keys = self.connection.query(_FOREIGN_KEYS.format(oid=self.oid)).data
        ours = [key for key in keys if self._is_ours(key[0], key[1])]
        release = [f"alter table {table} drop constraint {key}" for _, _, table, key, _ in ours]
        self._run([*release, *self._drop_views(), self.adapter.drop_sql(self.old)])
        for view in self.views:
            self._say_dropped(view, f"it read {self.old.schema}.{self.old.identifier}, which was dropped")

    def swap(self, built: Relation, target: Relation) -> None:
        """Put `built` in its place, by the least disruptive way that works.

        In order: a plain drop and rename; pointing the nearest views at the new relation; dropping and
        recreating all views, or, if one belongs to another role, refilling the old relation.
        """
        exchange = [self.adapter.drop_sql(self.old), self.adapter.rename_sql(built, target)]
        self._find_views()
        if not self.views and self._exchanged(exchange):
            return
        holds_locks = self._lock(only_nearest=True)
        nearest = self._nearest()
        if nearest and all(view.ours_to_alter for view in nearest) and self._rebind(nearest, built, target):
            return
        if holds_locks:  # or we would wait for the outer views while their readers wait for us
            self._run(["rollback to minidbt_locks"])
        self.lock()
        if locked := [view for view in self.views if not view.ours_to_alter]:
            self._refill(built, locked[0])
        else:
            with self._recreated():
                if error := self._attempt(exchange):
                    raise self._refusal("something", error.message)

    @contextmanager
    def views_set_aside(self) -> Iterator[None]:
        """Drop the views for the block, since a column that one reads cannot be retyped or dropped."""
        self.lock()
        can_move = self.views and all(view.ours_to_alter for view in self.views)
        with self._recreated() if can_move else nullcontext():
            yield

    def has_query(self, sql: str) -> bool:
        """Whether the materialized view exists with this query. Rebuilding its table may drop it."""
        self.connection.begin()  # a hook may have ended the node's transaction
        probe = self.adapter.sibling(self.old, "__dbt_probe").incorporate(type="view")
        if self._attempt([self.adapter.create_view_sql(probe, sql, {})]):
            return False
        either = " or ".join(f"({is_relation_sql(self.adapter, each)})" for each in (self.old, probe))
        queries = self.connection.query(f"select pg_get_viewdef(oid) from pg_class c where {either}").data
        self._run([self.adapter.drop_sql(probe)])
        return len(queries) == 2 and queries[0] == queries[1]

    def lock(self) -> None:
        """Keep everyone else from the relation and its views, until the transaction ends."""
        self._find_views()
        self._lock(only_nearest=False)

    def _exchanged(self, exchange: Sequence[str]) -> bool:
        """Run the plain drop and rename. False if something turns out to depend on the relation."""
        try:
            Locking(self.connection).run(exchange)
        except WarehouseError as error:
            if error.code != _DEPENDED_ON:
                raise
            self._find_views()
            return False
        self.connection.has_locked_views = True
        return True

    def _lock(self, only_nearest: bool) -> bool:
        """Afterwards `views` is up to date. False if there was nothing that this role can lock."""
        while wanted := self._to_lock(only_nearest):
            names = [self._name(schema, name) for schema, name in wanted]
            schemas = [self.adapter.quote(schema) for schema, _ in wanted]
            # Rebuilds that share a view take turns, as each would wait for the other's table.
            shared = sorted({crc32(str(each).encode()) % _LOCKS for each in (self._itself, *self.views)})
            turns = [f"select pg_advisory_xact_lock({_LOCK_CLASS}, {key})" for key in shared]
            views_before = self.views
            itself_before = self._itself
            try:
                locking = Locking(self.connection)
                reply = locking.run(
                    list(map(lock_sql, names, schemas)),
                    relations=names,
                    before=turns,
                    after=[self._views_sql()],
                )
            except WarehouseError as error:
                if error.code != _NO_SUCH_RELATION:
                    raise
                self._find_views()  # one was dropped while we waited
                if self._itself == itself_before and self.views == views_before:
                    raise
                continue
            self._take_views(reply.rows.data)
            if {view.oid for view in self.views} <= {view.oid for view in views_before}:
                self.connection.has_locked_views = True
                return True
            self._run(["rollback to minidbt_locks"])  # one was made while we waited
        return False

    def _to_lock(self, only_nearest: bool) -> list[tuple[str, str]]:
        """In the order in which a reader locks them: from the outermost view to the table."""
        if self._itself is None:
            return []
        views = self._nearest() if only_nearest else self.views
        wanted = [(each.schema, each.name) for each in (*reversed(views), self._itself) if each.ours_to_alter]
        if self._itself.has_triggers:
            wanted += self.connection.query(_LINKED_TABLES.format(oid=self.oid)).data
        return [(schema, name) for schema, name in wanted if not schema.startswith("pg_temp")]

    def _nearest(self) -> list[_View]:
        """The views that read the relation directly."""
        return [view for view in self.views if self.oid in view.parents]

    def _views_sql(self) -> str:
        return _VIEWS.format(old=is_relation_sql(self.adapter, self.old))

    def _find_views(self) -> None:
        self._take_views(self.connection.query(self._views_sql()).data)

    def _take_views(self, rows: Sequence[tuple[Any, ...]]) -> None:
        self.oid = 0
        self._itself = None
        views: dict[int, _View] = {}
        for oid, parent, *facts in rows:
            if parent:
                views.setdefault(oid, _View(oid, *facts)).parents.add(parent)
            else:
                self.oid = oid
                self._itself = _View(oid, *facts)
        order = TopologicalSorter({oid: view.parents for oid, view in views.items()}).static_order()
        self.views = [views[oid] for oid in order if oid in views]

    def _rebind(self, nearest: list[_View], built: Relation, target: Relation) -> bool:
        """Point the nearest views at the new relation. They keep their oids, grants and comments."""
        if any(view.materialized for view in nearest):
            return False
        aside = self.adapter.sibling(self.old, "__dbt_backup").incorporate(type=self.old.type)
        statements = [
            self.adapter.rename_sql(self.old, aside),
            self.adapter.rename_sql(built, target),
            *(f"create or replace {definition}" for definition in self._definitions(nearest).values()),
            self.adapter.drop_sql(aside),
        ]
        return not self._attempt(statements)

    @contextmanager
    def _recreated(self) -> Iterator[None]:
        """The views and foreign keys are gone within this, and made again after it."""
        definitions = self._definitions(self.views)
        properties: dict[int, list[str]] = {}
        for oid, statement in self._about(_PROPERTIES, self.views):
            properties.setdefault(oid, []).append(statement)
        keys = self.connection.query(_FOREIGN_KEYS.format(oid=self.oid)).data
        release = [f"alter table {table} drop constraint {key}" for _, _, table, key, _ in keys]
        if error := self._attempt([*release, *self._drop_views()]):
            raise self._refusal("something", error.message)
        yield
        first_error = None
        for view in self.views:
            prefix = "create materialized" if view.materialized else "create"
            create = f"{prefix} {definitions[view.oid]}"
            error = self._attempt([create])
            if error is None:
                self._run([*self._revoke_defaults(view), *properties[view.oid]])
                continue
            first_error = first_error or error
            cause = first_error if error.code == _NO_SUCH_RELATION else error  # a view in between is gone
            if not self._is_ours(view.schema, view.name):
                raise self._refusal(f"the {view.kind} {view}", f"It would no longer fit: {cause.message}")
            self._say_dropped(view, f"it no longer fits ({cause.message.splitlines()[0]})")
        for schema, name, table, key, definition in keys:
            error = self._attempt([f"alter table {table} add constraint {key} {definition}"])
            if error and not self._is_ours(schema, name):
                raise self._refusal(f"a foreign key of {table}", f"It would no longer hold: {error.message}")
            if error:
                self.connection.news.append(
                    f"Dropped the foreign key {key} of {table}, as it no longer holds. "
                    "It comes back when that table is rebuilt."
                )

    def _say_dropped(self, view: _View, reason: str) -> None:
        self.connection.news.append(
            f"Dropped the {view.kind} {view}, as {reason}. It comes back when its model runs."
        )

    def _refill(self, built: Relation, view: _View) -> None:
        """Another role's view cannot be moved, so the old relation stays and takes the new contents."""
        old = self.old.render()
        if self.old.is_view and built.is_view:
            is_built = is_relation_sql(self.adapter, built)
            [(query,)] = self.connection.query(
                f"select pg_get_viewdef(oid) from pg_class c where {is_built}"
            ).data
            statements = [f"create or replace view {old} as {query.rstrip(';')}"]
        elif self.old.is_table and built.is_table and self._shape(self.old) == self._shape(built):
            indexes = self.connection.query(_OWN_INDEXES.format(oid=self.oid)).data
            statements = [f"drop index {name}" for (name,) in indexes]  # the config's are made again
            statements += [f"truncate {old}", f"insert into {old} select * from {built.render()}"]
        else:
            statements = []
        if not statements or self._attempt([*statements, self.adapter.drop_sql(built)]):
            reason = "Its columns or constraints have changed, and only that view's owner can redefine it."
            raise self._refusal(f"the {view.kind} {view}", reason)

    def _revoke_defaults(self, view: _View) -> list[str]:
        """Default privileges would open the view to roles that could not read it before."""
        relation = self.adapter.relation(None, view.schema, view.name).quote(True, True, True)
        grants = self.adapter.grants(self.connection, relation)
        holders = {name for names in grants.values() for name in names}
        return [self.adapter.revoke_sql(relation, "all", holder) for holder in sorted(holders)]

    def _drop_views(self) -> list[str]:
        return [f"drop {view.kind} {self._name(view.schema, view.name)}" for view in reversed(self.views)]

    def _definitions(self, views: list[_View]) -> dict[int, str]:
        return dict(self._about(_DEFINITIONS, views))

    def _about(self, query: str, views: list[_View]) -> list[tuple[int, str]]:
        oids = ", ".join(str(view.oid) for view in views) or "null"
        return [(oid, text) for oid, text in self.connection.query(query.format(oids=oids)).data]

    def _shape(self, relation: Relation) -> object:
        return self.connection.query(_SHAPE.format(relation=is_relation_sql(self.adapter, relation))).data

    def _name(self, schema: str, name: str) -> str:
        return f"{self.adapter.quote(schema)}.{self.adapter.quote(name)}"

    def _is_ours(self, schema: str, name: str) -> bool:
        return (schema.lower(), name.lower()) in self.adapter.managed

    def _run(self, statements: Sequence[str]) -> None:
        try:
            self.connection.execute(";\n".join(statements))
        except DatabaseError as error:
            error.sql_line = None  # no line of the model
            raise

    def _attempt(self, statements: Sequence[str]) -> WarehouseError | None:
        """Run all of them or none, and give the error."""
        try:
            self._run(["savepoint minidbt_swap", *statements, "release minidbt_swap"])
        except WarehouseError as error:
            # Deadlocks, a full disk, timeouts and the like say nothing about the statements.
            if str(error.code)[:2] in ("40", "53", "55", "57", "58"):
                raise
            self._run(["rollback to minidbt_swap", "release minidbt_swap"])
            return error
        return None

    def _refusal(self, what: str, reason: str) -> DatabaseError:
        return DatabaseError(
            f"{self.old.schema}.{self.old.identifier} was left as it is, because {what} "
            f"outside this project depends on it. {reason}",
            hint="Change or drop what depends on it, then run again.",
        )
