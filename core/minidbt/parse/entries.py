"""Reads the entries of a properties file: their shape, their Jinja and their columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from minidbt.errors import MinidbtError, Problem, ProjectError, TemplateError
from minidbt.parse.configs import KNOWN_KEYS, Layer
from minidbt.parse.constraint_rules import type_fault
from minidbt.parse.files import SourceFile
from minidbt.parse.misspellings import meant_config, meant_key, unknown_key
from minidbt.parse.parsed import EntryMistake, Misplaced, Parsed
from minidbt.parse.parser import Parser, with_mistake
from minidbt.project.yaml_files import parse_yaml
from minidbt.resources.config import as_list
from minidbt.resources.nodes import ColumnInfo, Json, Mistake, Node, NodeT
from minidbt.templating.functions import plain
from minidbt.templating.tags import has_tags

TEST_KEYS = ("data_tests", "tests")
_COLUMN_KEYS = frozenset(
    {"name", "description", "data_type", "quote", "meta", "tags", "constraints", "config", *TEST_KEYS}
)
_PLAIN_COLUMN_KEYS = frozenset({"name", "description", *TEST_KEYS})
_LISTS_OF_TEMPLATES = (*TEST_KEYS, "depends_on")  # their items are rendered later, with `ref`
_RENDERED_LATER = frozenset({"pre_hook", "post_hook", "pre-hook", "post-hook", "loaded_at_query"})
# dbt also leaves a `description` as text in an entry's `meta`, and in a column's `config`.
_TEXT_IN_META = _RENDERED_LATER | {"description"}
# It goes by how deep the key is: `meta.description` and `config.meta.issues[0].description` are text.
_TEXT_DEPTHS = (2, 5)
_DOC_CALL = re.compile(r"""\{\{-?\s*doc\(\s*['"](\w+)['"]\s*(?:,\s*['"](\w+)['"]\s*)?\)\s*-?\}\}""")


class Entries:
    """One properties file while it is parsed."""

    def __init__(self, parser: Parser, file: SourceFile) -> None:
        """Raises if the file is not YAML."""
        self.parser = parser
        self.file = file
        # dbt strips the file too, which changes the value of a `>` block at its end.
        self.yaml = parse_yaml(file.text.rstrip(), file.shown)
        self.parsed = Parsed(warnings=self.yaml.warnings)
        self.renderer = parser.renderer(file.package, self.parsed)
        self.parsed.environment = self.renderer.environment_reads
        self._undefined: list[TemplateError] = []
        self.renderer.undefined = self._undefined
        self._description_errors: list[Problem] | None = None
        self._derived: list[Json] = []

    def line(self, entry: Any) -> int:
        return self.yaml.line_of(entry)

    def derived(self, made: Json, written: Any) -> Json:
        """Give a mapping that we made the line of the one that the user wrote."""
        self.yaml.lines[id(made)] = self.line(written)
        self._derived.append(made)  # lines go by id(), which Python reuses once a mapping is freed
        return made

    def error(self, owner: Json, key: str, message: str, hint: str | None = None) -> ProjectError:
        """An error at the line of `key` within the mapping `owner`."""
        line = self.yaml.line_with(key, self.line(owner)) or self.line(owner)
        return ProjectError(message, self.file.shown, line, hint)

    def leave_out(self, unread: Any, error: MinidbtError) -> None:
        """Report the error that keeps a part of the file from being read."""
        self.parser.errors.report(error)
        self.parser.errors.note_gap("properties", repr(unread))
        self.parsed.incomplete = True

    def read_each(self, owner: Json, key: str, read: Callable[[Json], None], owner_name: str = "") -> None:
        """Call `read` with each entry of a list. An error leaves out only the entry that has it."""
        try:
            listed = self.list_of(owner, key)
        except MinidbtError as error:
            self.leave_out((owner_name, owner[key]), error)
            if isinstance(error, TemplateError):  # the list may have had any names
                self.parser.errors.note_gap("properties", None)
            return
        for entry in listed:
            try:
                self._require_key(owner, key, entry, "name")
            except ProjectError as error:
                self.leave_out((owner_name, entry), error)
                if key in ("sources", "tables"):  # it may be the one that any `source()` asks for
                    self.parser.errors.note_gap("properties", None)
                continue
            try:
                with self.failing_for_undefined_names(self.line(entry)):
                    read(entry)
            except MinidbtError as error:
                self.yaml.locate(error, self.line(entry))
                self.leave_out((owner_name, entry), error)

    @contextmanager
    def failing_for_undefined_names(self, line: int) -> Iterator[None]:
        """If an undefined name is printed into `schema` or the like, the nodes read meanwhile fail."""
        parsed = self.parsed
        first_error, first_node, first_patch = len(self._undefined), len(parsed.nodes), len(parsed.patches)
        try:
            yield
        finally:
            errors = self._undefined[first_error:]
            del self._undefined[first_error:]
        if not errors:
            return
        self.yaml.locate(errors[0], line)
        mistake = Mistake(errors[0].problem, "build")
        parsed.warnings.append(mistake.problem)
        parsed.nodes[first_node:] = [with_mistake(node, mistake) for node in parsed.nodes[first_node:]]
        for patch in parsed.patches[first_patch:]:
            parsed.mistakes.append(EntryMistake(patch.package, patch.kind, patch.name, mistake))

    def list_of(self, owner: Json, key: str) -> list[Any]:
        """As written, unless a template gives the list or an item. Empty if the key is missing or null."""
        value = owner.get(key)
        if key not in _LISTS_OF_TEMPLATES and isinstance(value, list):
            return [item if isinstance(item, dict) else self._computed(item, owner) for item in value]
        if value is not None and key not in TEST_KEYS:
            value = self._computed(value, owner)
        if value is None:
            return []
        if not isinstance(value, list):
            raise self.error(owner, key, f"'{key}' must be a list.", "Start each item with '- '.")
        return value

    def _computed(self, value: Any, owner: Json) -> Any:
        """What a template such as `{{ var('tables') }}` gives. Its mappings get the line of `owner`."""
        if not isinstance(value, str) or not has_tags(value):
            return value
        with self.yaml.locating(self.line(owner)):
            computed = plain(self.renderer.render(value))
        for item in as_list(computed):
            if isinstance(item, dict):
                self.derived(item, owner)
        return computed

    def mapping_of(self, owner: Json, key: str, unrendered: Collection[str] = _RENDERED_LATER) -> Json:
        """Rendered. Empty if the key is missing or null."""
        value = self.value(owner, key, None, unrendered)
        if not isinstance(value, dict | None):
            raise self.error(owner, key, f"'{key}' must be a mapping.")
        return value or {}

    def optional_mapping(self, owner: Json, key: str) -> Json | None:
        """Rendered. Any empty value, such as `false`, is None."""
        return self.mapping_of(owner, key) if self.value(owner, key) else None

    def named(self, owner: Json, key: str, by: str = "name") -> Iterator[Json]:
        """The entries of a list, each of which must be a mapping with the key `by`."""
        for entry in self.list_of(owner, key):
            self._require_key(owner, key, entry, by)
            yield entry

    def _require_key(self, owner: Json, key: str, entry: Any, needed: str) -> None:
        is_mapping = isinstance(entry, dict)
        if is_mapping and isinstance(entry.get(needed), (str, int, float)):
            return
        line = self.line(entry if is_mapping else owner)
        raise ProjectError(f"Each of '{key}' needs a '{needed}'.", self.file.shown, line)

    def value(
        self, owner: Json, key: str, default: Any = None, unrendered: Collection[str] = _RENDERED_LATER
    ) -> Any:
        """Rendered, but for what stands under a key in `unrendered`."""
        if key not in owner:
            return default
        if key in unrendered:
            return plain(owner[key])
        return plain(self.renderer.render_entry(key, owner[key], unrendered.__contains__))

    def switch(self, owner: Json, key: str) -> bool | None:
        """Rendered. None if the key is missing or null."""
        return self.yaml.switch(owner, key, self.value(owner, key))

    def switches(self, owner: Json, key: str) -> dict[str, bool | None]:
        """A mapping whose values are all switches, rendered."""
        mapping = self.mapping_of(owner, key)
        return {name: self.yaml.switch(owner[key], name, value) for name, value in mapping.items()}

    def text(self, owner: Json, key: str) -> str:
        """Rendered. Empty if the key is missing."""
        value = owner.get(key)
        if not isinstance(value, str) or not has_tags(value):
            text = "" if value is None else str(value)
            # dbt passes all but descriptions through Jinja, which drops the line break that ends a `|` block.
            return text if key == "description" else text.removesuffix("\n")
        try:
            with self.yaml.locating(self.line(owner)):
                rendered = self.renderer.render_entry(key, value)
            return "" if rendered is None else str(rendered)
        except TemplateError as error:
            if key != "description" or self._description_errors is None:
                raise
            self._description_errors.append(error.problem)
            return ""

    def doc_blocks(self, entry: Json) -> tuple[str, ...]:
        """The ids of the doc blocks that the entry's description shows by a plain `{{ doc('name') }}`."""
        description = entry.get("description")
        if not isinstance(description, str) or "doc(" not in description:
            return ()
        calls = (filter(None, names) for names in _DOC_CALL.findall(description))
        found = (self.parser.find_doc(self.file.package.name, *names) for names in calls)
        return tuple(doc.unique_id for doc in found if doc)

    @contextmanager
    def deferring_description_errors(self) -> Iterator[list[Problem]]:
        """Within this, a description that cannot be rendered is listed and not raised."""
        self._description_errors = []
        try:
            yield self._description_errors
        finally:
            self._description_errors = None

    def values(self, owner: Json, but: Iterable[str], unrendered: Collection[str] = _RENDERED_LATER) -> Json:
        """The `value` of each key, leaving out those in `but`."""
        return {str(key): self.value(owner, key, None, unrendered) for key in owner if key not in but}

    def config(self, entry: Json, lifted: Iterable[str] = ()) -> Json:
        """An entry's `config`, with the keys that may also stand beside it."""
        config = {key: self._setting(entry, key, 1) for key in lifted if key in entry}
        written = entry.get("config")
        if isinstance(written, dict):
            config |= {str(key): self._setting(written, key, 2) for key in written}
        else:
            config |= self.mapping_of(entry, "config")
        self.check_keys(entry, config, KNOWN_KEYS, "config")
        return config

    def _setting(self, owner: Json, key: str, depth: int) -> Any:
        """Rendered, but for the descriptions that dbt leaves as text. An entry's own keys have depth 1."""
        if key == "description" and depth in _TEXT_DEPTHS:
            return plain(owner[key])
        if key == "meta":
            return self._in_meta(owner[key], depth + 1)
        return self.value(owner, key)

    def _in_meta(self, value: Any, depth: int) -> Any:
        """`depth` is that of the value's keys or items."""
        if isinstance(value, list):
            return [self._in_meta(item, depth + 1) for item in value]
        if not isinstance(value, dict):
            return plain(self.renderer.render(value))
        as_text = _TEXT_IN_META if depth in _TEXT_DEPTHS else _RENDERED_LATER
        return {
            str(key): plain(item) if key in as_text else self._in_meta(item, depth + 1)
            for key, item in value.items()
        }

    def layer(self, entry: Any, config: Json) -> Layer:
        """The config, with the entry's place for the errors about it."""
        return Layer(config, (self.file.shown, self.line(entry)))

    def check_keys(self, owner: Json, keys: Json, known: frozenset[str], what: str = "property") -> None:
        """Warn of each of `keys` that is a near miss of a `known` one."""
        if not known.issuperset(keys):
            self.parsed.warnings.extend(self.misspellings(owner, keys, known, what).values())

    def misspellings(
        self, owner: Json, keys: Json, known: frozenset[str] = KNOWN_KEYS, what: str = "config"
    ) -> dict[str, Problem]:
        """The warning for each of `keys` that is a near miss of a `known` one. They stand within `owner`."""
        found = {}
        for key, value in keys.items():
            if key in known:
                continue
            meant = meant_config(key, value) if what == "config" else meant_key(str(key), known)
            if meant:
                line = self.yaml.line_with(str(key), self.line(owner))
                found[str(key)] = unknown_key(what, key, meant, self.file.shown, line)
        return found

    def misplaced_configs(self, entry: Json, known: frozenset[str]) -> dict[str, Misplaced]:
        """Those beside `config`, which get their warning here, and those under a misspelling of it."""
        found: dict[str, Misplaced] = {}
        for key, value in entry.items():
            if key in known:
                continue
            if key in KNOWN_KEYS:
                line = self.yaml.line_with(f"{key}:", self.line(entry))
                message = f"'{key}' has no effect beside 'config'."
                warning = Problem(message, self.file.shown, line, "Move it under 'config'.", "IgnoredKey")
                self.parsed.warnings.append(warning)
                found[key] = Misplaced(plain(value), warning, beside=True)
            elif isinstance(value, dict) and meant_key(str(key), known) == "config":
                warning = self.misspellings(entry, entry, known, "property")[str(key)]
                for name in value.keys() & KNOWN_KEYS:
                    found[name] = Misplaced(plain(value[name]), warning, beside=False)
        return dict(sorted(found.items()))

    def columns(self, owner: Json) -> list[ColumnInfo]:
        """One for each entry, also where a name is listed twice."""
        return [self._column(entry) for entry in self.named(owner, "columns")]

    def _column(self, entry: Json) -> ColumnInfo:
        doc_blocks = self.doc_blocks(entry)
        if not doc_blocks and entry.keys() <= _PLAIN_COLUMN_KEYS:
            return ColumnInfo(self.text(entry, "name"), self.text(entry, "description"))
        self.check_keys(entry, entry, _COLUMN_KEYS)
        config = self.mapping_of(entry, "config", _TEXT_IN_META)
        name = self.text(entry, "name")
        description = self.text(entry, "description")
        data_type = self.text(entry, "data_type") or None
        quote = self.switch(entry, "quote")
        meta = self.mapping_of(entry, "meta") | meta_in(config)
        written_tags = as_list(self.value(entry, "tags")) + as_list(config.get("tags"))
        tags = tuple(dict.fromkeys(map(str, written_tags)))
        constraints = tuple(self.constraints(entry))
        for constraint in constraints:
            if fault := type_fault(constraint):
                raise self.error(entry, str(constraint["type"]), fault.message, fault.hint)
        extra = self.values(entry, but=(*_COLUMN_KEYS, "doc_blocks"))
        if doc_blocks:
            extra["doc_blocks"] = list(doc_blocks)
        return ColumnInfo(name, description, data_type, quote, meta, tags, constraints, extra)

    def constraints(self, entry: Json) -> list[Json]:
        return [self.values(constraint, but=()) for constraint in self.named(entry, "constraints", by="type")]

    def node(self, node_class: type[NodeT], entry: Json, *names: str, **fields: Any) -> NodeT:
        """A node that this file alone defines. `names` end its id and its fqn."""
        file = self.file
        kind = node_class.kind
        return node_class(
            unique_id=".".join((kind, file.package.name, *names)),
            name=names[-1],
            package=file.package.name,
            fqn=file.fqn(*names),
            original_file_path=file.original_file_path,
            path=file.original_file_path if kind == "source" else file.path,
            file=file.shown,
            line=self.line(entry),
            description=self.text(entry, "description"),
            doc_blocks=self.doc_blocks(entry),
            **fields,
        )


def meta_in(config: Json) -> Json:
    """That of a column or a source. As in dbt, one that is no mapping is ignored there."""
    meta = config.get("meta")
    return meta if isinstance(meta, dict) else {}


def refuse_description(node: Node, errors: list[Problem]) -> None:
    """Raise the first of the errors in the node's descriptions. As in dbt, a disabled node's do not count."""
    if errors and node.enabled:
        raise TemplateError(errors[0].message, errors[0].path, errors[0].line, errors[0].hint)
