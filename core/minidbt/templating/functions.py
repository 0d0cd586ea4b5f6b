"""The names that every template has, in YAML as in SQL, and that need nothing from a project."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import md5
from importlib import import_module
from types import MappingProxyType
from typing import Any, NoReturn

import yaml
from jinja2 import Undefined
from jinja2.utils import missing

from minidbt import DBT_VERSION
from minidbt.errors import TemplateError
from minidbt.templating.templates import Returned
from minidbt.templating.undefined import undefined_error

MAX_ITERATOR_ITEMS = 1_000_000
_MODULE_NAMES = {
    "datetime": "date datetime time timedelta tzinfo timezone",
    "re": "match fullmatch search sub subn split findall finditer compile escape purge "
    "A I L M S U X ASCII IGNORECASE LOCALE MULTILINE DOTALL UNICODE VERBOSE NOFLAG RegexFlag Match Pattern",
    "itertools": "count cycle repeat accumulate chain compress islice starmap tee zip_longest "
    "product permutations combinations combinations_with_replacement",
    "pytz": "timezone utc UTC FixedOffset all_timezones all_timezones_set common_timezones "
    "common_timezones_set country_timezones country_names",
}


class Modules(Mapping[str, dict[str, Any]]):
    """`modules` in templates. Each is a dictionary of chosen members, since a module would lead to `sys`."""

    def __getitem__(self, name: str) -> dict[str, Any]:
        names = _MODULE_NAMES[name].split()
        module = import_module(name)
        members = {member: getattr(module, member) for member in names}
        if name == "itertools":
            return {key: _finite(value) for key, value in members.items()}
        return members

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULE_NAMES)

    def __len__(self) -> int:
        return len(_MODULE_NAMES)


def _finite(make: Callable[..., Iterable[Any]]) -> Callable[..., Iterator[Any]]:
    def items(*args: Any, **kwargs: Any) -> Iterator[Any]:
        for count, item in enumerate(make(*args, **kwargs)):
            if count == MAX_ITERATOR_ITEMS:
                raise TemplateError(f"An iterator gave more than {MAX_ITERATOR_ITEMS:,} items.")
            yield item

    return items


def plain(value: Any, undefined: str | None = None) -> Any:
    """A copy of JSON's types, which comes back from a cache unchanged. `undefined` replaces such a value."""
    if value is None or type(value) in (str, bool, int, float):
        return value
    if isinstance(value, dict):
        return {str(key): plain(item, undefined) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [plain(item, undefined) for item in value]
    if isinstance(value, Undefined):
        return undefined
    return str.__str__(str(value))  # `str` alone may give a subclass


def refuse_undefined(value: Any) -> None:
    for name in undefined_names(value):
        raise undefined_error(name)


def undefined_names(value: Any, attributes_too: bool = False) -> Iterator[str]:
    """Those that the value holds, as `schema=sales` does for lack of its quotes."""
    if isinstance(value, dict):
        yield from undefined_names(list(value.values()), attributes_too)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from undefined_names(item, attributes_too)
    elif isinstance(value, Undefined) and value._undefined_name:
        is_bare_name = value._undefined_obj is missing
        if is_bare_name or attributes_too:
            yield str(value._undefined_name)


def _return(data: Any) -> NoReturn:
    raise Returned(data)


def _fromjson(string: str, default: Any = None) -> Any:
    try:
        return json.loads(string)
    except ValueError:
        return default


def _tojson(value: Any, default: Any = None, sort_keys: bool = False) -> Any:
    try:
        return json.dumps(value, sort_keys=sort_keys)
    except ValueError:
        return default


def _fromyaml(value: str, default: Any = None) -> Any:
    try:
        return yaml.safe_load(value)
    except (AttributeError, ValueError, yaml.YAMLError):
        return default


def _toyaml(value: Any, default: Any = None, sort_keys: bool = False) -> Any:
    try:
        return yaml.safe_dump(value, sort_keys=sort_keys)
    except (ValueError, yaml.YAMLError):
        return default


def _set(value: Iterable[Any], default: Any = None) -> Any:
    try:
        return set(value)
    except TypeError:
        return default


def _zip(*args: Iterable[Any], default: Any = None) -> Any:
    try:
        return zip(*args, strict=False)
    except TypeError:
        return default


def _diff_of_two_dicts(dict_a: dict[str, list[str]], dict_b: dict[str, list[str]]) -> dict[str, list[str]]:
    present = {(key.casefold(), item.casefold()) for key, items in dict_b.items() for item in items}
    lacking = {
        key: [item for item in items if (key.casefold(), item.casefold()) not in present]
        for key, items in dict_a.items()
    }
    shared = {key.casefold() for key in dict_b}
    return {key: items for key, items in lacking.items() if items or key.casefold() not in shared}


FUNCTIONS: Mapping[str, Any] = MappingProxyType(
    {
        "return": _return,
        "fromjson": _fromjson,
        "tojson": _tojson,
        "fromyaml": _fromyaml,
        "toyaml": _toyaml,
        "set": _set,
        "set_strict": lambda value: set(value),
        "zip": _zip,
        "zip_strict": lambda *args: zip(*args, strict=False),
        "local_md5": lambda value: md5(value.encode(), usedforsecurity=False).hexdigest(),
        "diff_of_two_dicts": _diff_of_two_dicts,
        "modules": Modules(),
        "dbt_version": DBT_VERSION,
    }
)
