"""What lasts between starts: the settings that the user writes, and the layout that the app remembers."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs
from textual.keys import Keys

from minidbt.errors import ProjectError, did_you_mean

_HISTORY_LENGTH = 100
_DEFAULTS = "The default settings are in use."
_MODIFIERS = ("ctrl", "shift", "alt", "meta", "super")
_NAMED_KEYS = {key.value.rpartition("+")[2] for key in Keys}


class Settings(msgspec.Struct, frozen=True):
    version: Literal[1] = 1
    theme: str = "minidbt-dark"
    keys: dict[str, str | list[str]] = {}

    @property
    def key_lists(self) -> dict[str, list[str]]:
        """The keys of each action as a list. Named keys are in lower case; a single letter keeps its case."""
        lists = {}
        for action, keys in self.keys.items():
            if isinstance(keys, str):
                keys = [keys]
            lists[action] = [key if len(key) == 1 else key.lower() for key in keys]
        return lists


class SavedLayout(msgspec.Struct):
    """The content of layout.json."""

    version: Literal[1] = 1
    themes: dict[str, str] = {}  # from the theme in settings.toml to the one picked in the app instead
    tree_percent: int = 26
    dag_depth: int | None = None  # None: as deep as fits
    code_tab: str = ""  # the title of the SQL pane's tab
    cursors: dict[str, str] = {}  # by project folder
    histories: dict[str, list[str]] = {}

    def history(self, name: str) -> list[str]:
        return self.histories.get(name, [])

    def add_history(self, name: str, entry: str) -> None:
        earlier = [each for each in self.history(name) if each != entry]
        self.histories[name] = [*earlier, entry][-_HISTORY_LENGTH:]


def settings_path() -> Path:
    return _folder(platformdirs.user_config_path("minidbt")) / "settings.toml"


def _layout_path() -> Path:
    return _folder(platformdirs.user_state_path("minidbt")) / "layout.json"


def _folder(usual: Path) -> Path:
    return Path(os.environ.get("MINIDBT_CONFIG_DIR") or usual)


def read_settings(action_names: Collection[str]) -> Settings:
    """The defaults if there is no file. A mistake in it is a `ProjectError`."""
    path = settings_path()
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_names("setting", written, Settings.__struct_fields__)
        settings = msgspec.convert(written, Settings)
        _check_names("action", settings.keys, action_names)
        for key in chain(*settings.key_lists.values()):
            *modifiers, base = re.split(r"\+(?=.)", key)
            _check_names("modifier", modifiers, _MODIFIERS)
            if not modifiers and len(base) != 1:
                _check_names("key", [base], _NAMED_KEYS)
    except FileNotFoundError:
        return Settings()
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise ProjectError(f"{error}. {_DEFAULTS}", str(path)) from error
    return settings


def _check_names(noun: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            message = f"No {noun} is named '{name}'. {_DEFAULTS}"
            raise ProjectError(message, str(settings_path()), hint=did_you_mean(name, known))


def read_layout() -> SavedLayout:
    """The defaults if the file is missing or damaged."""
    try:
        return msgspec.json.decode(_layout_path().read_bytes(), type=SavedLayout)
    except (OSError, ValueError, msgspec.DecodeError):
        return SavedLayout()


def write_layout(layout: SavedLayout) -> None:
    """Replace the file atomically. A failure to write is ignored."""
    path = _layout_path()
    draft = path.with_suffix(f".{os.getpid()}")
    with suppress(OSError, UnicodeError):  # a forgotten layout is not worth an error on the way out
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600)  # it holds the history of queries
        draft.write_bytes(msgspec.json.encode(layout))
        draft.replace(path)
