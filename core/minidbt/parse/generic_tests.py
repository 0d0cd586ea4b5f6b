"""Tests declared in YAML. Their names and ids are dbt's, because selectors and stored state use them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from hashlib import md5
from typing import Any, NamedTuple

from minidbt.context.capture import Capture
from minidbt.context.test_arguments import call_test, find_test, model_argument
from minidbt.errors import ProjectError, TemplateError
from minidbt.parse.configs import KNOWN_KEYS, Layer
from minidbt.parse.entries import Entries
from minidbt.parse.parser import note_reads, with_edges
from minidbt.resources.nodes import CodeNode, ColumnInfo, DataTest, GenericTest, Json, Ref
from minidbt.templating.functions import plain
from minidbt.templating.macros import Builtin

_CONFIG_WORDS = """
    severity tags enabled where limit warn_if error_if fail_calc store_failures store_failures_as
    sql_header meta database schema alias
"""
_CONFIG_KEYS = tuple(_CONFIG_WORDS.split())  # those that may also stand beside a test's `config`
_NOT_ARGUMENTS = frozenset({"arguments", "config", "column_name", "description", "name", *_CONFIG_KEYS})
_TEST_NAME = re.compile(r"(?:([^\W\d]\w*)\.)?([^\W\d]\w*)")
_NOT_WORD = re.compile(r"[^0-9a-zA-Z_]+")
_LONGEST_NAME = 63


class Subject(NamedTuple):
    """What a test is declared on."""

    name: str  # as it is spelt in the names of its tests
    reference: str  # the call that gives it: "ref('orders')"
    file_key_name: str  # "models.orders", "sources.raw"
    ref: Ref | None = None
    source: tuple[str, str] | None = None
    tags: tuple[str, ...] = ()
    quote_columns: bool = False

    @classmethod
    def of_ref(cls, section: str, ref: Ref, quote_columns: bool) -> Subject:
        name = ref.name
        reference = f"ref('{ref.name}')"
        if ref.version is not None:
            name = f"{ref.name}_v{ref.version}"
            reference = f"ref('{ref.name}', version='{ref.version}')"
        return cls(name, reference, f"{section}.{ref.name}", ref, quote_columns=quote_columns)


def add_tests(entries: Entries, subject: Subject, entry: Json, columns: Sequence[ColumnInfo]) -> None:
    """Add the tests of the entry's `columns`, then its own. One with an error is reported and left out."""
    for column_entry, column in zip(entries.list_of(entry, "columns"), columns, strict=True):
        _add_listed_tests(entries, subject, column_entry, column)
    _add_listed_tests(entries, subject, entry, None)


def _add_listed_tests(entries: Entries, subject: Subject, owner: Json, column: ColumnInfo | None) -> None:
    if "tests" in owner and "data_tests" in owner:
        raise entries.error(owner, "tests", "Use 'data_tests' or 'tests' here, not both.")
    key = "tests" if "tests" in owner else "data_tests"
    for declared in entries.list_of(owner, key):
        line = entries.yaml.line_of(declared, entries.line(owner))
        try:
            entries.parsed.nodes.append(_test(entries, subject, column, declared, line))
        except (ProjectError, TemplateError) as error:
            entries.parser.errors.report(error.at(entries.file.shown, line), repr(declared))
            entries.parsed.incomplete = True


def _test(
    entries: Entries, subject: Subject, column: ColumnInfo | None, declared: Any, line: int
) -> CodeNode:
    parser = entries.parser
    file = entries.file
    namespace, macro, kwargs = _split(declared)
    has_flat_arguments = not kwargs.get("arguments") and not kwargs.keys() <= _NOT_ARGUMENTS
    has_flat_config = not kwargs.keys().isdisjoint(_CONFIG_KEYS)
    kwargs |= _arguments(kwargs.pop("arguments", None))
    config = _take_config(entries, declared, kwargs)
    custom_name = kwargs.pop("name", None)
    description = entries.text(kwargs, "description")
    kwargs.pop("description", None)
    column_name = None
    if column:
        quoted = subject.quote_columns if column.quote is None else column.quote
        column_name = parser.adapter.quote(column.name) if quoted else column.name
        kwargs["column_name"] = column_name
    if "model" in kwargs:
        raise ProjectError("A test gets its 'model' by itself; remove that argument.")
    if custom_name:
        name = short_name = str(custom_name)
    else:
        name, short_name = _names(namespace, macro, subject, kwargs)
    if short_name != name:
        config.setdefault("alias", short_name)
    kwargs["model"] = model_argument(subject.reference)
    identity = {"kwargs": _hashable(kwargs), "name": macro, "namespace": str(namespace)}
    id_suffix = _md5(f"{name}{identity!r}")[-10:]
    column_tags = column.tags if column else ()
    called = f"{namespace}.test_{macro}" if namespace else f"test_{macro}"
    node = DataTest(
        unique_id=f"test.{file.package.name}.{name}.{id_suffix}",
        name=name,
        package=file.package.name,
        fqn=file.fqn(name),
        path=f"{short_name}.sql",
        original_file_path=file.original_file_path,
        file=file.shown,
        line=line,
        description=description,
        raw_code=f"{{{{ {called}(**_dbt_generic_test_kwargs) }}}}{_config_call(config)}",
        tags=(*subject.tags, *column_tags),
        database=parser.adapter.database,
        schema=parser.adapter.schema,
        alias=name,
        test=GenericTest(
            macro,
            plain(kwargs),
            namespace,
            column_name,
            subject.file_key_name,
            has_flat_arguments,
            has_flat_config,
        ),
    )
    capture = _read_edges(entries, node, subject)
    # As in dbt, what the test's macro configures is in `unrendered_config` only if the entry has no config.
    layers = [Layer(call, written={} if config else None) for call in capture.configs]
    layers.append(Layer(config, (file.shown, line)))
    node = parser.configured(with_edges(node, capture), file.package, layers)
    note_reads(capture, entries.parsed)
    return parser.placed(node, entries.parsed, node.raw_config)


