"""What each selector method matches, before graph operators and tests are added."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, get_args

from minidbt.errors import Problem, UsageError, did_you_mean
from minidbt.graph.names import FqnIndex, PathIndex, matcher
from minidbt.graph.state import PreviousState
from minidbt.resources.config import as_list, with_defaults
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import (
    DataTest,
    Group,
    Kind,
    Model,
    Node,
    Operation,
    SavedQuery,
    SemanticModel,
    Source,
    UnitTest,
    is_generic_test,
)
from minidbt.resources.results import Status

if TYPE_CHECKING:
    from minidbt.graph.differences import Differences

_NAMED_KINDS = ("exposure", "metric", "semantic_model", "saved_query", "unit_test")
_CONFIGURABLE = frozenset({"model", "seed", "snapshot", "test", "analysis", "source"})
# dbt accepts these too, though they match no node that can be selected.
_OTHER_RESOURCE_TYPES = ("macro", "doc", "fixture", "sql_operation", "rpc")


class Methods:
    def __init__(
        self, manifest: Manifest, previous: PreviousState | None, warn: Callable[[Problem], None]
    ) -> None:
        self._manifest = manifest
        self._previous = previous
        self._warn = warn
        self.nodes = [node for node in manifest.nodes.values() if not isinstance(node, (Operation, Group))]
        # The methods that compare the value, as a pattern, with some words of each node.
        self._words: dict[str, Callable[[Node], Iterable[str]]] = {
            "tag": lambda node: node.tags,
            "group": _group,
            "file": _file_names,
            "package": lambda node: (node.package,),
            "test_name": _test_name,
        }
        self._searches: dict[str, Callable[[str], set[str]]] = {
            "fqn": lambda value: self._fqns.find(value),
            "path": lambda value: self._paths.find(value),
            "source": self._source,
            "access": self._access,
            "resource_type": self._resource_type,
            "test_type": self._test_type,
            "version": self._version,
            "state": lambda value: self._differences.find(value),
            "result": self._result,
            "source_status": self._source_status,
            **{kind: partial(self._named, kind) for kind in _NAMED_KINDS},
        }

    def find(self, method: str, value: str) -> set[str]:
        """The ids that `METHOD:VALUE` matches. Raises `UsageError` for a wrong method or value."""
        name, *arguments = method.split(".")
        if name == "config":
            return self._config(arguments, value)
        if name in self._words:
            words = self._words[name]
            if name == "package" and value == "this":
                value = self._manifest.project_name
            matches = matcher(value)
            return self._where(lambda node: any(map(matches, words(node))))
        _require(name, [*self._searches, *self._words, "config", "selector"], "selector method")
        return self._searches[name](value)

    def hint(self, method: str, value: str) -> str | None:
        """What the user may have meant by a criterion that matched nothing."""
        if method == "fqn":
            if any(node.name == value for node in self._manifest.disabled):
                return f"'{value}' is disabled."
            if self.find("tag", value):
                return f"Did you mean 'tag:{value}'?"
            if value.count(".") < 3 and self._source(value):
                return f"Did you mean 'source:{value}'?"
            named = (
                node for node in self.nodes if not is_generic_test(node) and not isinstance(node, Source)
            )
            return did_you_mean(value, {part for node in named for part in node.fqn})
        known: Iterable[str] = ()
        if method == "path":
            known = self._paths.paths
            if within := [path for path in known if value.endswith(f"/{path}")]:
                return f"A path starts in the project's folder. Did you mean '{max(within, key=len)}'?"
        elif method in self._words:
            known = {word for node in self.nodes for word in self._words[method](node)}
        elif method == "source" or method in _NAMED_KINDS:
            nodes = [node for node in self.nodes if node.kind == method]
            known = {word for node in nodes for word in (node.label, _first_name(node))}
        return did_you_mean(value, known)

    @cached_property
    def _fqns(self) -> FqnIndex:
        return FqnIndex(node for node in self.nodes if not isinstance(node, Source))

    @cached_property
    def _paths(self) -> PathIndex:
        return PathIndex(self.nodes, self._manifest.project_name)

    @cached_property
    def _differences(self) -> Differences:
        from minidbt.graph.differences import Differences

        previous = self._state("state", "manifest.json")
        if previous.manifest is None:
            raise _missing("state", "manifest.json")
        return Differences(self._manifest, self.nodes, previous, self._warn)

    def _where(self, holds: Callable[[Node], object]) -> set[str]:
        return {node.unique_id for node in self.nodes if holds(node)}

    def _source(self, value: str) -> set[str]:
        parts = value.split(".")
        if len(parts) > 3:
            raise UsageError(
                f"The selector 'source:{value}' has too many parts.",
                hint="Write source:SOURCE, source:SOURCE.TABLE or source:PACKAGE.SOURCE.TABLE.",
            )
        if len(parts) == 1:
            parts = ["*", value, "*"]
        elif len(parts) == 2:
            parts = ["*", *parts]
        package, source, table = map(matcher, parts)
        return self._where(
            lambda node: (
                isinstance(node, Source)
                and package(node.package)
                and source(node.source_name)
                and table(node.name)
            )
        )

    def _named(self, kind: str, value: str) -> set[str]:
        parts = value.split(".")
        if len(parts) > 2:
            raise UsageError(
                f"The selector '{kind}:{value}' has too many parts.",
                hint=f"Write {kind}:NAME or {kind}:PACKAGE.NAME.",
            )
        if len(parts) == 1:
            parts = ["*", value]
        package, name = map(matcher, parts)

        def holds(node: Node) -> bool:
            if node.kind != kind or not package(node.package):
                return False
            if name(node.name):
                return True
            return isinstance(node, UnitTest) and bool(name(node.versioned_name))

        return self._where(holds)

    def _config(self, keys: list[str], value: str) -> set[str]:
        if not keys:
            raise UsageError(
                f"The selector 'config:{value}' names no key.", hint="For example: config.materialized:table"
            )

        def equal(setting: Any) -> bool:
            if isinstance(setting, bool) or keys == ["severity"]:
                return str(setting).lower() == value.lower()
            return isinstance(setting, str | int | float) and str(setting) == value

        def holds(node: Node) -> bool:
            setting: Any = with_defaults(node)
            for key in keys:
                setting = setting.get(key) if isinstance(setting, dict) else None
            return any(map(equal, as_list(setting)))

        return self._where(lambda node: node.kind in _CONFIGURABLE and holds(node))

    def _access(self, value: str) -> set[str]:
        return self._where(
            lambda node: isinstance(node, Model) and value == (node.config.access or "protected")
        )

    def _resource_type(self, value: str) -> set[str]:
        if value not in _OTHER_RESOURCE_TYPES:
            _require(value, get_args(Kind), "resource type")
        return self._where(lambda node: node.kind == value)

    def _test_type(self, value: str) -> set[str]:
        types: dict[str, Callable[[Node], object]] = {
            "generic": is_generic_test,
            "schema": is_generic_test,
            "singular": lambda node: isinstance(node, DataTest) and not node.test,
            "data": lambda node: isinstance(node, DataTest),
            "unit": lambda node: isinstance(node, UnitTest),
        }
        _require(value, types, "test type")
        return self._where(types[value])

    def _version(self, value: str) -> set[str]:
        _require(value, ("latest", "prerelease", "old", "none"), "kind of version")
        return self._where(lambda node: isinstance(node, Model) and _version_kind(node) == value)

    def _result(self, value: str) -> set[str]:
        statuses = self._state("result", "run_results.json").statuses
        if statuses is None:
            raise _missing("result", "run_results.json")
        if value not in statuses.values():
            _require(value, get_args(Status), "status")
        return self._where(lambda node: statuses.get(node.unique_id) == value)

    def _source_status(self, value: str) -> set[str]:
        _require(value, ("fresher",), "source status")
        previous = self._state("source_status", "sources.json")
        then = previous.loaded_then
        now = previous.loaded_now
        if then is None:
            raise _missing("source_status", "sources.json")
        if now is None:
            raise UsageError(
                "The selector 'source_status:' needs today's freshness to compare with.",
                hint="Run `minidbt source freshness` first.",
            )
        fresher = {key for key, loaded in now.items() if key not in then or loaded > then[key]}
        return fresher & self._manifest.nodes.keys()

    def _state(self, method: str, file: str) -> PreviousState:
        if self._previous is None:
            raise UsageError(
                f"The selector '{method}:' needs an earlier run to compare with.",
                hint=f"Pass --state with the folder that holds that run's {file}.",
            )
        return self._previous


def _missing(method: str, file: str) -> UsageError:
    return UsageError(f"The selector '{method}:' needs {file}, and the --state folder has none.")


def _require(value: str, known: Collection[str], what: str) -> None:
    if value not in known:
        hint = did_you_mean(value, known) or f"Use one of: {', '.join(sorted(known))}"
        raise UsageError(f"'{value}' is not a {what}.", hint=hint)


def _first_name(node: Node) -> str:
    """What follows the colon in a selector for it."""
    return node.source_name if isinstance(node, Source) else node.name


def _group(node: Node) -> tuple[str, ...]:
    group = node.config.group
    if not group or isinstance(node, SemanticModel | SavedQuery):
        return ()
    return (group,)


def _file_names(node: Node) -> tuple[str, str]:
    name = posixpath.basename(node.original_file_path)
    return name, name.rpartition(".")[0]


def _test_name(node: Node) -> tuple[str, ...]:
    if isinstance(node, DataTest) and node.test:
        return (node.test.name,)
    return (node.name,) if isinstance(node, UnitTest) else ()


def _version_kind(model: Model) -> str:
    if model.version is None:
        return "none"
    version = str(model.version)
    latest = str(model.latest_version)
    if version == latest:
        return "latest"
    try:
        newer = float(version) > float(latest)
    except ValueError:
        newer = version > latest
    return "prerelease" if newer else "old"
