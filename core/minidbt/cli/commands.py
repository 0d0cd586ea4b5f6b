"""Every command, as data. A handler's module is imported only when its command is run."""

from __future__ import annotations

from typing import NamedTuple

from minidbt.cli import flags as f
from minidbt.cli.flags import Flag
from minidbt.resources.request import Command


class Spec(NamedTuple):
    name: str  # as typed: "source freshness"
    help: str
    handler: str  # "module.function" in this package
    flags: tuple[Flag, ...] = ()  # those that `--help` lists first
    runs: Command | None = None
    argument: str | None = None  # one or two, each in brackets if it may be left out
    example: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def all_flags(self) -> list[Flag]:
        return [*self.flags, *(flag for flag in f.EVERYWHERE if flag not in self.flags)]


_RUNNING = (*f.SELECTION, f.THREADS, f.FAIL_FAST)
_MODELS = (*_RUNNING, f.FULL_REFRESH, f.REUSE, f.EMPTY, *f.EVENT_TIME, f.SAMPLE)
_RENDERING = (*f.SELECTION, f.INLINE, f.TEXT_OR_JSON, f.THREADS, f.FULL_REFRESH, f.INTROSPECT)
_LISTING = (
    Flag("--select -s", "words", f.SELECT.help),
    Flag("--models -m --model", "words", "Like --select, but only models."),
    f.EXCLUDE, f.SELECTOR, f.INDIRECT, *f.RESOURCE_TYPES,
    Flag("--output", "choice", "What to print of each node.", choices=("selector", "name", "path", "json")),
    Flag("--output-keys", "words", "The keys for --output json: name config.materialized"),
)  # fmt: skip

SECTIONS: dict[str, tuple[Spec, ...]] = {
    "Build": (
        Spec("build", "Build seeds, models and snapshots, and test each in turn.", "running.run",
             (*_MODELS, *f.RESOURCE_TYPES, f.STORE_FAILURES, f.SHOW_SEEDS), "build",
             example="--select +orders --exclude tag:slow"),
        Spec("run", "Build models.", "running.run", _MODELS, "run", example="--select orders+"),
        Spec("test", "Run data tests and unit tests.", "running.run",
             (*_RUNNING, f.REUSE, *f.RESOURCE_TYPES, f.STORE_FAILURES), "test", example="--select orders"),
        Spec("seed", "Load CSV files.", "running.run",
             (*_RUNNING, f.FULL_REFRESH, f.REUSE, f.SHOW_SEEDS), "seed"),
        Spec("snapshot", "Record how rows have changed.", "running.run",
             (*_RUNNING, f.REUSE, f.EMPTY), "snapshot"),
        Spec("clone", "Copy relations from the run in --state to this target.", "running.run",
             (*_RUNNING, f.FULL_REFRESH, *f.RESOURCE_TYPES), "clone", example="--state prod-artifacts"),
        Spec("retry", "Run what the last run left failed or skipped.", "running.retry",
             (f.THREADS, f.FAIL_FAST, f.FULL_REFRESH, f.REUSE)),
        Spec("run-operation", "Call a macro.", "running.run",
             (Flag("--args", "yaml", "The macro's arguments, as YAML.", key="macro_args"), f.THREADS),
             "run-operation", "MACRO", "grant_select --args '{role: reporter}'"),
        Spec("source freshness", "Check how recently each source was loaded.", "running.freshness",
             (*_RUNNING, Flag("--output -o", "path", "Also write sources.json to this file.")), "freshness",
             aliases=("source snapshot-freshness",)),
    ),
    "Look": (
        Spec("why", "Trace a failed test to the line that caused it.", "explaining.why",
             (f.TEXT_OR_JSON,), argument="[TEST]", example="unique_orders_order_id"),
        Spec("lineage", "Say where a column comes from, and where it goes.", "explaining.lineage",
             (f.TEXT_OR_JSON,), argument="MODEL [COLUMN]", example="orders amount"),
        Spec("timeline", "Say where the last run's time went.", "explaining.timeline",
             (Flag("--limit", "number", "How many nodes in each list; -1 for all. Default: 10.", minimum=-1),
              f.TEXT_OR_JSON), example="--limit 20"),
        Spec("plan", "Say what a build would execute, and why.", "explaining.plan",
             (*_MODELS, *f.RESOURCE_TYPES, f.STORE_FAILURES, f.TEXT_OR_JSON)),
        Spec("show", "Print the first rows of a node or a query.", "rendering.show",
             (*_RENDERING, Flag("--limit", "number", "How many rows; -1 for all. Default: 5.", minimum=-1),
              Flag("--inline-direct", "text", "Like --inline, but without Jinja.")),
             "show", example="--inline \"select count(*) from {{ ref('orders') }}\""),
        Spec("compile", "Render SQL into target/compiled.", "rendering.compile_nodes",
             (*_RENDERING, f.EMPTY, f.INJECT_CTES), "compile", example="--select orders"),
        Spec("ls", "List nodes.", "listing.list_nodes", _LISTING,
             example="--select tag:nightly --output name", aliases=("list",)),
        Spec("parse", "Check the project's files and write manifest.json.", "listing.parse", (f.THREADS,)),
        Spec("docs generate", "Write the catalog and the documentation page.", "documenting.generate",
             (*f.SELECTION, f.THREADS, f.EMPTY_CATALOG,
              Flag("--compile", "switch", "With --no-compile, leave compiled SQL out."),
              Flag("--static", "button", "Also save the page as static_index.html.")), "generate"),
        Spec("docs serve", "Serve the documentation page on this machine.", "documenting.serve",
             (Flag("--port", "number", "Default: 8080. With 0, any free port."),
              Flag("--host", "text", "A loopback address. Default: 127.0.0.1.", "HOST"),
              Flag("--browser", "switch", "Open the page in a browser."))),
    ),
    "Set up": (
        Spec("init", "Start a small DuckDB project in a new folder.", "housekeeping.init",
             (Flag("--skip-profile-setup -s", "button", "Write no profiles.yml."),),
             argument="[NAME]", example="my_project"),
        Spec("deps", "Install the project's packages.", "housekeeping.deps",
             (Flag("--upgrade", "button", "Take the newest versions allowed, whatever is locked."),
              Flag("--lock", "button", "Write package-lock.yml and install nothing."),
              Flag("--add-package", "text", "Add NAME@VERSION to packages.yml first."),
              Flag("--source", "choice", "Where --add-package is from.", choices=("hub", "git", "local"))),
             example="--add-package dbt-labs/dbt_utils@1.3.0"),
        Spec("debug", "Check the project, the profile and the connection.", "checking.debug",
             (Flag("--connection", "button", "Check only the connection."),
              Flag("--config-dir", "button", "Print the folder of the profiles.yml in use."))),
        Spec("clean", "Delete the folders in clean-targets.", "housekeeping.clean",
             (Flag("--clean-project-files-only", "switch", "Refuse folders outside the project.",
                   "CLEAN_PROJECT_FILES_ONLY"),)),
        Spec("completion", "Print the completion script for bash, zsh or fish.", "housekeeping.completion",
             argument="SHELL", example="bash >> ~/.bashrc"),
    ),
}  # fmt: skip

SPECS = {name: spec for specs in SECTIONS.values() for spec in specs for name in (spec.name, *spec.aliases)}
GROUPS = {"source": "Check sources.", "docs": "Write or serve the documentation."}
