"""Runs dbt or minidbt with a function `walk` in its templates, which records all that they can see.

    python walker.py dbt|minidbt RECORD [ARGUMENTS]...

RECORD is a JSON file. It gains {place: {path: description}}, where a path is spelt as in a template:
`model.config.tags[0]`. dbt's objects are listed with `dir`. minidbt's are asked for what dbt's had, which the
record named by the variable WALK_GUIDE tells. This file runs in dbt's Python too, so it imports only Jinja.
"""

import datetime
import enum
import inspect
import json
import os
import re
import sys
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

import jinja2

ABSENT = "absent"
FAILED = "an error"
# How many objects deep to follow attributes. Dictionaries and lists do not count.
OBJECT_DEPTHS = {"results": 3, "this": 2, "node": 2, "source_node": 2, "adapter": 2, "stored": 2, "metric": 2}
# These repeat other names, or are walked in one place alone.
KEYS_ONLY = ("context", "builtins", "graph")
OPAQUE = re.compile(
    r"(ref|source|metric|function|config)\.\w+|.*\.column_types\[\d+\]|adapter\.config\.\w+|modules\.\w+\.\w+"
)
VARYING = re.compile(r".*(created_at|execution_time|thread_id|invocation_id|dbt_version|\.age)")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SCALARS = (str, bool, int, float, Decimal, type(None))
TIMES = (datetime.date, datetime.time, datetime.timedelta)


def child(value, key):
    """What `value.key` gives in a template, or `value[key]` for a dictionary or a list."""
    lookups = [lambda: getattr(value, key), lambda: value[key]]
    if isinstance(key, int) or (type(value) is dict and key in value):
        lookups.reverse()
    for lookup in lookups:
        try:
            return lookup()
        except Exception:
            continue
    return jinja2.Undefined()


def is_dictionary(value):
    """A relation and its parts are of the class `Mapping`, but have no keys."""
    return isinstance(value, dict) or (isinstance(value, Mapping) and not hasattr(value, "to_dict"))


def is_macro(value):
    return type(value).__name__ in ("MacroGenerator", "MacroNamespace", "UnitTestMacroGenerator")


def describe(path, value):
    if isinstance(value, jinja2.Undefined):
        return ABSENT
    if isinstance(value, SCALARS):
        kind = next(kind.__name__ for kind in SCALARS if isinstance(value, kind))
        return kind if VARYING.fullmatch(path) else f"{kind} {UUID.sub('UUID', str(value))}"
    if isinstance(value, TIMES):
        return f"{type(value).__name__} in zone {getattr(value, 'tzinfo', None)}"
    if isinstance(value, list | tuple):
        return f"{'list' if isinstance(value, list) else 'tuple'} of {len(value)}"
    return "function" if callable(value) else "object"


