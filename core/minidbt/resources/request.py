"""What a front end asks the engine to do."""

from __future__ import annotations

from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import asdict

from minidbt.errors import UsageError, did_you_mean
from minidbt.resources.nodes import Json
from minidbt.resources.times import Window

Command = Literal[
    "build", "run", "test", "seed", "snapshot", "clone", "compile", "show",
    "freshness", "run-operation", "generate", "parse", "list",
]  # fmt: skip
IndirectSelection = Literal["eager", "cautious", "buildable", "empty"]

_NOT_IN_DBT = (
    "command", "only", "paused", "breakpoints", "pause_on_failure", "keep_previous", "macro_args",
    "failed_batches", "retry_of", "other_flags",
)  # fmt: skip
# dbt's flags that the engine does not read, with the values that they have unless they are given.
_OTHER_FLAGS = {
    "cache_selected_only": False, "log_format": "default", "log_level": "info", "partial_parse": True,
    "populate_cache": True, "print": True, "printer_width": 80, "quiet": False, "static_parser": True,
    "use_colors": True, "version_check": True,
}  # fmt: skip


class RunSettings(Struct, frozen=True):
    """The vars and the target that a run had, and when it began."""

    vars: Json = {}
    target: str | None = None
    started_at: datetime | None = None

    def __repr__(self) -> str:
        """Without the values of the vars, which may be secrets."""
        return f"RunSettings(vars={list(self.vars)}, target={self.target!r})"


class Request(Struct, frozen=True):
    """The fields are dbt's flags, apart from the last group."""

    command: Command = "build"
    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    selector: str | None = None
    resource_types: tuple[str, ...] = ()
    exclude_resource_types: tuple[str, ...] = ()
    indirect_selection: IndirectSelection = "eager"
    threads: int | None = None
    full_refresh: bool = False
    fail_fast: bool = False
    empty: bool = False
    store_failures: bool = False
    warn_error: bool = False
    warn_error_options: Json = {}
    show_all_deprecations: bool = False
    # For these four, None means the session's setting.
    state: str | None = None
    defer: bool | None = None
    defer_state: str | None = None
    favor_state: bool | None = None
    event_time_start: datetime | None = None
    event_time_end: datetime | None = None
    sample: Window | None = None
    macro: str | None = None  # run-operation
    macro_args: Json = {}
    sql: str | None = None  # run-operation, in place of a macro
    inline: str | None = None  # compile and show: SQL that is not in a file
    introspect: bool = True  # compile and show: templates may query the warehouse
    inject_ephemeral_ctes: bool = True  # compile
    limit: int | None = 5  # show
    write_json: bool = True
    other_flags: Json = {}  # the rest of the command line, which only templates and run_results.json see

    only: tuple[str, ...] | None = None  # exactly these ids, in place of a selection
    failed_batches: dict[str, tuple[tuple[datetime, datetime], ...]] = {}  # what `retry` is to run, by id
    retry_of: RunSettings | None = None  # those of the run that this retries
    reuse: bool = True
    paused: bool = False  # wait before the first node
    breakpoints: frozenset[str] = frozenset()
    pause_on_failure: bool = False
    keep_previous: bool = False  # hold what small relations had before, for `Session.diff`

    def __post_init__(self) -> None:
        if self.command not in get_args(Command):
            hint = (
                did_you_mean(self.command, get_args(Command), 0.6)
                or f"Use one of: {', '.join(get_args(Command))}"
            )
            raise UsageError(f"There is no command '{self.command}'.", hint=hint)

    @property
    def selected_words(self) -> set[str]:
        """The words of `select`, by which to tell whether a node was asked for by name."""
        return {word for text in self.select for word in text.split()}

    @property
    def as_arguments(self) -> Json:
        """Under dbt's names."""
        fields = asdict(self) | {"defer": bool(self.defer), "favor_state": bool(self.favor_state)}
        given = {key: value for key, value in fields.items() if key not in _NOT_IN_DBT and value is not None}
        return self.passed_on | given | {"which": self.command, "args": self.macro_args}

    @property
    def passed_on(self) -> Json:
        """`other_flags`, with the defaults of those that were not given."""
        usual = _OTHER_FLAGS | {"invocation_command": f"minidbt {self.command}"}
        return usual | self.other_flags | {"send_anonymous_usage_stats": False}

    @property
    def as_flags(self) -> Json:
        """What YAML files know as `flags`."""
        return {key.upper(): value for key, value in self.as_arguments.items()}
