"""A user-defined function's signature in a properties file: arguments, return type and overloads."""

from __future__ import annotations

from minidbt.parse.entries import Entries
from minidbt.resources.nodes import Argument, Json, Overload, Returns, Signature

_ARGUMENT_KEYS = frozenset({"name", "data_type", "description", "default_value"})
_OVERLOAD_KEYS = frozenset({"defined_in", "arguments", "returns", "description"})


def read_signature(entries: Entries, entry: Json) -> Signature:
    signature = _signature(entries, entry, entries.text(entry, "name"))
    if signature.returns is None:
        message = f"The function '{entry['name']}' needs 'returns'."
        raise entries.error(entry, "name", message, "Write it as in `returns: {data_type: integer}`.")
    return signature


def read_overloads(entries: Entries, entry: Json) -> tuple[Overload, ...]:
    """Without their code, which `parse/overloads.py` adds once all files are parsed."""
    overloads = []
    for item in entries.named(entry, "overloads", by="defined_in"):
        entries.check_keys(item, item, _OVERLOAD_KEYS)
        name = entries.text(item, "defined_in")
        place = (entries.file.shown, entries.line(item))
        overloads.append(Overload(name, _signature(entries, item, name), place, _description(entries, item)))
    return tuple(overloads)


def _signature(entries: Entries, entry: Json, name: str) -> Signature:
    arguments: list[Argument] = []
    for item in entries.named(entry, "arguments"):
        argument = _argument(entries, item, name)
        if argument.default_value is None and arguments and arguments[-1].default_value is not None:
            message = f"The argument '{argument.name}' of '{name}' has no default, but follows one that has."
            raise entries.error(item, "name", message, "Put the arguments with a default_value last.")
        arguments.append(argument)
    return Signature(tuple(arguments), _returns(entries, entry, name))


def _argument(entries: Entries, item: Json, function: str) -> Argument:
    entries.check_keys(item, item, _ARGUMENT_KEYS)
    name = entries.text(item, "name")
    data_type = entries.text(item, "data_type")
    if not data_type:
        raise entries.error(item, "name", f"The argument '{name}' of '{function}' needs a 'data_type'.")
    return Argument(name, data_type, _description(entries, item), entries.value(item, "default_value"))


def _returns(entries: Entries, entry: Json, function: str) -> Returns | None:
    written = entry.get("returns")
    if written is None:
        return None
    if not isinstance(written, dict) or not written.get("data_type"):
        raise entries.error(entry, "returns", f"The 'returns' of '{function}' needs a 'data_type' under it.")
    return Returns(entries.text(written, "data_type"), _description(entries, written))


def _description(entries: Entries, owner: Json) -> str | None:
    return None if owner.get("description") is None else entries.text(owner, "description")
