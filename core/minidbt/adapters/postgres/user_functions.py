"""User-defined functions on PostgreSQL."""

from __future__ import annotations

from collections.abc import Mapping

from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.server import grouped_grants
from minidbt.adapters.base.user_functions import UserFunction


class PostgresUserFunction(UserFunction):
    has_grants = True

    def exists(self, name: Relation) -> bool:
        schema, function = self._stored_names(name)
        found = self.connection.query(
            "select 1 from pg_proc p join pg_namespace n on n.oid = p.pronamespace "
            f"where n.nspname = {schema} and p.proname = {function}"
        )
        return bool(found.data)

    def volatilities(self) -> Mapping[str, str]:
        return {"deterministic": "IMMUTABLE", "stable": "STABLE", "non-deterministic": "VOLATILE"}

    def body_sql(self) -> str:
        tag = ""
        while f"${tag}$" in self.code:
            tag += "_"
        return f"${tag}$\n{self.code}\n${tag}$ LANGUAGE SQL"

    def grants(self, name: Relation) -> dict[str, list[str]]:
        # The grantee 0 is `public`, which may execute every new function. That stays, as on a first build.
        rows = self.connection.query(
            "select privilege_type, grantee::regrole::text from pg_proc p, aclexplode(p.proacl) "
            f"where p.oid = to_regprocedure({self.adapter.literal(self._with_types(name))}) "
            "and grantee not in (0, p.proowner)"
        )
        return grouped_grants(rows)
