"""What lasts between starts: the settings that the user writes, and the layout that the app remembers."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs

from minidbt.errors import ProjectError, did_you_mean
from minidbt_tui.keys import ACTIONS

_HISTORY_LENGTH = 100


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1] = 1
    theme: str = "minidbt-dark"
    keys: dict[str, str | list[str]] = {}

    @property
    def key_lists(self) -> dict[str, list[str]]:
        listed = {name: [keys] if isinstance(keys, str) else keys for name, keys in self.keys.items()}
        return {
            name: [key if len(key) == 1 else key.lower() for key in keys] for name, keys in listed.items()
        }


class Memory(msgspec.Struct):
    version: Literal[1] = 1
    themes: dict[str, str] = {}  # picked in the app, under the setting that it overrides
    tree_percent: int = 26
    dag_depth: int | None = None  # None: as deep as fits
    code_tab: str = "Compiled"
    cursors: dict[str, str] = {}  # by project folder
    histories: dict[str, list[str]] = {}

    def history(self, name: str) -> list[str]:
        return self.histories.get(name, [])

    def add_history(self, name: str, entry: str) -> None:
        earlier = [each for each in self.history(name) if each != entry]
        self.histories[name] = [*earlier, entry][-_HISTORY_LENGTH:]


def settings_path() -> Path:
    return _folder(platformdirs.user_config_path("minidbt")) / "settings.toml"


def _memory_path() -> Path:
    return _folder(platformdirs.user_state_path("minidbt")) / "layout.json"


def _folder(usual: Path) -> Path:
    return Path(os.environ.get("MINIDBT_CONFIG_DIR") or usual)


def read_settings() -> Settings:
    path = settings_path()
    try:
        settings = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Settings)
    except FileNotFoundError:
        return Settings()
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise ProjectError(f"{error}. The default settings are in use.", str(path)) from error
    for name in settings.keys:
        if name not in ACTIONS:
            message = f"No action is named '{name}'. The default settings are in use."
            raise ProjectError(message, str(path), hint=did_you_mean(name, ACTIONS))
    return settings


def read_memory() -> Memory:
    try:
        return msgspec.json.decode(_memory_path().read_bytes(), type=Memory)
    except (OSError, ValueError, msgspec.DecodeError):
        return Memory()


def write_memory(memory: Memory) -> None:
    path = _memory_path()
    draft = path.with_suffix(f".{os.getpid()}")
    with suppress(OSError, UnicodeError):  # a forgotten layout is not worth an error on the way out
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600)  # it holds the history of queries
        draft.write_bytes(msgspec.json.encode(memory))
        draft.replace(path)
