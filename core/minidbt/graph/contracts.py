"""Changes to a model's contract since an earlier manifest, and which of them break its consumers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from minidbt.errors import Problem, ProjectError
from minidbt.resources.dbt_shape import node_dict
from minidbt.resources.nodes import Json, Node

_HOLDS_CONSTRAINTS = ("table", "incremental")


def contract_changed(old: Json, node: Node, warn: Callable[[Problem], None]) -> bool:
    """Whether the contract differs from that of `old`, the model's entry in the earlier manifest.

    A breaking change raises `ProjectError` for a versioned model, and is otherwise a warning.
    """
    enforced = node.has_contract
    if not _enforced(old):
        return enforced
    new = node_dict(node)
    if enforced and _terms(old) == _terms(new) and not _key_points_elsewhere(old, new):
        return False
    if breaks := list(_breaks(old, new)):
        _report(new, breaks, node.file, warn)
    return True


def check_removed(old: Json, warn: Callable[[Problem], None]) -> None:
    """Report the removal of a model with a contract as a breaking change, unless it was past deprecation."""
    if not _enforced(old):
        return
    deprecated = old.get("deprecation_date")
    if deprecated and datetime.fromisoformat(deprecated).astimezone() < datetime.now(UTC):
        return
    _report(old, ["the model was deleted, renamed or disabled"], None, warn)


def _report(model: Json, breaks: list[str], file: str | None, warn: Callable[[Problem], None]) -> None:
    message = f"The contract of '{model['name']}' has a breaking change: {'; '.join(breaks)}."
    if model.get("version") is not None:
        raise ProjectError(message, file, hint="Make the change in a new version of the model.")
    warn(Problem(message, file, name="UnversionedBreakingChange"))


def _enforced(model: Json) -> bool:
    return bool((model.get("contract") or {}).get("enforced"))


def _terms(model: Json) -> object:
    """What the contract promises, as a value to compare."""
    columns = {
        name: (column.get("data_type"), _constraints(column)) for name, column in model["columns"].items()
    }
    materialized = model["config"].get("materialized")
    if materialized not in _HOLDS_CONSTRAINTS:
        return columns, None
    return columns, (materialized, _constraints(model))


def _key_points_elsewhere(old: Json, new: Json) -> bool:
    """Whether a foreign key's `to` has changed. The checksum has it as written, even after a run."""
    owners = (old, *old["columns"].values())
    has_target = any(item.get("to") for owner in owners for item in owner.get("constraints") or ())
    return has_target and old["contract"].get("checksum") != new["contract"]["checksum"]


def _constraints(owner: Json) -> list[Json]:
    # A run replaces the `to` of a foreign key with a relation's name, so it cannot be compared.
    keys = ("type", "name", "expression", "columns", "to_columns")
    return [{key: item.get(key) or None for key in keys} for item in owner.get("constraints") or ()]


def _breaks(old: Json, new: Json) -> Iterator[str]:
    """A phrase for each breaking change."""
    if not _enforced(new):
        yield "it is no longer enforced"
    kept = [("the model", old, new)]
    for name, before in old["columns"].items():
        after = new["columns"].get(name)
        if after is None:
            yield f"the column '{name}' was removed"
            continue
        kept.append((f"'{name}'", before, after))
        if _base_type(before) != _base_type(after):
            yield f"'{name}' went from {before.get('data_type')} to {after['data_type']}"
    if old["config"].get("materialized") not in _HOLDS_CONSTRAINTS:
        return
    for owner, before, after in kept:
        for constraint in _constraints(before):
            if constraint not in _constraints(after):
                yield f"{owner} lost its {constraint['type']} constraint"
    materialized = new["config"]["materialized"]
    if materialized not in _HOLDS_CONSTRAINTS and any(before.get("constraints") for _, before, _ in kept):
        yield f"a {materialized} cannot hold its constraints"


def _base_type(column: Json) -> str:
    return str(column.get("data_type")).partition("(")[0].strip().lower()
