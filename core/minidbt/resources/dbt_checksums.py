"""The checksums by which dbt-core tells that a contract or a unit test changed.

dbt hashes the `repr` of its own classes, so these spell out that text. Only dbt-core reads the
result: our `state:` selectors compare the values themselves.
"""

from __future__ import annotations

from hashlib import sha256

from minidbt.resources.nodes import Json

_FORMATS = {"csv": "CSV", "dict": "Dict", "sql": "SQL"}


def contract(model: Json, materialized: str) -> str:
    """The checksum of a model's contract, from its entry in manifest.json."""
    text = "".join(
        f"|{column['name']}{column['data_type']}{_constraints('ColumnLevelConstraint', column)}"
        for column in sorted(model["columns"].values(), key=lambda column: column["name"])
    )
    if materialized in ("table", "incremental"):
        text += materialized + _constraints("ModelLevelConstraint", model)
    return sha256(text.encode()).hexdigest()


def unit_test(test: Json) -> str:
    """The checksum of a unit test, from its entry in manifest.json."""
    given = ", ".join(_fixture("UnitTestInputFixture", fixture) for fixture in test["given"])
    parts = [
        test["model"],
        test["versions"] and _instance("UnitTestNodeVersions", test["versions"]),
        f"[{given}]",
        _fixture("UnitTestOutputFixture", test["expect"]),
        test["overrides"] and _instance("UnitTestOverrides", test["overrides"]),
        *(fixture["rows"] for fixture in test["given"] if fixture["fixture"]),
    ]
    return sha256("-".join(map(str, parts)).encode()).hexdigest()


def _constraints(class_name: str, owner: Json) -> str:
    items = (
        _instance(class_name, item, type=f"<ConstraintType.{item['type']}: {item['type']!r}>")
        for item in owner["constraints"]
    )
    return f"[{', '.join(items)}]"


def _fixture(class_name: str, fixture: Json) -> str:
    kind = str(fixture["format"])
    return _instance(class_name, fixture, format=f"<UnitTestFormat.{_FORMATS.get(kind)}: {kind!r}>")


def _instance(class_name: str, fields: Json, **spelt: str) -> str:
    """The `repr` of a dataclass with these fields. `spelt` has the text of those that are enums."""
    values = ", ".join(f"{key}={spelt.get(key) or repr(value)}" for key, value in fields.items())
    return f"{class_name}({values})"