def _read_edges(entries: Entries, node: DataTest, subject: Subject) -> Capture:
    """Call the test's macro for what it refers to and configures. The subject comes last."""
    context = entries.parser.context(node)
    capture = context.capture
    test = node.test
    assert test
    try:
        found = find_test(context, test)
    except TemplateError:
        found = None  # as in dbt, only this test fails, when it is run
    if found:
        capture.macros[found.unique_id] = None
        # As in dbt, a wrong argument to one of these two fails only that test.
        if not (isinstance(found, Builtin) and found.name in ("test_unique", "test_not_null")):
            call_test(context, test)
    if subject.ref:
        own = (subject.ref.name, None, str(subject.ref.version))
        others = [ref for ref in capture.refs if (ref.name, ref.package, str(ref.version)) != own]
        capture.refs[:] = [*others, subject.ref]
    elif subject.source and subject.source not in capture.sources:
        capture.sources.append(subject.source)
    return capture


def _split(declared: Any) -> tuple[str | None, str, Json]:
    """A declared test's package (if it names one), its name, and its arguments."""
    if isinstance(declared, dict) and "test_name" in declared:
        kwargs = dict(declared)
        written = kwargs.pop("test_name")
    elif isinstance(declared, dict) and len(declared) == 1:
        [(written, kwargs)] = declared.items()
    elif isinstance(declared, dict):
        raise ProjectError(
            "A test must be one name, with its settings under it.", hint="Indent the settings further."
        )
    else:
        written = declared
        kwargs = {}
    match = _TEST_NAME.fullmatch(written) if isinstance(written, str) else None
    if not match:
        raise ProjectError(f"'{written}' is not the name of a test.")
    return match[1], match[2], _arguments(kwargs)


def _arguments(value: Any) -> Json:
    if not isinstance(value, dict | None):
        raise ProjectError(f"A test's arguments must be a mapping, not {value!r}.")
    return {str(key): item for key, item in (value or {}).items()}


def _take_config(entries: Entries, declared: Any, kwargs: Json) -> Json:
    """Remove the configs from among a test's arguments, and give them rendered."""
    if not kwargs:
        return {}
    nested = _arguments(kwargs.pop("config", None))
    entries.check_keys(declared, nested, KNOWN_KEYS, "config")
    if twice := [key for key in _CONFIG_KEYS if kwargs.get(key) and key in nested]:
        raise ProjectError(f"'{twice[0]}' is given both under config and beside it.")
    config = {key: kwargs.pop(key, None) for key in _CONFIG_KEYS} | nested
    rendered = {
        key: entries.renderer.render_entry(key, value) for key, value in config.items() if value is not None
    }
    return {key: value for key, value in plain(rendered).items() if value is not None}


def _names(namespace: str | None, macro: str, subject: Subject, kwargs: Json) -> tuple[str, str]:
    """The test's name, and a form of it that is short enough for a file or a table."""
    prefix = f"{macro}_{subject.name}"
    if subject.source:
        prefix = f"source_{prefix}"
    if namespace:
        prefix = f"{namespace}_{prefix}"
    values: list[Any] = []
    for _, value in sorted(kwargs.items()):
        if isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list):
            values += value
        else:
            values.append(value)
    words = [_NOT_WORD.sub("_", str(value)) for value in values]
    name = f"{prefix}_{'__'.join(words)}"
    if len(name) <= _LONGEST_NAME:
        return name, name
    return name, f"{prefix[:30]}_{_md5(name)}"


def _hashable(value: Any) -> Any:
    """The form of the arguments that dbt hashes for a test's id: keys sorted, and every value as text."""
    if isinstance(value, dict):
        return {key: _hashable(value[key]) for key in sorted(value, key=str)}
    return [_hashable(item) for item in value] if isinstance(value, list) else str(value)


def _config_call(config: Json) -> str:
    """The config as dbt appends it to a test's code. Only `state:modified` reads this text."""
    if not config:
        return ""
    arguments = []
    for key, value in config.items():
        if isinstance(value, str):
            escaped = value.replace('"', '\\"')
            value = f'"{escaped}"'
        arguments.append(f"{key}={value}")
    return "{{ config(" + ",".join(arguments) + ") }}"


def _md5(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()
