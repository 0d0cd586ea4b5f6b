"""The reuse record: what earlier runs executed, as plain data in target/minidbt/. It is safe to delete."""

from __future__ import annotations

from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct

from minidbt.adapters.base.evidence import Stamp
from minidbt.errors import Problem
from minidbt.files import write_atomically
from minidbt.resources.results import Status
from minidbt.resources.secrets import Secrets

_FORMAT = b"minidbt reuse 1"


class TrackedObject(Struct, frozen=True, array_like=True, gc=False):
    """A table, view or database macro. Equal versions mean equal contents; an empty one is not known."""

    version: str
    cause: str = "changed"  # why it has this version, in words that follow its name in a reason
    inputs: tuple[str, ...] = ()  # what a view or a macro reads whenever it is used
    rerun_reason: str | None = None  # why it can change unseen, as a view that reads the clock does
    digest: str | None = None  # a hash of a table's rows, once they have been compared


class LastExecution(Struct, frozen=True, array_like=True, gc=False):
    """A node's last execution."""

    fingerprints: dict[str, str] = {}  # from `Fingerprints.of_node`
    origins: dict[str, str] = {}  # from `Fingerprints.of_origins`
    inputs: dict[str, str] = {}  # the version of each thing that it read
    rerun_reason: str | None = None  # why it is executed again even if nothing has changed
    output: str = ""  # the version of the relation that it left
    status: Status = "success"
    message: str = ""
    failures: int | None = None
    rows_affected: int | None = None
    warnings: tuple[Problem, ...] = ()  # given again whenever it is reused


class ReuseRecord(Struct):
    """Everything that is kept between runs for one target. A field's `name=` is its name in the file."""

    environment_fingerprint: str = msgspec.field(default="", name="circumstances")
    stamp: Stamp | None = None  # of the warehouse's files, as the last run left them
    objects: dict[str, TrackedObject] = msgspec.field(default_factory=dict, name="sources")  # by ledger key
    runs: dict[str, LastExecution] = msgspec.field(default_factory=dict, name="entries")  # by unique id
    last_loss: str = "changed"  # why `objects` was last emptied
    macros: set[str] = set()  # the names of the macros that are defined in the database
    has_triggers: bool | None = None  # None if it is not known
    has_collations: bool = False
    # The `Reads` of each model's SQL, under its fingerprint. Decoded only when a model is executed again.
    parsed: dict[str, msgspec.Raw] = {}


def fingerprint(data: str | bytes) -> str:
    content = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return blake2b(content, digest_size=12).hexdigest()


def record_path(target_path: Path, target_name: str) -> Path:
    return target_path / "minidbt" / f"reuse-{fingerprint(target_name)[:8]}.jsonl"


def read_record(path: Path) -> ReuseRecord:
    """An empty one if the file is missing, damaged or in another format."""
    with suppress(OSError, ValueError):
        heading, _, body = path.read_bytes().partition(b"\n")
        if heading == _heading(body):
            return msgspec.json.decode(body, type=ReuseRecord)
    return ReuseRecord()


def write_record(path: Path, record: ReuseRecord, secrets: Secrets) -> None:
    """Save the record. If it contains a secret, the file is deleted instead. It never fails."""
    # An old record that stays is harmless: its stamp no longer matches a database that has been written to.
    with suppress(OSError, UnicodeError):
        body = msgspec.json.encode(record)
        if secrets.found_in(body):  # in the name of a table or a file
            path.unlink()
        else:
            write_atomically(path, _heading(body) + b"\n" + body)


def _heading(body: bytes) -> bytes:
    return b'{"format": "%s", "checksum": "%s"}' % (_FORMAT, fingerprint(body).encode())
