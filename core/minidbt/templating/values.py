"""Jinja inside the values of YAML files, and the `var` and `env_var` that SQL shares with it."""

from __future__ import annotations

import datetime
import threading
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any
from uuid import uuid4

from minidbt.errors import TemplateError, did_you_mean
from minidbt.resources.config import DECISIVE_KEYS, as_list
from minidbt.resources.nodes import Json
from minidbt.resources.secrets import SECRET_PREFIX
from minidbt.templating.functions import FUNCTIONS
from minidbt.templating.tags import has_tags
from minidbt.templating.templates import MISSING, Templates
from minidbt.templating.undefined import undefined_error, undefined_name_in, watching

# The environment variables that a template read, and what each held.
EnvironmentReads = dict[str, str | None]

# These differ between commands, so a file that reads one is not cached.
_VOLATILE_NAMES = frozenset(
    {"flags", "modules", "run_started_at", "invocation_id", "thread_id", "context", "builtins"}
)


class UnsetError(TemplateError):
    """A var or an environment variable has no value."""


def read_env_var(
    environment: Mapping[str, str],
    name: str,
    default: Any,
    reads: EnvironmentReads,
    secrets_allowed: bool = False,
) -> Any:
    if name.startswith(SECRET_PREFIX) and not secrets_allowed:
        hint = "Secrets can only be read in profiles.yml and packages.yml."
        raise TemplateError(f"The environment variable {name} is a secret.", hint=hint)
    value = reads[name] = environment.get(name)
    if value is None and default is MISSING:
        hint = f"Set it, or give a default: env_var('{name}', '...')."
        raise UnsetError(f"The environment variable {name} is not set.", hint=hint)
    return default if value is None else value


class Var:
    """`var` in templates. Unless `required`, one that is not set gives None."""

    def __init__(
        self, values: Mapping[str, Any], required: bool = True, render: Callable[[str], Any] | None = None
    ) -> None:
        self._values = values
        self._required = required
        self._render = render

    def __call__(self, var_name: str, default: Any = MISSING) -> Any:
        if var_name in self._values:
            value = self._values[var_name]
            if isinstance(value, list | dict):
                return deepcopy(value)  # or one model's `append` would change it for the next
            return self._render(value) if self._render and isinstance(value, str) else value
        if default is not MISSING:
            return default
        if not self._required:
            return None
        hint = did_you_mean(str(var_name), map(str, self._values))
        raise UnsetError(
            f"The var '{var_name}' has no value.", hint=hint or "Set it in dbt_project.yml, or with --vars."
        )

    def has_var(self, var_name: str) -> bool:
        return var_name in self._values


class ValueRenderer:
    """Renders the values of one YAML file, and notes what they read."""

    def __init__(
        self,
        variables: Mapping[str, Any],
        environment: Mapping[str, str],
        secrets_allowed: bool = False,
        names: Json | None = None,
        templates: Templates | None = None,
    ) -> None:
        """`names` adds to those that every YAML file has, and replaces the stand-ins for a command's."""
        self.environment_reads: EnvironmentReads = {}
        self.volatile = False  # it read the clock or the command's flags
        # Set it to a list to have the errors for undefined names collected there, and not raised.
        self.undefined: list[TemplateError] | None = None
        self._environment = environment
        self._templates = templates
        self._secrets_allowed = secrets_allowed
        self._names: Json = {"var": Var(variables), "env_var": self._env_var, **(names or {})}

    def render(self, value: Any, deferred: Callable[[Any], bool] | None = None) -> Any:
        """A copy with each string rendered, but for those under a key that is `deferred`."""
        if isinstance(value, str):
            # dbt passes all text through Jinja, which drops the line break that ends a `|` block.
            return self._evaluate(value) if has_tags(value) else value.removesuffix("\n")
        if isinstance(value, dict):
            rendered = dict(value)
            for key, item in value.items():
                # A named entry's plain description, as of a dimension, keeps its last line break.
                is_kept = key == "description" and "name" in value and not has_tags(str(item))
                if not is_kept and not (deferred and deferred(key)):
                    rendered[key] = self.render_entry(key, item, deferred)
            return rendered
        if isinstance(value, list):
            return [self.render(item, deferred) for item in value]
        return value.isoformat() if isinstance(value, datetime.date) else value

    def render_entry(self, key: Any, value: Any, deferred: Callable[[Any], bool] | None = None) -> Any:
        """Like `render`, but it is an error to print an undefined name into `schema` or a like config."""
        if isinstance(value, dict) or str(key).lstrip("+ ") not in DECISIVE_KEYS:
            return self.render(value, deferred)
        with watching() as printed:
            rendered = self.render(value, deferred)
        if not printed:
            return rendered
        if name := undefined_name_in(rendered, lambda: self.render(value, deferred)):
            error = undefined_error(name)
            error.source = next((item for item in as_list(value) if has_tags(str(item))), None)
            if self.undefined is None:
                raise error
            self.undefined.append(error)
        return rendered

    def _evaluate(self, source: str) -> Any:
        self._templates = self._templates or Templates()
        try:
            return self._templates.evaluate(source, self._lookup)
        except TemplateError as error:
            error.line = None  # it counts within the value, not the file
            error.source = source
            raise

    def _lookup(self, name: str) -> Any:
        self.volatile |= name in _VOLATILE_NAMES
        if name in FUNCTIONS:
            return FUNCTIONS[name]
        if name not in self._names:
            self._names = _stand_ins() | self._names
        if name in ("context", "builtins"):
            return {**FUNCTIONS, **self._names}
        return self._names.get(name, MISSING)

    def _env_var(self, var: str, default: Any = MISSING) -> Any:
        return read_env_var(self._environment, var, default, self.environment_reads, self._secrets_allowed)


def _stand_ins() -> Json:
    """For a file that is read outside a command, or before one can log."""
    return {
        "flags": {},
        "run_started_at": datetime.datetime.now(datetime.UTC),
        "invocation_id": str(uuid4()),
        "thread_id": threading.current_thread().name,
        "log": lambda msg, info=False: "",
        "print": lambda msg: "",
    }
