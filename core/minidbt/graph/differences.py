"""The `state:` selectors: how each node differs from an earlier manifest, dbt-core's or ours."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from minidbt.errors import Problem, ProjectError, UsageError, did_you_mean
from minidbt.graph.contracts import check_removed, contract_changed
from minidbt.graph.state import PreviousState
from minidbt.resources.config import merge
from minidbt.resources.dbt_shape import SECTIONS, node_dict
from minidbt.resources.macro_calls import with_callers
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Json, Node

_PLACE = ("database", "schema", "alias")
_NOT_COMPARED = frozenset({*_PLACE, "tags", "group"})
# Beyond the aspects that have selectors of their own, a change in these makes a node modified.
_FIELDS: dict[str, tuple[str, ...]] = {
    "model": ("fqn", "latest_version", "access", "deprecation_date"),
    "source": ("fqn", "quoting", "freshness", "loaded_at_field", "external"),
    "exposure": ("fqn", "type", "owner", "maturity", "url", "description", "label"),
    "metric": ("type", "description", "label"),
    "semantic_model": (
        "model", "description", "defaults", "entities", "dimensions", "measures", "primary_entity", "group",
    ),
    "saved_query": ("query_params", "description", "label", "group", "tags"),
    "unit_test": ("model", "versions", "given", "expect", "overrides"),
}  # fmt: skip

_Aspect = Callable[[Json, Json], bool]


class Differences:
    def __init__(
        self, manifest: Manifest, nodes: list[Node], previous: PreviousState, warn: Callable[[Problem], None]
    ) -> None:
        self._manifest, self._nodes, self._previous, self._warn = manifest, nodes, previous, warn
        self._found: dict[str, set[str]] = {}
        self._contracts: dict[str, bool] = {}

    def find(self, value: str) -> set[str]:
        parsed = {kind for kind, section in SECTIONS.items() if section == "nodes"}
        searches: dict[str, Callable[[], set[str]]] = {
            "new": lambda: self._differing(SECTIONS, None),
            "old": lambda: self._all - self.find("new"),
            "modified": lambda: self._modified(parsed),
            "unmodified": lambda: self._all - self.find("modified"),
            "modified.body": lambda: self._differing(parsed, self._body),
            "modified.configs": lambda: self._differing(SECTIONS.keys() - {"unit_test"}, _configs),
            "modified.relation": lambda: self._differing(parsed | {"source"}, _relation),
            "modified.persisted_descriptions": lambda: self._differing(parsed, _persisted_descriptions),
            "modified.contract": lambda: self._contract_changes(parsed),
            "modified.macros": self._macro_changes,
        }
        if value not in searches:
            hint = did_you_mean(value, searches) or f"Use one of: {', '.join(searches)}"
            raise UsageError(f"'{value}' is not a state.", hint=hint)
        if value not in self._found:
            self._found[value] = searches[value]()
        return set(self._found[value])

    @cached_property
    def _all(self) -> set[str]:
        return {node.unique_id for node in self._nodes}

    def _old(self, node: Node) -> Json | None:
        return self._previous.section(SECTIONS[node.kind]).get(node.unique_id)

    def _differing(self, kinds: Iterable[str], differs: _Aspect | None) -> set[str]:
        """The nodes of these kinds that are new, or differ."""
        wanted = set(kinds)
        return {
            node.unique_id
            for node in self._nodes
            if node.kind in wanted
            and ((old := self._old(node)) is None or (differs and differs(old, node_dict(node))))
        }

    def _modified(self, parsed: set[str]) -> set[str]:
        # As in dbt, a new source, exposure or part of the semantic layer is `new` but not `modified`.
        new = self.find("new")
        declared = {key for key in new if self._manifest.nodes[key].kind not in (*parsed, "unit_test")}
        found = self._differing(SECTIONS, self._anything) - declared
        return found | self.find("modified.macros") | self._contract_changes({"model"})

    def _anything(self, old: Json, new: Json) -> bool:
        kind = new["resource_type"]
        if (
            kind == "metric"
            and not new["description"]
            and str(old.get("description")).endswith(f"measure {new['name']}")
        ):
            old = old | {"description": ""}  # dbt makes one up for a metric that a measure creates
        if any(_differ(old.get(key), new[key]) for key in _FIELDS.get(kind, ("fqn",))):
            return True
        if kind == "unit_test":
            return False
        if kind == "exposure" and _parents(old) != _parents(new):
            return True
        if kind == "saved_query" and _differ(_exports(old), _exports(new)):
            return True
        if _configs(old, new):
            return True
        if kind == "source":
            return _relation(old, new)
        if SECTIONS[kind] != "nodes" or "test_metadata" in new:
            return False
        return self._body(old, new) or _relation(old, new) or _persisted_descriptions(old, new)

    def _body(self, old: Json, new: Json) -> bool:
        if "test_metadata" in new:
            return False  # its arguments are part of its id
        if new["resource_type"] != "seed":
            return _code(old) != _code(new)
        if "path" not in (old["checksum"]["name"], new["checksum"]["name"]):
            return bool(old["checksum"] != new["checksum"])
        # dbt records no checksum for a seed above 1 MiB.
        message = f"The seed '{new['name']}' was too large to have a checksum, so a change in it is not seen."
        self._warn(Problem(message, new["original_file_path"], name="SeedExceedsLimitSamePath"))
        return bool(old["original_file_path"] != new["original_file_path"])

    def _contract_changes(self, kinds: set[str]) -> set[str]:
        if not self._contracts:  # once, so that each warning is given once
            for key, old in self._previous.section("nodes").items():
                if old["resource_type"] != "model":
                    continue
                node = self._manifest.nodes.get(key)
                if node is None:
                    check_removed(old, self._warn)
                self._contracts[key] = node is not None and contract_changed(old, node, self._warn)
        return self._differing(kinds, None) | {key for key, changed in self._contracts.items() if changed}

    def _macro_changes(self) -> set[str]:
        macros, old_macros = self._manifest.macros, self._previous.section("macros")
        changed = {
            key
            for key, macro in macros.items()
            if key not in old_macros or _lines(old_macros[key].get("macro_sql", "")) != _lines(macro.source)
        }
        # Built-ins are not compared: dbt's manifest has their text, and ours has none.
        packages = {self._manifest.project_name, *(macro.package for macro in macros.values())}
        removed = {key for key in old_macros.keys() - macros.keys() if key.split(".")[1] in packages}
        if not (changed or removed):
            return set()
        # A node that calls a built-in reaches the project's implementation of it by dispatch.
        for key in changed | removed:
            prefix, _, name = key.split(".", 2)[2].partition("__")
            if prefix in self._manifest.dispatch_prefixes:
                changed.add(f"macro.dbt.{name}")
        changed.update(key for key in macros.keys() & old_macros.keys() if _uses(old_macros[key], removed))
        changed = with_callers(self._manifest, changed)
        return {
            node.unique_id
            for node in self._nodes
            if not changed.isdisjoint(node.macros) or (removed and _uses(self._old(node) or {}, removed))
        }


def _uses(old: Json, macros: set[str]) -> bool:
    return not macros.isdisjoint((old.get("depends_on") or {}).get("macros") or ())


def _code(node: Json) -> str:
    return _lines(node.get("raw_code", ""))


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _differ(old: Any, new: Any) -> bool:
    """`old` has been through JSON, where tuples become lists and all keys text."""
    if isinstance(old, str) and isinstance(new, str):
        return _lines(old) != _lines(new)
    return bool(old != new and old != json.loads(json.dumps(new, default=str, skipkeys=True)))


def _configs(old: Json, new: Json) -> bool:
    before, after = old.get("unrendered_config") or {}, new["unrendered_config"]
    if new["resource_type"] == "metric":  # dbt writes these out for a metric that a measure creates
        before, after = ({"enabled": True, "meta": {}} | written for written in (before, after))
    return before != after and _differ(_compared(before), _compared(after))


def _compared(written: Json) -> Json:
    """In one spelling, since a hook or a grant can be written in several."""
    config = {key: value for key, value in written.items() if key not in _NOT_COMPARED}
    try:
        return merge({}, config)
    except (ProjectError, ValueError):  # Jinja stands where a mapping will be
        return config


def _relation(old: Json, new: Json) -> bool:
    if new["resource_type"] == "source":
        return any(old.get(key) != new[key] for key in ("database", "schema", "identifier"))
    # Compared as written, so that the target's own schema makes no difference.
    before, after = old.get("unrendered_config") or {}, new["unrendered_config"]
    return any(_differ(before.get(key), after.get(key)) for key in _PLACE)


def _persisted_descriptions(old: Json, new: Json) -> bool:
    persisted = new["config"].get("persist_docs") or {}
    if persisted.get("relation") and _differ(old.get("description"), new["description"]):
        return True
    return bool(persisted.get("columns")) and _column_descriptions(old) != _column_descriptions(new)


def _column_descriptions(node: Json) -> Json:
    return {
        name: _lines(str(column.get("description"))) for name, column in (node.get("columns") or {}).items()
    }


def _exports(query: Json) -> list[Any]:
    return [[export["name"], export.get("unrendered_config")] for export in query.get("exports") or ()]


def _parents(node: Json) -> set[str]:
    return set((node.get("depends_on") or {}).get("nodes") or ())
