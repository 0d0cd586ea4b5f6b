"""What a flag is, and the flags that several commands take. A command's own are in its file."""

from __future__ import annotations

from typing import Literal, NamedTuple

# A switch has a `--no-` form and a button has none. `words` takes all words up to the next flag.
Shape = Literal["switch", "button", "text", "path", "number", "words", "yaml", "time", "window", "choice"]


class Flag(NamedTuple):
    spellings: str  # "--target -t"
    shape: Shape
    help: str = ""  # a flag without help is left out of `--help`
    variable: str | None = None  # read from DBT_ENGINE_<variable>, then DBT_<variable>
    choices: tuple[str, ...] = ()
    key: str | None = None  # its `name`, if that is not its first spelling
    minimum: int = 0
    on_by_default: bool = False  # `--help` then shows the `--no-` form too

    @property
    def names(self) -> list[str]:
        return self.spellings.split()

    @property
    def name(self) -> str:
        return self.key or self.names[0].removeprefix("--").replace("-", "_")

    @property
    def takes_value(self) -> bool:
        return self.shape not in ("switch", "button")


def with_variable(
    spellings: str, shape: Shape, help: str = "", choices: tuple[str, ...] = (), on_by_default: bool = False
) -> Flag:
    """A flag that can also be given as the variable of the same name."""
    variable = spellings.split()[0].removeprefix("--").replace("-", "_").upper()
    return Flag(spellings, shape, help, variable, choices, on_by_default=on_by_default)


PROJECT = (
    with_variable(
        "--project-dir", "path", "The project's folder. Default: the nearest one at or above this one."
    ),
    with_variable("--profiles-dir", "path", "The folder that holds profiles.yml."),
    with_variable("--profile", "text", "The profile to use in place of the project's."),
    with_variable("--target -t", "text", "The output of the profile to use."),
    with_variable("--target-path", "path", "The folder for artifacts."),
    Flag("--vars", "yaml", "Variables, as a YAML mapping: '{day: 2024-01-31}'."),
)
OUTPUT = (
    with_variable("--quiet -q", "switch", "Print only errors and results."),
    with_variable("--debug -d", "switch", "Also print each node's SQL, why it ran, and debug logs."),
    with_variable(
        "--log-format", "choice", "With json, one object a line.", ("text", "debug", "json", "default")
    ),
    with_variable(
        "--log-level", "choice", "The least level to print.", ("debug", "info", "warn", "error", "none")
    ),
    with_variable(
        "--use-colors",
        "switch",
        "Colour. Default: on a terminal, unless NO_COLOR is set.",
        on_by_default=True,
    ),
    with_variable("--print", "switch", "Show what templates print().", on_by_default=True),
    with_variable("--write-json", "switch", "Write manifest.json and run_results.json.", on_by_default=True),
    with_variable("--warn-error", "switch", "Treat warnings as errors."),
    with_variable(
        "--warn-error-options", "yaml", "Warnings to raise or silence: '{error: all, warn: [NAME]}'."
    ),
    with_variable("--show-all-deprecations", "switch", "Also warn of old spellings that still work."),
)
STATE = (
    with_variable("--state", "path", "The artifacts of an earlier run, for state: and result: selectors."),
    with_variable("--defer", "switch", "Read unselected, missing parents from where that run built them."),
    with_variable("--defer-state", "path", "The artifacts to defer to, if not those of --state."),
    with_variable("--favor-state", "switch", "Defer even where the parent exists in this target."),
)
FAIL_FAST = with_variable("--fail-fast -x", "switch", "Stop at the first failure.")
INDIRECT = with_variable(
    "--indirect-selection",
    "choice",
    "Which tests come with a selected node.",
    ("eager", "cautious", "buildable", "empty"),
)
SINGLE_THREADED = with_variable("--single-threaded", "switch")

