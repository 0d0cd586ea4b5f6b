"""What dbt refuses in a unit test, given the nodes that it names."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from minidbt.errors import ProjectError
from minidbt.parse.static_calls import static_call
from minidbt.resources.nodes import Model, Node, Ref, UnitTest

_IS_INCREMENTAL = "macro.dbt.is_incremental"


def unit_test_errors(
    test: UnitTest, model: Node, may_be_seed: Callable[[Ref], bool]
) -> Iterator[ProjectError]:
    """`model` is the one that it tests; of several versions, the latest."""

    def error(complaint: str, hint: str | None = None) -> ProjectError:
        return ProjectError(f"The unit test '{test.name}' {complaint}.", test.file, test.line, hint)

    versions = test.versions or {}
    is_versioned = isinstance(model, Model) and model.version is not None
    if not is_versioned and (versions.get("include") or versions.get("exclude")):
        yield error(f"lists versions, but '{model.label}' has none")
    if _IS_INCREMENTAL in model.macros:
        # dbt also refuses a test without this override. Here it is then false.
        is_incremental = (test.overrides or {}).get("macros", {}).get("is_incremental", False)
        if not isinstance(is_incremental, bool):
            yield error(f"must override is_incremental with true or false, not {is_incremental!r}")
        elif is_incremental and not any(given.input.strip() == "this" for given in test.given):
            hint = "Add `input: this` under 'given', with the rows that the table already has."
            yield error("makes is_incremental true, but gives no rows for 'this'", hint)
    for given in test.given:
        if given.rows is not None:
            continue
        target = static_call(given.input)
        if not (isinstance(target, Ref) and may_be_seed(target)):
            hint = "Only a seed brings its own rows. For no rows, write `rows: []`."
            yield error(f"gives no rows for {given.input}, which is not a seed", hint)
