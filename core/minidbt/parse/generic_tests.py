"""Tests declared in YAML. Their names and ids are dbt's, because selectors and stored state use them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from hashlib import md5
from inspect import signature
from typing import Any, NamedTuple

from minidbt.context.capture import Capture
from minidbt.context.parse_context import ParseContext
from minidbt.context.test_arguments import call_test, macro_of_test, model_argument, rendered_arguments
from minidbt.errors import Problem, ProjectError, TemplateError
from minidbt.parse.configs import KNOWN_KEYS, Layer
from minidbt.parse.entries import Entries
from minidbt.parse.files import SourceFile
from minidbt.parse.parser import note_reads, with_edges
from minidbt.parse.undefined_configs import with_undefined_names
from minidbt.resources.nodes import CodeNode, ColumnInfo, DataTest, GenericTest, Json, Ref
from minidbt.templating.functions import plain
from minidbt.templating.macros import Builtin, Found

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
    if owner.get("tests") and "data_tests" in owner:
        raise entries.error(owner, "tests", "Use 'data_tests' or 'tests' here, not both.")
    key = "tests" if owner.get("tests") else "data_tests"
    if key not in owner:
        return
    for declared in entries.list_of(owner, key):
        line = entries.yaml.line_of(declared, entries.line(owner))
        try:
            with entries.failing_for_undefined_names(line):
                entries.parsed.nodes.append(_test(entries, subject, column, declared, line))
        except (ProjectError, TemplateError) as error:
            entries.parser.errors.report(error.at(entries.file.shown, line), repr(declared))
            entries.parsed.incomplete = True


def _test(
    entries: Entries, subject: Subject, column: ColumnInfo | None, declared: Any, line: int
) -> CodeNode:
    parser = entries.parser
    file = entries.file
    written_name, kwargs = _split(declared)
    namespace, macro = _package_and_name(entries, written_name, line)
    has_flat_arguments = not kwargs.get("arguments") and not kwargs.keys() <= _NOT_ARGUMENTS
    has_flat_config = not kwargs.keys().isdisjoint(_CONFIG_KEYS)
    # Without that flag, `arguments` is itself an argument.
    if parser.nests_test_arguments and (nested := kwargs.pop("arguments", None)):
        if isinstance(nested, dict):
            kwargs |= _arguments(nested)
        else:
            message = "This test's 'arguments' are ignored, as they are not a mapping."
            entries.parsed.warnings.append(Problem(message, file.shown, line, name="IgnoredKey"))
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
        fqn=_fqn(file, name),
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
    if capture.undefined:
        node = with_undefined_names(parser, node, capture, entries.parsed)
    note_reads(capture, entries.parsed)
    return parser.placed(node, entries.parsed, node.raw_config)


def _fqn(file: SourceFile, name: str) -> tuple[str, ...]:
    """dbt leaves out only the first folder here, even if a resource folder such as `sql/models` has more."""
    return (file.package.name, *file.original_file_path.split("/")[1:-1], name)


def _read_edges(entries: Entries, node: DataTest, subject: Subject) -> Capture:
    """Call the test's macro for what it refers to and configures. The subject comes last."""
    test = node.test
    assert test
    found = macro_of_test(entries.parser.workspace.macros, test, node.package)
    if found is None:
        capture = Capture()  # as in dbt, only this test fails, when it is run
    elif isinstance(found, Builtin) and found.name in ("test_unique", "test_not_null"):
        # As in dbt, a wrong argument to one of these two fails only that test.
        capture = Capture(macros={found.unique_id: None})
    else:
        context = entries.parser.context(node)
        capture = context.capture
        capture.macros[found.unique_id] = None
        _call_while_parsing(context, test, found)
    if subject.ref and not capture.refs:
        capture.refs.append(subject.ref)
    elif subject.ref:
        own = (subject.ref.name, None, str(subject.ref.version))
        others = [ref for ref in capture.refs if (ref.name, ref.package, str(ref.version)) != own]
        capture.refs[:] = [*others, subject.ref]
    elif subject.source and subject.source not in capture.sources:
        capture.sources.append(subject.source)
    return capture


def _call_while_parsing(context: ParseContext, test: GenericTest, found: Found) -> None:
    """As in dbt, a built-in test that lacks an argument, or cannot use one, fails only when it is run."""
    try:
        call_test(context, test)
    except TemplateError:
        if not isinstance(found, Builtin) or test.kwargs.keys() - signature(found.function).parameters.keys():
            raise
        rendered_arguments(context, test)  # raises again if the fault is in an argument's template


def _split(declared: Any) -> tuple[Any, Json]:
    """A declared test's name as it is written, and its arguments."""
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
        return declared, {}
    return written, _arguments(kwargs)


def _package_and_name(entries: Entries, written: Any, line: int) -> tuple[str | None, str]:
    """As in dbt, the name ends at the first character that cannot be in one."""
    match = _TEST_NAME.match(written) if isinstance(written, str) else None
    if not match:
        raise ProjectError(f"'{written}' is not the name of a test.")
    if match[0] != written:
        message = f"The test '{written}' is read as '{match[0]}'."
        hint = "A test's name has only letters, digits and underscores."
        entries.parsed.warnings.append(Problem(message, entries.file.shown, line, hint, "MisspeltKey"))
    return match[1], match[2]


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
    for key, value in config.items():
        if isinstance(value, str):  # as in dbt, a template inside `meta` or a list stays text
            config[key] = entries.renderer.render_entry(key, value)
    return {key: plain(value) for key, value in config.items() if value is not None}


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
    if type(value) is str:
        return value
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