def parameters(function):
    """The names by which it takes arguments. `*` stands for any."""
    if inspect.isbuiltin(function):
        return ["*"]
    try:
        if hasattr(function, "get_macro"):
            return list(child(function.get_macro(), "arguments"))
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ["*"]
    named = [each.name for each in listed if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    if any(each.kind == each.VAR_KEYWORD for each in listed):
        named.append("*")
    return [name for name in named if name != "self"]


def public_attributes(value):
    names = set(dir(value))
    own = getattr(value, "__dict__", {})
    if "_adapter" in own:  # these two hand on what they lack
        names |= set(own["_adapter"]._available_)
    if "_relation_type" in own:
        names |= set(dir(own["_relation_type"]))
    if type(value).__name__ == "ResolvedMetricReference":
        names |= set(vars(value.node))
    return sorted(name for name in names if not name.startswith("_"))


class Walk:
    """The record of one place. With a `guide`, which is dbt's record, it follows the same paths."""

    def __init__(self, guide):
        self.guide = guide
        self.seen = {}

    def visit(self, path, value, depth):
        entry = self.seen[path] = {"is": describe(path, value), "children": []}
        if entry["is"] == ABSENT:
            return
        if self.guide is not None and entry["is"] != self.guide.get(path, {}).get("is"):
            return  # one difference is enough
        if entry["is"] == "function" and not isinstance(value, type):
            entry["takes"] = parameters(value)
        if OPAQUE.fullmatch(path) or path.rpartition(".")[0] in KEYS_ONLY or path in ("context", "env"):
            return
        is_data = is_dictionary(value) or isinstance(value, list | tuple)
        entry["children"] = self.keys(path, value, depth)
        for key in entry["children"]:
            step = f"[{key}]" if isinstance(key, int) else f".{key}"
            self.visit(path + step, child(value, key), depth if is_data else depth - 1)

    def keys(self, path, value, depth):
        if self.guide is not None:
            keys = list(self.guide[path]["children"])
            if type(value) is dict and self.guide[path].get("is_dictionary"):
                keys += [key for key in value if key not in keys]  # `is defined` tells these from dbt's
            return keys
        if is_dictionary(value):
            self.seen[path]["is_dictionary"] = True
            return [key for key in value if isinstance(key, str)]
        if isinstance(value, list | tuple):
            return list(range(len(value)))
        if isinstance(value, enum.Enum):
            return ["name", "value"]
        if depth <= 0 or isinstance(value, SCALARS + TIMES) or inspect.isroutine(value):
            return []
        return public_attributes(value)


def walk(place, context, macros=False, again=False, calls=(), **values):
    """Record the context's names and the other `values`, and what each expression in `calls` gives.

    With `macros`, record dbt's built-in macros too. The first visit to a place counts, or with `again` the
    last one within the same command.
    """
    if "execute" in context:
        place += " (run)" if context["execute"] else " (parse)"
    if place in EARLIER or (place in RECORD and not again):
        return ""
    guide = None if GUIDE is None else GUIDE.get(place, {"": {"children": []}})
    walker = Walk(guide)
    RECORD[place] = walker.seen
    if guide is None:
        names = sorted(name for name in context if not is_macro(context[name]) and not name.startswith("_"))
        names = [name for name in names if not is_package(context[name])]
        if macros:
            names += [f"dbt.{name}" for name in sorted(context["dbt"])]
        walker.seen[""] = {"is": "object", "children": names}
    else:
        elsewhere = [name for other in GUIDE.values() for name in other[""]["children"] if "." not in name]
        names = dict.fromkeys(guide[""]["children"] + elsewhere)
        walker.seen[""] = guide[""]
    for name in names:
        value = context
        for part in name.split("."):
            value = child(value, part)
        walker.visit(
            name, in_fixed_order(name, value), 0 if name.startswith("dbt.") else OBJECT_DEPTHS.get(name, 1)
        )
    for name, value in values.items():
        walker.visit(name, value, OBJECT_DEPTHS.get(name, 1))
    for call in calls:
        walker.visit(f"({call})", evaluate(context, call), 0)
    return ""


def in_fixed_order(name, value):
    """These lists are in the order of a set, or that in which threads finished."""
    if name == "selected_resources" and isinstance(value, list):
        return sorted(value)
    if name == "results" and isinstance(value, list):
        return {child(child(result, "node"), "name"): result for result in value}
    return value


def is_package(value):
    """A generic test's context has each package as a plain dictionary while it is parsed."""
    return type(value) is dict and bool(value) and all(map(is_macro, value.values()))


def evaluate(context, expression):
    try:
        context["render"](f"{{{{ keep({expression}) }}}}")
    except Exception:
        return FAILED
    return KEPT.pop()


if __name__ == "__main__":
    tool = sys.argv.pop(1)
    record_file = Path(sys.argv.pop(1))
    RECORD = json.loads(record_file.read_text()) if record_file.exists() else {}
    EARLIER = set(RECORD)  # the places that another command has recorded
    GUIDE = json.loads(Path(os.environ["WALK_GUIDE"]).read_text()) if tool == "minidbt" else None
    KEPT = []

    def walk_and_save(*args, **kwargs):
        walk(*args, **kwargs)
        record_file.write_text(json.dumps(RECORD))
        return ""

    jinja2.defaults.DEFAULT_NAMESPACE.update(walk=walk_and_save, keep=KEPT.append)
    if tool == "dbt":
        from dbt.cli.main import cli as main
    else:
        from minidbt.cli.main import main
    sys.exit(main())
