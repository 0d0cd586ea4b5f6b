"""The definitions of selectors.yml, as the same tree that the command line gives."""

from __future__ import annotations

from typing import Any, get_args

from minidbt.errors import UsageError, did_you_mean
from minidbt.graph.syntax import ANY_DEPTH, Combination, Criterion, Expression, parse_criterion
from minidbt.resources.nodes import Json
from minidbt.resources.request import IndirectSelection

FILE = "selectors.yml"
_KEYS = (
    "method", "value", "parents", "parents_depth", "children", "children_depth", "childrens_parents",
    "indirect_selection", "exclude",
)  # fmt: skip


def default_selector(selectors: dict[str, Json]) -> str | None:
    """The name of the selector that has `default: true`, if any."""
    names = [name for name, entry in selectors.items() if str(entry.get("default")).lower() == "true"]
    if len(names) > 1:
        raise UsageError(
            f"Only one selector can be the default, but these all are: {', '.join(names)}.", FILE
        )
    return names[0] if names else None


def named_selector(selectors: dict[str, Json], name: str) -> Expression:
    """The parsed definition. Raises `UsageError` if there is none of that name, or it is wrong."""
    if name not in selectors:
        known = f"{FILE} defines: {', '.join(selectors)}" if selectors else f"Define it in {FILE}."
        raise UsageError(f"No selector is named '{name}'.", hint=did_you_mean(name, selectors) or known)
    try:
        return _definition(selectors[name].get("definition"))
    except UsageError as error:
        raise UsageError(f"In the selector '{name}': {error.message}", FILE, hint=error.hint) from None


def definition_dict(expression: Expression) -> Json:
    """The long form of a definition, which manifest.json records."""
    if isinstance(expression, Combination):
        parts = [definition_dict(part) for part in expression.parts]
        if expression.operator != "difference":
            return {expression.operator: parts}
        kept = parts[0]
        excluded = {"exclude": parts[1]["union"]}
        operator = next(iter(kept))
        if operator == "method":  # a single criterion takes `exclude` as a key of its own
            return kept | excluded
        return {operator: [*kept[operator], excluded]}
    shape: Json = {"method": expression.method, "value": expression.value}
    for side, depth in (("parents", expression.parents), ("children", expression.children)):
        if depth:
            shape[side] = True
            if depth != ANY_DEPTH:
                shape[f"{side}_depth"] = depth
    if expression.childrens_parents:
        shape["childrens_parents"] = True
    if expression.indirect:
        shape["indirect_selection"] = expression.indirect
    return shape


def _definition(written: Any) -> Expression:
    if isinstance(written, str):
        return parse_criterion(written)
    if not isinstance(written, dict) or not written:
        raise UsageError(f"a definition must be text or a mapping, not {written!r}.")
    for operator in ("union", "intersection"):
        if operator in written:
            if len(written) > 1:
                raise UsageError(
                    f"'{operator}' cannot have other keys beside it.",
                    hint=f"Put them, and any 'exclude', in the list under '{operator}'.",
                )
            items = _items(written, operator)
            exclusions = [item for item in items if isinstance(item, dict) and list(item) == ["exclude"]]
            kept = tuple(_definition(item) for item in items if item not in exclusions)
            return _without(Combination(operator, kept), exclusions)
    if len(written) == 1 and next(iter(written)) not in _KEYS:
        ((method, value),) = written.items()
        return _criterion({"method": method, "value": value})
    criterion = _criterion(written)
    return _without(criterion, [written]) if "exclude" in written else criterion


def _without(kept: Expression, exclusions: list[Json]) -> Expression:
    """`kept`, less what each of `exclusions` lists under its key `exclude`."""
    parts = tuple(_definition(item) for holder in exclusions for item in _items(holder, "exclude"))
    return Combination("difference", (kept, Combination("union", parts))) if parts else kept


def _items(holder: Json, key: str) -> list[Any]:
    items = holder[key]
    if not isinstance(items, list):
        raise UsageError(f"'{key}' must be a list, not {items!r}.")
    return items


def _criterion(written: Json) -> Criterion:
    method = written.get("method")
    value = written.get("value")
    if not isinstance(method, str) or not isinstance(value, str | int | float):
        raise UsageError(f"a criterion needs a 'method' and a single 'value', but it is {written!r}.")
    indirect = written.get("indirect_selection")
    modes = get_args(IndirectSelection)
    if indirect is not None and indirect not in modes:
        raise UsageError(f"'indirect_selection' must be one of {', '.join(modes)}, not {indirect!r}.")
    return Criterion(
        text=f"{method}:{value}",
        method=method,
        value=str(value),
        parents=_depth(written, "parents"),
        children=_depth(written, "children"),
        childrens_parents=bool(written.get("childrens_parents")),
        indirect=indirect,
    )


def _depth(written: Json, side: str) -> int:
    depth = written.get(f"{side}_depth")
    if depth and not str(depth).isdecimal():
        raise UsageError(f"'{side}_depth' must be a whole number, not {depth!r}.")
    if not written.get(side):
        return 0
    return int(depth) if depth else ANY_DEPTH
