"""A project's files as they are in a git commit. The working tree and git's index are not touched."""

from __future__ import annotations

import errno
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from minidbt.errors import UsageError
from minidbt.files import DISK, EntryKind

_FOLDER_MODE = "040000"
_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_MOST_LINKS = 40  # followed for one path, as in Linux


class GitCommit:
    """A `FileSource`, for one thread. Use it in a `with`, since it keeps a `git` process.

    What a commit cannot have is read from the disk: submodules, and all that is outside the repository.
    """

    cache_name = "commit"

    def __init__(self, folder: Path, revision: str, on_disk: Iterable[Path] = ()) -> None:
        """`folder` is in the repository. `on_disk` are untracked folders, such as that of the packages."""
        self._top = Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
        self._on_disk: set[Path] = set()
        for path in on_disk:  # it may be reached through a link, or be one
            self._on_disk |= {path.parent.resolve() / path.name, path.resolve()}
        self._folders: dict[Path, list[str]] = {self._top: []}  # the names in each
        self._blobs: dict[Path, str] = {}  # git's id of each file's content
        self._links: set[Path] = set()
        listing = _git(self._top, "ls-tree", "-r", "-t", "-z", "--end-of-options", revision)
        for entry in listing.split("\0")[:-1]:
            self._add(entry)
        self._reader = subprocess.Popen(
            ["git", "cat-file", "--batch"], cwd=self._top, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._reader.communicate()

    def list_folder(self, folder: str | Path) -> dict[str, EntryKind]:
        real = self._resolved(folder)
        if self._is_on_disk(real):
            return DISK.list_folder(real)
        if real not in self._folders:
            raise _os_error(errno.ENOENT, folder)
        return {name: self._kind_of(real / name) for name in self._folders[real]}

    def is_file(self, path: str | Path) -> bool:
        real = self._resolved(path)
        return DISK.is_file(real) if self._is_on_disk(real) else real in self._blobs

    def read_bytes(self, path: str | Path) -> bytes:
        real = self._resolved(path)
        if self._is_on_disk(real):
            return DISK.read_bytes(real)
        if real in self._links:  # still a link after the most that are followed
            raise _os_error(errno.ELOOP, path)
        if real not in self._blobs:
            raise _os_error(errno.ENOENT, path)
        return self._content(real)

    def _add(self, entry: str) -> None:
        """`entry` is "MODE TYPE ID<tab>PATH". A folder comes before what is in it."""
        details, _, name = entry.partition("\t")
        mode, _, object_id = details.split()
        path = self._top / name
        self._folders[path.parent].append(path.name)
        if mode == _FOLDER_MODE:
            self._folders[path] = []
        elif mode == _SUBMODULE_MODE:
            self._on_disk.add(path)
        else:
            self._blobs[path] = object_id
        if mode == _LINK_MODE:
            self._links.add(path)

    def _is_on_disk(self, path: Path) -> bool:
        return not path.is_relative_to(self._top) or any(map(path.is_relative_to, self._on_disk))

    def _kind_of(self, path: Path) -> EntryKind:
        if path not in self._links:
            return "file" if path in self._blobs else "folder"
        real = self._resolved(path)
        is_folder = real.is_dir() if self._is_on_disk(real) else real in self._folders
        return "linked folder" if is_folder else "file"

    def _resolved(self, path: str | Path, links_left: int = _MOST_LINKS) -> Path:
        """With its links followed. An installed local package is a link that leads back into the commit."""
        real = Path(os.path.normpath(path))
        if real in self._blobs and real not in self._links and not self._is_on_disk(real):
            return real
        for step in (*reversed(real.parents), real):
            target = self._link_target(step)
            if target is not None and links_left:
                return self._resolved(step.parent / target / real.relative_to(step), links_left - 1)
        return real

    def _link_target(self, path: Path) -> str | None:
        if self._is_on_disk(path):
            return os.readlink(path) if path.is_symlink() else None
        return os.fsdecode(self._content(path)) if path in self._links else None

    def _content(self, path: Path) -> bytes:
        requests = self._reader.stdin
        answers = self._reader.stdout
        assert requests and answers
        requests.write(f"{self._blobs[path]}\n".encode())
        requests.flush()
        header = answers.readline().split()  # "ID blob SIZE", or "ID missing"
        if len(header) != 3:
            raise _os_error(errno.EIO, path)
        return answers.read(int(header[2]) + 1).removesuffix(b"\n")


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise UsageError(f"git could not be run in {folder}: {error.strerror}.") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise UsageError(f"git cannot read that commit: {reason}")
    return os.fsdecode(done.stdout)


def _os_error(number: int, path: str | Path) -> OSError:
    return OSError(number, os.strerror(number), str(path))