# These steer dbt's own caches, parser, log file and telemetry, so they cannot change a result.
WITHOUT_EFFECT = (
    *(
        Flag(f"--{name}", "switch")
        for name in (
            "cache-selected-only", "export-saved-queries", "hints-enabled", "include-saved-query",
            "log-cache-events", "macro-debugging", "partial-parse", "partial-parse-file-diff",
            "populate-cache", "send-anonymous-usage-stats", "show-resource-report", "snowflake-projects-otel",
            "static-parser", "upload-to-artifacts-ingest-api", "use-colors-file", "use-experimental-parser",
            "use-fast-test-edges", "use-v2-parser", "version-check",
        )
    ),
    *(
        Flag(spellings, "text")
        for spellings in (
            "--log-file-max-bytes", "--log-format-file", "--log-level-file", "--log-path",
            "--maximum-seed-size-mib", "--partial-parse-file-path", "--printer-width",
            "--record-timing-info -r", "--sqlparse", "--v2-parser",
        )
    ),
)  # fmt: skip

# dbt takes these with every command, also before the command's name.
EVERYWHERE = (*PROJECT, *OUTPUT, *STATE, FAIL_FAST, INDIRECT, SINGLE_THREADED, *WITHOUT_EFFECT)

SELECT = Flag("--select -s --models -m --model", "words", "The nodes to include: orders+ tag:nightly")
EXCLUDE = Flag("--exclude", "words", "The nodes to leave out.")
SELECTOR = Flag("--selector", "text", "A selector from selectors.yml.")
SELECTION = (SELECT, EXCLUDE, SELECTOR, INDIRECT)

_KINDS = (
    "model", "seed", "snapshot", "test", "unit_test", "source", "analysis", "exposure", "metric",
    "semantic_model", "saved_query", "function", "default", "all",
)  # fmt: skip
RESOURCE_TYPES = (
    Flag(
        "--resource-type --resource-types",
        "words",
        "Only these kinds of node: model seed test ...",
        variable="RESOURCE_TYPES",
        choices=_KINDS,
        key="resource_types",
    ),
    Flag(
        "--exclude-resource-type --exclude-resource-types",
        "words",
        "All but these kinds of node.",
        variable="EXCLUDE_RESOURCE_TYPES",
        choices=_KINDS,
        key="exclude_resource_types",
    ),
)
THREADS = Flag("--threads", "number", "How many nodes run at once. Default: the target's.", minimum=1)
FULL_REFRESH = with_variable(
    "--full-refresh -f", "switch", "Rebuild incremental models and seeds from nothing."
)
EMPTY = with_variable("--empty", "switch", "Read no rows from refs and sources: a dry run of the SQL.")
STORE_FAILURES = with_variable("--store-failures", "switch", "Keep each test's failing rows in a table.")
REUSE = Flag(
    "--reuse", "switch", "With --no-reuse, execute even what is proved to be up to date.", on_by_default=True
)
EVENT_TIME = (
    with_variable("--event-time-start", "time", "The first microbatch to build, in UTC."),
    with_variable("--event-time-end", "time", "Build microbatches up to this time, in UTC."),
)
SHOW_SEEDS = Flag("--show", "button", "Print the first rows of each seed.")
INLINE = Flag("--inline", "text", "SQL to use in place of a node. It may call ref() and macros.")
TEXT_OR_JSON = Flag("--output", "choice", "How to print the result.", choices=("text", "json"))

SAMPLE = with_variable("--sample", "window", "Read only these times from refs and sources: '3 days'.")
INTROSPECT = with_variable(
    "--introspect",
    "switch",
    "With --no-introspect, templates may not query the warehouse.",
    on_by_default=True,
)

# For the commands that run nodes, those that build models, and those that only render SQL.
RUNNING = (*SELECTION, THREADS, FAIL_FAST)
BUILDING = (*RUNNING, FULL_REFRESH, REUSE, EMPTY, *EVENT_TIME, SAMPLE)
RENDERING = (*SELECTION, INLINE, TEXT_OR_JSON, THREADS, FULL_REFRESH, INTROSPECT)

# The keys under `flags:` in dbt_project.yml that are defaults for flags.
PROJECT_DEFAULTS = frozenset({
    "debug", "fail_fast", "indirect_selection", "log_format", "log_level", "use_colors", "warn_error",
    "warn_error_options", "write_json",
})  # fmt: skip
