"""Whether a node's config differs between two manifests, which other tools or versions may have written."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from minidbt.errors import ProjectError
from minidbt.resources.config import merge
from minidbt.resources.nodes import Json

PLACE_KEYS = ("database", "schema", "alias")
_NOT_COMPARED = frozenset({*PLACE_KEYS, "tags", "group"})
_HOOKS = ("pre-hook", "post-hook")


class ConfigChanges:
    """Compares entries of manifest.json by their `unrendered_config`.

    `was_rendered` says that the earlier manifest may have rendered values there, as before dbt 1.12.
    """

    def __init__(self, was_rendered: bool) -> None:
        self._was_rendered = was_rendered

    def configs_differ(self, old: Json, new: Json) -> bool:
        before = old.get("unrendered_config") or {}
        after = new["unrendered_config"]
        kind = new["resource_type"]
        if kind in ("semantic_model", "saved_query"):  # dbt compares these rendered
            keys = new["config"].keys() - _NOT_COMPARED
            in_effect = old.get("config") or {}
            return any(differ(in_effect.get(key) or None, new["config"][key] or None) for key in keys)
        if kind == "metric":
            defaults = {
                "enabled": True,
                "meta": {},
            }  # dbt writes these out for a metric that a measure creates
            before = defaults | before
            after = defaults | after
        if before == after:
            return False
        keys = (_in_one_spelling(before).keys() | _in_one_spelling(after).keys()) - _NOT_COMPARED
        return self._any_differs(keys, old, new, before, after)

    def place_differs(self, old: Json, new: Json) -> bool:
        """As written, so that the target's own database and schema make no difference."""
        before = old.get("unrendered_config") or {}
        after = new["unrendered_config"]
        return before != after and self._any_differs(PLACE_KEYS, old, new, before, after)

    def _any_differs(self, keys: Iterable[str], old: Json, new: Json, before: Json, after: Json) -> bool:
        before = _in_one_spelling(before)
        after = _in_one_spelling(after)
        for key in keys:
            is_in_one = (key in before) != (key in after) and key not in PLACE_KEYS
            if not is_in_one and not differ(before.get(key), after.get(key)):
                continue
            # Only a value that takes effect as it did can be the same one in another form.
            in_effect = old.get("config") or {}
            if key not in before or differ(in_effect.get(key), new["config"].get(key)):
                return True
            if key not in after and new["resource_type"] == "function":
                continue  # dbt records the configs of `models:` for a function, where they have no effect
            if not self._may_be_same(key, before[key], after.get(key)):
                return True
        return False

    def _may_be_same(self, key: str, before: Any, after: Any) -> bool:
        """Whether another tool would have recorded as `before` what we record as `after`."""
        if self._was_rendered and (key in _HOOKS or not _has_jinja(before)):
            return True
        return _is_respelt(before, after)


def differ(old: Any, new: Any) -> bool:
    """`old` has been through JSON, where tuples become lists and all keys text."""
    if isinstance(old, str) and isinstance(new, str):
        return normalized(old) != normalized(new)
    return bool(old != new and old != json.loads(json.dumps(new, default=str, skipkeys=True)))


def normalized(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _in_one_spelling(written: Json) -> Json:
    """A hook or a grant can be written in several ways."""
    config: Json = {}
    for key, value in written.items():
        try:
            config = merge(config, {key: value})
        except (ProjectError, ValueError):  # unrendered Jinja stands where a mapping is expected
            config[key] = value
    return config


def _has_jinja(value: Any) -> bool:
    text = str(value)
    return "{{" in text or "{%" in text


def _is_respelt(before: Any, after: Any) -> bool:
    """dbt records a list from YAML twice, unrendered and then rendered. Early 1.12 made literals text."""
    if isinstance(before, dict) and isinstance(after, dict):
        return before.keys() == after.keys() and all(_is_respelt(before[key], after[key]) for key in after)
    if isinstance(before, list) and isinstance(after, list) and len(before) == 2 * len(after):
        return not differ(before[: len(after)], after)
    return not differ(before, after) or before == str(after)
