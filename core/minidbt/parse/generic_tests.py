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
from minidbt.parse.entries import TEST_KEYS, Entries
from minidbt.parse.parser import absorb, with_edges
from minidbt.resources.nodes import CodeNode, ColumnInfo, DataTest, GenericTest, Json, Ref
from minidbt.templating.functions import plain
from minidbt.templating.macros import Builtin

_CONFIG_KEYS = (
    "severity", "tags", "enabled", "where", "limit", "warn_if", "error_if", "fail_calc", "store_failures",
    "store_failures_as", "meta", "database", "schema", "alias",
)  # fmt: skip
_TEST_NAME = re.compile(r"(?:([^\W\d]\w*)\.)?([^\W\d]\w*)")
_NOT_WORD = re.compile(r"[^0-9a-zA-Z_]+")
_LONGEST_NAME = 63


class Subject(NamedTuple):
    """What a test is declared on."""

    name: str
    reference: str
    file_key_name: str
    ref: Ref | None = None
    source: tuple[str, str] | None = None
    tags: tuple[str, ...] = ()
    quote_columns: bool = False

    @classmethod
    def of_ref(cls, section: str, ref: Ref) -> Subject:
        if ref.version is None:
            return cls(ref.name, f"ref('{ref.name}')", f"{section}.{ref.name}", ref)
        reference = f"ref('{ref.name}', version='{ref.version}')"
        return cls(f"{ref.name}_v{ref.version}", reference, f"{section}.{ref.name}", ref)


def add_tests(entries: Entries, subject: Subject, entry: Json, columns: Sequence[ColumnInfo]) -> None:
    """`columns` are the entry's, in their order. A test takes tags and quoting from the one that lists it."""
    for owner, column in (*zip(entries.list_of(entry, "columns"), columns, strict=True), (entry, None)):
        if all(key in owner for key in TEST_KEYS):
            raise entries.refusal(owner, "tests", "Use 'data_tests' or 'tests' here, not both.")
        for declared in entries.list_of(owner, "tests" if "tests" in owner else "data_tests"):
            line = entries.yaml.line_of(declared, entries.line(owner))
            try:
                entries.parsed.nodes.append(_test(entries, subject, column, declared, line))
            except (ProjectError, TemplateError) as error:
                raise error.at(entries.file.shown, line) from None


def _test(
    entries: Entries, subject: Subject, column: ColumnInfo | None, declared: Any, line: int
) -> CodeNode:
    parser, file = entries.parser, entries.file
    namespace, macro, kwargs = _split(declared)
    kwargs |= _arguments(kwargs.pop("arguments", None))
    config = _take_config(entries, declared, kwargs)
    custom_name, description = kwargs.pop("name", None), entries.text(kwargs, "description")
    kwargs.pop("description", None)
    column_name = None
    if column:
        quoted = subject.quote_columns if column.quote is None else column.quote
        column_name = kwargs["column_name"] = parser.adapter.quote(column.name) if quoted else column.name
    if "model" in kwargs:
        raise ProjectError("A test gets its 'model' by itself; remove that argument.")
    prefix = (
        f"{namespace + '_' if namespace else ''}{'source_' if subject.source else ''}{macro}_{subject.name}"
    )
    name, short_name = (str(custom_name),) * 2 if custom_name else _names(prefix, kwargs)
    if short_name != name:
        config.setdefault("alias", short_name)
    kwargs["model"] = model_argument(subject.reference)
    identity = {"kwargs": _hashable(kwargs), "name": macro, "namespace": str(namespace)}
    called = f"{namespace}.test_{macro}" if namespace else f"test_{macro}"
    node = DataTest(
        unique_id=f"test.{file.package.name}.{name}.{_md5(f'{name}{identity!r}')[-10:]}",
        name=name,
        package=file.package.name,
        fqn=file.fqn(name),
        path=f"{short_name}.sql",
        original_file_path=file.original_file_path,
        file=file.shown,
        line=line,
        description=description,
        raw_code=f"{{{{ {called}(**_dbt_generic_test_kwargs) }}}}{_config_call(config)}",
        tags=(*subject.tags, *(column.tags if column else ())),
        database=parser.adapter.database,
        schema=parser.adapter.schema,
        alias=name,
        test=GenericTest(macro, plain(kwargs), namespace, column_name, subject.file_key_name),
    )
    capture = _read_edges(entries, node, subject)
    layers = [*map(Layer, capture.configs), Layer(config, (file.shown, line))]
    node = parser.configured(with_edges(node, capture), file.package, layers)
    absorb(capture, entries.parsed)
    return parser.placed(node, entries.parsed, node.raw_config)


def _read_edges(entries: Entries, node: DataTest, subject: Subject) -> Capture:
    """Call the test's macro for what it refers to and configures. The subject comes last."""
    context = entries.parser.context(node)
    capture, test = context.capture, node.test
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
        capture.refs[:] = [
            *(r for r in capture.refs if (r.name, r.package, str(r.version)) != own),
            subject.ref,
        ]
    elif subject.source and subject.source not in capture.sources:
        capture.sources.append(subject.source)
    return capture


def _split(declared: Any) -> tuple[str | None, str, Json]:
    if isinstance(declared, dict) and "test_name" in declared:
        written, kwargs = declared["test_name"], {k: v for k, v in declared.items() if k != "test_name"}
    elif isinstance(declared, dict) and len(declared) == 1:
        [(written, kwargs)] = declared.items()
    elif isinstance(declared, dict):
        raise ProjectError(
            "A test must be one name, with its settings under it.", hint="Indent the settings further."
        )
    else:
        written, kwargs = declared, {}
    match = _TEST_NAME.fullmatch(str(written)) if isinstance(written, str) else None
    if not match:
        raise ProjectError(f"'{written}' is not the name of a test.")
    return match[1], match[2], _arguments(kwargs)


def _arguments(value: Any) -> Json:
    if not isinstance(value, dict | None):
        raise ProjectError(f"A test's arguments must be a mapping, not {value!r}.")
    return {str(key): item for key, item in (value or {}).items()}


def _take_config(entries: Entries, declared: Any, kwargs: Json) -> Json:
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


def _names(prefix: str, kwargs: Json) -> tuple[str, str]:
    """The test's name, and a form of it that is short enough for a file or a table."""
    parts: list[Any] = []
    for _, value in sorted(kwargs.items()):
        parts.extend(
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        )
    name = f"{prefix}_{'__'.join(_NOT_WORD.sub('_', str(part)) for part in parts)}"
    return name, name if len(name) <= _LONGEST_NAME else f"{prefix[:30]}_{_md5(name)}"


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _hashable(value[key]) for key in sorted(value, key=str)}
    return [_hashable(item) for item in value] if isinstance(value, list) else str(value)


def _config_call(config: Json) -> str:
    """Only `state:modified` reads this text."""
    shown = {k: '"{}"'.format(v.replace('"', '\\"')) if isinstance(v, str) else v for k, v in config.items()}
    return f"{{{{ config({','.join(f'{key}={value}' for key, value in shown.items())}) }}}}" if config else ""


def _md5(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()
