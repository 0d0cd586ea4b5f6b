"""package-lock.yml, which dbt and minidbt can each read of the other."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

import yaml

from minidbt.errors import ProjectError
from minidbt.files import write_atomically
from minidbt.project.packages.addresses import public
from minidbt.project.packages.declared import PackageEntry
from minidbt.project.yaml_files import read_yaml
from minidbt.resources.nodes import Json

LOCK_FILE = "package-lock.yml"
# dbt hashes each entry with these defaults filled in.
_HASHED_DEFAULTS: dict[str, Json] = {
    "package": {"install_prerelease": False},
    "git": {"revision": None, "subdirectory": None, "warn-unpinned": None},
    "private": {"provider": None, "revision": None, "subdirectory": None, "warn-unpinned": None},
}

# By address and subdirectory: a hub package's version, or a repository's commit.
Pins = dict[tuple[str, str | None], str]


def declaration_hash(entries: list[PackageEntry]) -> str:
    """The lock's `sha1_hash`, computed as dbt does. It changes when the list of packages does."""

    def form(entry: PackageEntry) -> str:
        # Without tokens: the lock must stay valid when one changes, and a weak one could be guessed from it.
        values = entry.values | {entry.source: public(entry.address)}
        written = entry.written | {entry.source: public(str(entry.written[entry.source]))}
        whole = {**_HASHED_DEFAULTS.get(entry.source, {}), **values, "unrendered": written}
        return json.dumps(whole, sort_keys=True, default=str)

    return hashlib.sha1("\n".join(sorted(map(form, entries))).encode(), usedforsecurity=False).hexdigest()


def read_pins(root: Path, digest: str) -> Pins:
    """The locked versions. Empty if the list of packages, whose hash is `digest`, has changed since."""
    lock = _read(root)
    if lock is None:
        return {}
    if not isinstance(lock, dict) or not isinstance(lock.get("packages"), list):
        raise ProjectError("This is not a lock file.", LOCK_FILE, 1, "Run `minidbt deps --upgrade`.")
    if lock.get("sha1_hash") != digest:
        return {}
    pins: Pins = {}
    for entry in lock["packages"]:
        if not isinstance(entry, dict):
            continue
        address = public(str(entry.get("package") or entry.get("git") or entry.get("private")))
        if pin := entry.get("version") or entry.get("revision"):
            pins[address, entry.get("subdirectory")] = str(pin)
    return pins


def write_lock(root: Path, locked: list[Json], digest: str) -> None:
    """A lock that already says the same is left as it is. A damaged one is replaced."""
    lock = {"packages": locked, "sha1_hash": digest}
    try:
        if _read(root) == lock:
            return
    except ProjectError:
        pass
    entries = "".join(f"  {line}\n" for line in yaml.safe_dump(locked, width=4096).splitlines())
    text = f"packages:\n{entries}" + yaml.safe_dump({"sha1_hash": digest})
    write_atomically(root / LOCK_FILE, text.encode())


def _read(root: Path) -> Any:
    try:
        return read_yaml(root / LOCK_FILE, LOCK_FILE).data if (root / LOCK_FILE).is_file() else None
    except ProjectError as error:
        error.hint = "Run `minidbt deps --upgrade` to write it anew."
        raise
