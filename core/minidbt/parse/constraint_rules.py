"""What dbt refuses in a model's contract and constraints, before anything is built."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from minidbt.errors import did_you_mean
from minidbt.resources.nodes import Json, Model

_TYPES = ("not_null", "unique", "primary_key", "foreign_key", "check", "custom")


class ConstraintFault(NamedTuple):
    key: str  # the key of the model's entry that it is shown at
    message: str
    hint: str | None = None


def type_fault(constraint: Json) -> ConstraintFault | None:
    kind = constraint["type"]
    if kind in _TYPES:
        return None
    hint = did_you_mean(str(kind).lower(), _TYPES, 0.5) or f"Use one of: {', '.join(_TYPES)}."
    return ConstraintFault("constraints", f"'{kind}' is not a type of constraint.", hint)


def constraint_faults(model: Model) -> Iterator[ConstraintFault]:
    """For a model that has a YAML entry. Constraints are checked also where no contract enforces them."""
    if model.has_contract and model.language != "sql":
        yield ConstraintFault("contract", f"'{model.label}' is a Python model, which cannot have a contract.")
    if model.has_contract and not model.columns:
        hint = "List each under 'columns', with its data_type."
        yield ConstraintFault("name", f"'{model.label}' has a contract, but no columns.", hint)
    constraints = model.constraints
    if not constraints:
        return
    for constraint in model.table_constraints:
        if fault := type_fault(constraint):
            yield fault
    yield from _primary_key_faults(model)
    for constraint in constraints:
        if constraint["type"] == "foreign_key" and constraint.get("to"):
            yield from _target_faults(str(constraint["to"]))


def _primary_key_faults(model: Model) -> Iterator[ConstraintFault]:
    keyed = [column.name for column in model.columns.values() if _has_primary_key(column.constraints)]
    if len(keyed) > 1:
        message = f"'{model.label}' has a primary key on each of {', '.join(keyed)}."
        hint = "For a key of several columns, give the model one constraint that lists them."
        yield ConstraintFault("constraints", message, hint)
    elif keyed and _has_primary_key(model.table_constraints):
        message = f"'{model.label}' has a primary key on the column {keyed[0]}, and another on the model."
        yield ConstraintFault("constraints", message, "Keep one of the two.")


def _has_primary_key(constraints: tuple[Json, ...]) -> bool:
    return any(constraint["type"] == "primary_key" for constraint in constraints)


def _target_faults(target: str) -> Iterator[ConstraintFault]:
    from minidbt.parse.static_calls import static_call

    if static_call(target) is None:
        hint = "Write it as ref('orders') or source('shop', 'orders'). Other tables go in 'expression'."
        yield ConstraintFault("to", f"A foreign key's 'to' must be a ref or a source, not {target!r}.", hint)
