"""`config`: a function that sets while parsing, and an object that answers afterwards."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from msgspec import to_builtins

from minidbt.context.node_context import NodeContext
from minidbt.context.parse_context import ParseContext
from minidbt.errors import TemplateError
from minidbt.resources.config import DECISIVE_KEYS, with_defaults
from minidbt.resources.nodes import Json
from minidbt.templating.functions import plain, undefined_names
from minidbt.templating.templates import MISSING


class ConfigFunction(ABC):
    def __init__(self, context: NodeContext) -> None:
        self._context = context

    @property
    def model(self) -> Any:
        return self._context.variable("model")

    def __call__(self, *args: Any, **kwargs: Any) -> str:
        if args and (kwargs or len(args) > 1 or not isinstance(args[0], dict)):
            raise TemplateError("config() takes keywords, or one dictionary.")
        self._declare(args[0] if args else kwargs)
        return ""

    def set(self, name: str, value: Any) -> str:
        return self({name: value})

    def get(self, name: str, default: Any = None, validator: Any = None) -> Any:
        return self._read(name, default, in_meta=False)

    def require(self, name: str, validator: Any = None) -> Any:
        return self._required(name, in_meta=False)

    def meta_get(self, name: str, default: Any = None, validator: Any = None) -> Any:
        return self._read(name, default, in_meta=True)

    def meta_require(self, name: str, validator: Any = None) -> Any:
        return self._required(name, in_meta=True)

    def persist_relation_docs(self) -> bool:
        return bool((self.get("persist_docs") or {}).get("relation"))

    def persist_column_docs(self) -> bool:
        return bool((self.get("persist_docs") or {}).get("columns"))

    def _required(self, name: str, in_meta: bool) -> Any:
        value = self._read(name, MISSING, in_meta)
        if value is MISSING:
            raise TemplateError(f"The config '{name}' is required, and is not set.")
        return value

    @abstractmethod
    def _declare(self, written: Json) -> None: ...

    @abstractmethod
    def _read(self, name: str, default: Any, in_meta: bool) -> Any: ...


class ParseTimeConfigFunction(ConfigFunction):
    _context: ParseContext

    def _declare(self, written: Json) -> None:
        for hook in ("pre", "post"):
            if f"{hook}_hook" in written and f"{hook}-hook" in written:
                raise TemplateError(f"config() has both {hook}_hook and {hook}-hook.", hint="Keep one.")
        capture = self._context.capture
        config = plain(written)
        for key, value in written.items():
            if isinstance(value, str):
                continue
            for name in undefined_names(value, attributes_too=key in DECISIVE_KEYS):
                capture.undefined.append((key, name))
                if key not in DECISIVE_KEYS:  # dbt has empty text there; a decisive key keeps its default
                    config[key] = plain(value, undefined="")
        capture.configs.append(config)

    def _read(self, name: str, default: Any, in_meta: bool) -> Any:
        return ""  # as in dbt: the config is not complete yet


class NamingConfigFunction(ConfigFunction):
    """In a naming macro, `config` is that of the macro, which has none. The node's is `node.config`."""

    def _declare(self, written: Json) -> None:
        pass

    def _read(self, name: str, default: Any, in_meta: bool) -> Any:
        return default


class RunTimeConfigFunction(ConfigFunction):
    def _declare(self, written: Json) -> None:
        """What it sets was read while parsing."""

    def _read(self, name: str, default: Any, in_meta: bool) -> Any:
        values = self._values["meta"] if in_meta else self._values
        return values.get(name, default)

    @cached_property
    def _values(self) -> Json:
        values: Json = to_builtins(with_defaults(self._context.node))
        for key in ("pre-hook", "post-hook"):
            if key in values:
                values[key.replace("-", "_")] = values[key]
        return values
