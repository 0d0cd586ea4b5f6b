"""The `state:` selectors: how each node differs from an earlier manifest, dbt-core's or ours."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from minidbt.errors import Problem, ProjectError, UsageError, did_you_mean
from minidbt.graph.config_changes import ConfigChanges, differ, normalized
from minidbt.graph.contracts import check_removed, contract_changed
from minidbt.graph.state import PreviousState
from minidbt.resources.dbt_shape import SECTIONS, node_dict
from minidbt.resources.macro_calls import with_callers
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Json, Node, generic_test_of

_CODE_SECTIONS = ("nodes", "functions")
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
    "function": ("fqn", "arguments", "returns"),
    "unit_test": ("model", "versions", "given", "expect", "overrides"),
}  # fmt: skip

_Aspect = Callable[[Json, Json], bool]  # whether a node's old and new entries differ in one respect


class Differences:
    """Compares nodes as manifest.json has them, so that a manifest from dbt-core serves as well as ours."""

    def __init__(
        self, manifest: Manifest, nodes: list[Node], previous: PreviousState, warn: Callable[[Problem], None]
    ) -> None:
        self._manifest = manifest
        self._nodes = nodes
        self._previous = previous
        self._warn = warn
        self._configs = ConfigChanges(previous.has_rendered_configs)
        self._found: dict[str, set[str]] = {}
        self._contracts: dict[str, bool] = {}

    def find(self, value: str) -> set[str]:
        """The ids that `state:VALUE` selects. Raises `UsageError` for an unknown value."""
        parsed = {kind for kind, section in SECTIONS.items() if section in _CODE_SECTIONS}
        searches: dict[str, Callable[[], set[str]]] = {
            "new": lambda: self._differing(SECTIONS, None),
            "old": lambda: self._all - self.find("new"),
            "modified": lambda: self._modified(parsed),
            "unmodified": lambda: self._all - self.find("modified"),
            "modified.body": lambda: self._differing(parsed, self._body_differs),
            "modified.configs": lambda: self._differing(
                SECTIONS.keys() - {"unit_test"}, self._configs.configs_differ
            ),
            "modified.relation": lambda: self._differing(parsed | {"source"}, self._relation_differs),
            "modified.persisted_descriptions": lambda: self._differing(parsed, _persisted_docs_differ),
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
        found = set()
        for node in self._nodes:
            if node.kind not in wanted:
                continue
            old = self._old(node)
            if old is None or (differs and differs(old, node_dict(node))):
                found.add(node.unique_id)
        return found

    def _modified(self, parsed: set[str]) -> set[str]:
        # As in dbt, a new source, exposure or part of the semantic layer is `new` but not `modified`.
        new = self.find("new")
        declared = {key for key in new if self._manifest.nodes[key].kind not in (*parsed, "unit_test")}
        found = self._differing(SECTIONS, self._differs_at_all) - declared
        return found | self.find("modified.macros") | self._contract_changes({"model"})

    def _differs_at_all(self, old: Json, new: Json) -> bool:
        kind = new["resource_type"]
        if kind == "metric" and not new["description"]:
            # dbt makes up a description for a metric that a measure creates.
            is_made_up = str(old.get("description")).endswith(f"measure {new['name']}")
            if is_made_up:
                old = old | {"description": ""}
        # A later version of dbt adds keys within these fields. But in a unit test's rows a null is a value.
        compare = differ if kind == "unit_test" else _differ_in_what_is_set
        if any(compare(old.get(key), new[key]) for key in _FIELDS.get(kind, ("fqn",))):
            return True
        if kind == "unit_test":
            return False
        if kind == "exposure" and _parents(old) != _parents(new):
            return True
        if kind == "saved_query" and differ(_exports(old), _exports(new)):
            return True
        if kind == "function" and differ(_overloads(old), _overloads(new)):
            return True
        if self._configs.configs_differ(old, new):
            return True
        if kind == "source":
            return self._relation_differs(old, new)
        if SECTIONS[kind] not in _CODE_SECTIONS or "test_metadata" in new:
            return False
        return (
            self._body_differs(old, new)
            or self._relation_differs(old, new)
            or _persisted_docs_differ(old, new)
        )

    def _relation_differs(self, old: Json, new: Json) -> bool:
        if new["resource_type"] != "source":
            return self._configs.place_differs(old, new)
        if old.get("identifier") != new["identifier"]:
            return True
        return any(self._source_place_differs(old, new, key) for key in ("database", "schema"))

    def _source_place_differs(self, old: Json, new: Json, key: str) -> bool:
        before = old.get(f"unrendered_{key}")
        after = new[f"unrendered_{key}"]
        # A null may only mean that it was not recorded: by an older version, or for BigQuery's `dataset`.
        is_unknown = before is None and (
            self._previous.has_rendered_configs or after is not None or key == "schema"
        )
        if is_unknown or not self._manifest.compares_unrendered:
            return bool(old.get(key) != new[key])
        return differ(before, after)

    def _body_differs(self, old: Json, new: Json) -> bool:
        if "test_metadata" in new:
            return False  # its arguments are part of its id
        if new["resource_type"] != "seed":
            return _code(old) != _code(new)
        if "path" not in (old["checksum"]["name"], new["checksum"]["name"]):
            return bool(old["checksum"] != new["checksum"])
        return self._large_seed_differs(old, new)

    def _large_seed_differs(self, old: Json, new: Json) -> bool:
        """dbt records no checksum for a seed above 1 MiB, so only its path can be compared."""
        name = new["name"]
        path = new["original_file_path"]
        if old["original_file_path"] != path:
            message = f"The seed '{name}' was too large to have a checksum. It has moved, so it is modified."
            self._warn(Problem(message, path, name="SeedExceedsLimitAndPathChanged"))
            return True
        message = f"The seed '{name}' was too large to have a checksum, so a change in it is not seen."
        hint = "A manifest from minidbt has a checksum for a seed of any size."
        self._warn(Problem(message, path, hint=hint, name="SeedExceedsLimitSamePath"))
        return False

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
        """The nodes that call a new, changed or removed macro, directly or through others."""
        macros = self._manifest.macros
        old_macros = self._previous.section("macros")
        changed = set()
        for key, macro in macros.items():
            old = old_macros.get(key)
            if old is None or normalized(old.get("macro_sql", "")) != normalized(macro.source):
                changed.add(key)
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
        found = set()
        for node in self._nodes:
            called_removed = removed and _uses(self._old(node) or {}, removed)
            if called_removed and not node.macros and (test := generic_test_of(node)):
                message = f"The macro of the test '{test.name}' has been removed, but '{node.name}' uses it."
                raise ProjectError(
                    message, node.file, node.line, "Remove the test too, or restore the macro."
                )
            if called_removed or not changed.isdisjoint(node.macros):
                found.add(node.unique_id)
        return found


def _uses(old: Json, macros: set[str]) -> bool:
    return not macros.isdisjoint((old.get("depends_on") or {}).get("macros") or ())


def _code(node: Json) -> str:
    return normalized(node.get("raw_code", "").removeprefix("\ufeff"))  # dbt keeps a byte-order mark


def _differ_in_what_is_set(old: Any, new: Any) -> bool:
    return differ(old, new) and differ(_without_empty(old), _without_empty(new))


def _without_empty(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_empty(item) for item in value]
    if isinstance(value, dict):
        items = ((key, _without_empty(item)) for key, item in value.items())
        return {key: item for key, item in items if item not in (None, "", [], {})}
    return value


def _persisted_docs_differ(old: Json, new: Json) -> bool:
    persisted = new["config"].get("persist_docs") or {}
    if persisted.get("relation") and differ(old.get("description"), new["description"]):
        return True
    return bool(persisted.get("columns")) and _column_descriptions(old) != _column_descriptions(new)


def _column_descriptions(node: Json) -> Json:
    return {
        name: normalized(str(column.get("description")))
        for name, column in (node.get("columns") or {}).items()
    }


def _overloads(function: Json) -> list[Any]:
    keys = ("defined_in", "arguments", "returns", "raw_body")
    return [[overload.get(key) for key in keys] for overload in function.get("overloads", ())]


def _exports(query: Json) -> list[Any]:
    return [[export["name"], export.get("unrendered_config")] for export in query.get("exports") or ()]


def _parents(node: Json) -> set[str]:
    return set((node.get("depends_on") or {}).get("nodes") or ())
