"""What decides a node's result besides its inputs, and which nodes are executed whatever happens."""

from __future__ import annotations

import os
import time
from functools import cached_property

from minidbt.adapters.base.evidence import Evidence
from minidbt.context.macros import registry as rendering
from minidbt.context.macros.generic_tests import should_store_failures
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Workspace
from minidbt.errors import ProjectError
from minidbt.graph.macro_calls import macro_calls
from minidbt.materialize import registry as materializing
from minidbt.materialize.data_tests import get_test_sql
from minidbt.materialize.execution import find_materialization
from minidbt.resources.compiled import Compiled
from minidbt.resources.config import with_defaults
from minidbt.resources.nodes import Macro, Node
from minidbt.resources.request import Request
from minidbt.runner.reuse.files import files_version
from minidbt.runner.reuse.record import Entry, fingerprint
from minidbt.templating.cache_file import engine_stamp

_PLAIN = ("table", "view", "seed", "test")
_NOT_ABOUT_DATA = frozenset({"tags", "meta", "docs", "group", "access", "enabled", "freshness", "on_error"})
_SQL_IN_TEST_CONFIGS = ("fail_calc", "warn_if", "error_if", "limit")
_OWN_TEXT = "its SQL"
_REASONS = {
    "name": "its name in the warehouse changed",
    "config": "its config changed",
    "columns": "its columns' properties changed",
    "file": "its file changed",
    "overrides": "a macro that replaces one of dbt's changed",
}


def obstacle(workspace: Workspace, evidence: Evidence | None) -> str | None:
    """Why nothing is ever reused on this target."""
    if evidence is None:
        return f"{workspace.adapter.type} gives no proof that nobody else wrote"
    return evidence.obstacle


def forced_by(request: Request) -> str | None:
    if request.full_refresh:
        return "--full-refresh was given"
    return None if request.reuse else "--no-reuse was given"


def environment_fingerprint(workspace: Workspace, evidence: Evidence) -> str:
    """If any of this differs, nothing in a record holds."""

    settings = {key: value for key, value in workspace.project.target.settings.items() if key != "threads"}
    zone = os.environ.get("TZ"), time.tzname, time.timezone, os.path.realpath("/etc/localtime")
    return fingerprint(
        repr((engine_stamp(), evidence.engine_version(), settings, workspace.project.flags, zone))
    )


def query_sent(context: NodeContext, sql: str) -> str:
    """A node's query, together with the SQL from its configs that is evaluated with it."""
    node = context.node
    if node.is_test and any(key in node.raw_config for key in _SQL_IN_TEST_CONFIGS):
        config = with_defaults(node)
        return get_test_sql(context, sql, *(config[key] for key in _SQL_IN_TEST_CONFIGS))
    if node.has_contract:
        checks = [
            f"({constraint.get('expression')}\n)"
            for constraint in node.constraints
            if constraint["type"] in ("check", "custom")
        ]
        if checks:
            return f"select {', '.join(checks)} from (\n{sql}\n) as model"
    return sql


class Parts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        built_in = materializing.MACROS.keys() - rendering.MACROS.keys() | {"should_store_failures"}
        overrides = [
            (key, macro.source)
            for key, macro in workspace.manifest.macros.items()
            if macro.name.rpartition("__")[2] in built_in
        ]
        dispatch = workspace.project.package.settings.get("dispatch")
        self.overrides = fingerprint(repr((overrides, dispatch))) if overrides else ""
        self._custom: dict[str, bool] = {}
        self._macros: dict[str, dict[str, str]] = {}

    def why_not_plain(self, context: NodeContext) -> str | None:
        """A plain node does nothing but replace its relation, or count a test's rows."""
        node, config = context.node, context.node.raw_config
        if node.kind not in ("model", "seed", "test"):
            return f"it is a {node.kind.replace('_', ' ')}"
        if node.language != "sql":
            return "it is a Python model"
        if node.materialized not in _PLAIN:
            return f"it is materialized as {node.materialized}"
        if config.get("pre-hook") or config.get("post-hook") or config.get("sql_header"):
            return "it has a sql_header" if config.get("sql_header") else "it has hooks"
        if node.kind == "test" and should_store_failures(context):
            return "it stores its failures"
        if node.materialized not in self._custom:
            try:
                self._custom[node.materialized] = isinstance(find_materialization(context), Macro)
            except ProjectError as error:
                return error.message
        return "it has a custom materialization" if self._custom[node.materialized] else None

    def of(self, context: NodeContext, compiled: Compiled | None) -> dict[str, str]:
        node = context.node
        config = {key: value for key, value in node.raw_config.items() if key not in _NOT_ABOUT_DATA}
        parts = {"sql": fingerprint(compiled.sql) if compiled else ""}
        if config:
            parts["config"] = fingerprint(repr(sorted(config.items())))
        if node.relation_name:
            parts["name"] = node.relation_name
        if node.kind == "seed":
            version = files_version([str(self._workspace.project.root / node.file)])
            parts["file"] = f"{version or os.urandom(8).hex()} {context.request.empty}"
        if config.get("persist_docs") or node.has_contract:
            parts["columns"] = fingerprint(
                repr((node.description, node.columns, node.details.get("constraints")))
            )
        if self.overrides:
            parts["overrides"] = self.overrides
        return parts

    def origins(self, node: Node, compiled: Compiled | None) -> dict[str, str]:
        found = {_OWN_TEXT: node.checksum[:12]} if node.checksum else {}
        ephemerals = [inner.node for inner in compiled.ephemerals] if compiled else []
        found.update((f"`{inner.label}`", inner.checksum[:12]) for inner in ephemerals)
        macros = self._workspace.manifest.macros
        for key in (key for each in (node, *ephemerals) for key in each.macros if key in macros):
            if key not in self._macros:
                reached = [key]
                for caller in reached:
                    reached += [called for called in self._calls.get(caller, ()) if called not in reached]
                self._macros[key] = {
                    f"macro `{macros[k].name}`": fingerprint(macros[k].source)[:12] for k in reached
                }
            found |= self._macros[key]
        return found

    @cached_property
    def _calls(self) -> dict[str, list[str]]:
        return macro_calls(self._workspace.manifest)

    def difference(self, entry: Entry, parts: dict[str, str], node: Node, compiled: Compiled | None) -> str:
        if entry.parts.get("sql") == parts["sql"]:
            return next(
                reason for part, reason in _REASONS.items() if entry.parts.get(part) != parts.get(part)
            )
        for label, text in self.origins(node, compiled).items():
            if entry.origins.get(label) != text:
                return f"{label} changed"
        return "its SQL renders differently"
