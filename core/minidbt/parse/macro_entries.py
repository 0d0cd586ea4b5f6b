"""What a macro's YAML entry says, and where that differs from the macro."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from minidbt.errors import Problem, did_you_mean
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.parsed import Patch
from minidbt.resources.nodes import Macro
from minidbt.templating.macro_shape import parameter_names
from minidbt.templating.tags import TAG

_PLAIN_TYPES = ("str", "string", "bool", "int", "integer", "float", "any", "relation", "column")
_COMPOUND_OF_PLAIN = re.compile(r"\b(?:(?:list|optional)\[any\]|dict\[any,any\])")
_TYPES_HINT = f"The types are {', '.join(_PLAIN_TYPES)}, list[T], optional[T] and dict[K, V]."


def described_macros(macros: Mapping[str, Macro], patches: Sequence[Patch]) -> dict[str, Macro]:
    described = dict(macros)
    for patch in patches:
        if macro := macros.get(_macro_id(patch)):
            described[macro.unique_id] = replace(
                macro,
                description=patch.description,
                arguments=patch.arguments,
                config=patch.config,
                patch_path=patch.patch_path,
            )
    return described


def entries_of_no_macro(
    root: str, macros: Mapping[str, Macro], patches: Sequence[Patch], errors: LoadErrors
) -> Iterator[Problem]:
    """A warning for each in the root project."""
    for patch in patches:
        if patch.package != root or _macro_id(patch) in macros or errors.needs_lost_macro(patch.name):
            continue
        known = [macro.name for macro in macros.values() if macro.package == root]
        hint = did_you_mean(patch.name, known)
        if f"test_{patch.name}" in known:
            hint = f"The macro of that test is named 'test_{patch.name}'."
        message = f"There is no macro '{patch.name}' to describe."
        yield Problem(message, patch.file, patch.line, hint, "MacroNotFoundForPatch")


def wrong_arguments(macro: Macro) -> Iterator[Problem]:
    """Warnings, if the macro's entry lists arguments that are not its parameters, or gives unknown types."""
    if not macro.arguments:
        return
    file = str(macro.patch_path).partition("://")[2]
    opening = TAG.search(macro.source)
    parameters = parameter_names(opening[0] if opening else "")
    listed = [argument["name"] for argument in macro.arguments]
    if listed != parameters:
        message = f"The entry of the macro '{macro.name}' lists the arguments ({', '.join(listed)})."
        yield Problem(
            message, file, hint=f"It takes ({', '.join(parameters)}).", name="InvalidMacroAnnotation"
        )
    for argument in macro.arguments:
        written = str(argument["type"] or "")
        if not _is_known_type(written):
            message = f"The argument '{argument['name']}' of '{macro.name}' has the unknown type '{written}'."
            yield Problem(message, file, hint=_TYPES_HINT, name="InvalidMacroAnnotation")


def _macro_id(patch: Patch) -> str:
    return f"macro.{patch.package}.{patch.name}"


def _is_known_type(written: str) -> bool:
    """Reduces each valid part to `any`, from the inside out. No type at all is valid too."""
    rest = re.sub(rf"\b(?:{'|'.join(_PLAIN_TYPES)})\b", "any", "".join(written.split()))
    while _COMPOUND_OF_PLAIN.search(rest):
        rest = _COMPOUND_OF_PLAIN.sub("any", rest)
    return rest in ("", "any")
