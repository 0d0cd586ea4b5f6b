"""The public API. The command line and the terminal app use nothing else.

`Session` is one project with one target. The functions below it need no profile.
Imports are made where they are needed: start-up time is most of a small build, and all of `--help`.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minidbt.errors import MinidbtError, UsageError, did_you_mean
from minidbt.events import NodeFinished, RunFinished
from minidbt.resources.request import Command, Request

if TYPE_CHECKING:
    from minidbt.adapters.base.adapter import Adapter
    from minidbt.compile.inspector import Inspector
    from minidbt.context.workspace import Invocation, Workspace
    from minidbt.errors import Problem
    from minidbt.events import Emit, Event
    from minidbt.graph.state import PreviousState
    from minidbt.parse.loader import Loader
    from minidbt.resources.cleaned import Cleaned
    from minidbt.resources.compiled import Compiled
    from minidbt.resources.findings import (
        ColumnLineage,
        ColumnProfile,
        ColumnSources,
        CteStep,
        Diff,
        LastRun,
        TimelineEntry,
        Trace,
    )
    from minidbt.resources.listing import Selectors as Selectors
    from minidbt.resources.manifest import Manifest
    from minidbt.resources.nodes import Json, Node
    from minidbt.resources.packages import Installation, InstallOptions
    from minidbt.resources.project import EnvFile, Package, Project
    from minidbt.resources.results import NodeResult, PlanStep
    from minidbt.resources.rows import Rows
    from minidbt.runner.execution import Prepared
    from minidbt.runner.run import Run as Run


class Session:
    """One project and one target. Safe to call from several threads; errors are `MinidbtError`s.

    Creating it reads nothing. A node is named by its id or, if that is unambiguous, by its name.
    """

    def __init__(
        self,
        project_dir: str | Path = ".",
        *,
        profiles_dir: str | Path | None = None,
        profile: str | None = None,
        target: str | None = None,
        vars: Json | None = None,
        target_path: str | Path | None = None,
        env_dir: str | Path | None = None,
        export_env: bool = False,
    ) -> None:
        """`.env` is sought at or above `env_dir`, by default `project_dir`. Its variables are this session's
        alone, unless `export_env` also puts them in os.environ.
        """
        from minidbt.project.env_file import read_env_file
        from minidbt.resources.secrets import Secrets

        if isinstance(vars, str):
            raise UsageError("vars must be a dictionary, not text.")
        self._start = Path(project_dir).expanduser().absolute()
        self._profiles_dir = Path(profiles_dir).expanduser().absolute() if profiles_dir else None
        self._target_path = Path(target_path) if target_path else None
        self._env_dir = Path(env_dir).expanduser().absolute() if env_dir else self._start
        self._read_env_file = export_env_file if export_env else read_env_file
        self._profile = profile
        self._target = target
        self._vars = dict(vars or {})
        self._secrets = Secrets(self._vars)
        self._lock = threading.RLock()
        self._opened: tuple[Project, Adapter] | None = None
        self._loader: Loader | None = None
        self._workspace: Workspace | None = None
        self._inspectors: set[Inspector] = set()
        self._cancels = 0  # how often `cancel_queries` has been called
        self._last_run: tuple[NodeResult, ...] = ()
        self._invocation_id: str | None = None
        self.results: dict[str, NodeResult] = {}  # each node's latest result

    # The project

    @property
    def project(self) -> Project:
        """dbt_project.yml and the profile. Reading them parses no model."""
        return self._workspace.project if self._workspace else (self._opened or self._open())[0]

    @property
    def adapter(self) -> Adapter:
        return (self._opened or self._open())[1]

    @property
    def manifest(self) -> Manifest:
        return self._loaded.manifest

    def load(self, request: Request | None = None, emit: Emit | None = None) -> Manifest:
        """Read what changed on disk. If that fails, `manifest` stays the last good one."""
        return self._load(_invocation(request, emit)).manifest

    def select(self, request: Request, emit: Emit | None = None) -> list[Node]:
        """The nodes that a request names, parents first. Warnings go to `emit`."""
        with self._masking():
            return self._select(self._loaded, _invocation(request, emit))

    def mask(self, text: str) -> str:
        """Events and errors come with their secrets hidden. This does the same for other text."""
        return self._secrets.mask(text)

    def mask_code(self, text: str) -> str:
        """The same for SQL or names. It leaves a password that is in the project's text anyway."""
        return self._secrets.mask_code(text)

    def source_line(self, path: str, number: int) -> str:
        """A line of a SQL or Python file of the project, stripped; empty if there is none.

        YAML is never given, since a profile's line may hold a password.
        """
        from minidbt.files import read_text

        if not path.endswith((".sql", ".py")):
            return ""
        try:
            return read_text(self.project.root / path, path).split("\n")[number - 1].strip()
        except (MinidbtError, IndexError):
            return ""

    def check_connection(self) -> None:
        """Raise an error unless the warehouse answers a query. It parses no model."""
        with self._masking(), self.adapter.connection(read_only=True) as connection:
            connection.query("select 1 as id")

    # Running

    def start(self, request: Request) -> Run:
        """Load, then run in the background. The artifacts are written before `RunFinished`."""
        from minidbt.runner.run import Host, Run

        return Run(request, Host(self._prepare, self._observe, self._record))

    def run(self, command: Command = "build", **flags: Any) -> RunFinished:
        """`start` and wait. `flags` are the fields of `Request`; `select` and `exclude` may be one string."""
        for name in flags.keys() - Request.__struct_fields__:
            hint = (
                did_you_mean(name, Request.__struct_fields__) or "Vars and the target belong to the Session."
            )
            raise UsageError(f"A request has no field '{name}'.", hint=hint)
        for name in ("select", "exclude"):
            if name in flags:
                flags[name] = (flags[name],) if isinstance(flags[name], str) else tuple(flags[name])
        run = self.start(Request(command, **flags))
        try:
            return run.wait()
        except KeyboardInterrupt:
            run.cancel()
            run.wait()
            raise

    def retry_request(self, state: str | None = None) -> Request:
        """What the last run left failed or skipped. The session takes on that run's vars and target."""
        from minidbt.artifacts.run_results import read_retry

        project = self.project
        folder = project.root / state if state else project.target_path
        request, settings = read_retry(folder, project.environment)
        self._vars = self._vars or dict(settings.get("vars") or {})
        self._target = self._target or settings.get("target")
        self._open()
        return request

    def plan(self, request: Request | None = None) -> list[PlanStep]:
        """What a build would execute, and why. Writes nothing."""
        from minidbt.runner.plan import plan

        invocation = _invocation(request)
        with self._look(loading=invocation) as inspector:
            return plan(inspector, invocation.request, self._select(inspector.workspace, invocation), None)

    def write_manifest(self) -> Path:
        from minidbt.artifacts.manifest import write_manifest

        return write_manifest(
            self._loaded.project, self.manifest, self._last_run, self._latest_id(), self._secrets
        )

    def generate_docs(self, empty_catalog: bool = False) -> Path:
        """Write catalog.json and index.html, and give the page's path."""
        from minidbt.artifacts.docs import generate_docs

        with self._look() as inspector:
            connection = None if empty_catalog else inspector.connection
            results = tuple(self.results.values())
            return generate_docs(
                inspector.project,
                inspector.manifest,
                inspector.adapter,
                connection,
                results,
                self._latest_id(),
                self._secrets,
            )

    # Looking: none of these writes

    def compile(self, node: str, *, offline: bool = False) -> Compiled:
        """With `offline`, a template that needs the warehouse is an error, so that nothing is billed."""
        with self._look(offline) as inspector:
            return inspector.compile(inspector.manifest.find(node))

    def preview(self, node: str, limit: int = 200) -> Rows:
        """What a model's SQL gives now; a seed's or source's rows."""
        with self._look() as inspector:
            return inspector.preview(inspector.manifest.find(node), limit)

    def query(self, sql: str, limit: int = 200) -> Rows:
        """A scratch query, with `ref()` and macros."""
        with self._look() as inspector:
            return inspector.rows_of(inspector.compile_sql(sql), limit)

    def failing_rows(self, test: str, limit: int = 200) -> Rows:
        """Whole rows of the tested model, where they can be told; else what the test selects."""
        from minidbt.debugger.failing_rows import failing_rows

        with self._look() as inspector:
            return failing_rows(inspector, self._test(test), limit)

    def page(
        self,
        sql: str,
        offset: int = 0,
        limit: int = 200,
        *,
        sort: str | None = None,
        descending: bool = False,
        search: str | None = None,
    ) -> Rows:
        """Some rows of a `Rows.sql`, `Hop.sql` or `CteStep.sql`."""
        from minidbt.query.paging import page

        with self._look() as inspector:
            return page(inspector, sql, offset, limit, sort, descending, search)

    def count(self, sql: str) -> int:
        from minidbt.query.paging import count

        with self._look() as inspector:
            return count(inspector, sql)

    def estimate_bytes(self, sql: str) -> int | None:
        with self._look() as inspector:
            return inspector.adapter.estimate_bytes(inspector.connection, sql)

    def profile(self, sql: str, column: str) -> ColumnProfile:
        from minidbt.query.paging import profile

        with self._look() as inspector:
            return profile(inspector, sql, column)

    def export(self, sql: str, path: str | Path) -> int:
        """Write all rows as CSV, JSON or Parquet, by the path's ending. Gives their number."""
        from minidbt.query.export import export

        with self._look() as inspector:
            return export(inspector, sql, Path(path).expanduser())

    def why(self, test: str) -> Trace:
        """Follow a test's offending values upstream, to the first place that has the fault."""
        from minidbt.debugger.why import why

        with self._look() as inspector:
            return why(inspector, self._test(test))

    def ctes(self, node: str) -> list[CteStep]:
        from minidbt.debugger.ctes import ctes

        with self._look() as inspector:
            return ctes(inspector, inspector.manifest.find(node))

    def column_names(self, node: str) -> list[str]:
        from minidbt.analysis.lineage import column_names

        with self._look() as inspector:
            return column_names(inspector, inspector.manifest.find(node))

    def lineage(self, node: str, column: str) -> ColumnLineage:
        from minidbt.analysis.lineage import lineage

        with self._look() as inspector:
            return lineage(inspector, inspector.manifest.find(node), column)

    def column_sources(self, node: str) -> list[ColumnSources]:
        from minidbt.analysis.lineage import column_sources

        with self._look() as inspector:
            return column_sources(inspector, inspector.manifest.find(node))

    def diff(self, node: str) -> Diff:
        """What the node's last rebuild changed, if that run had `keep_previous`."""
        from minidbt.review.diff import diff

        with self._look() as inspector:
            found = inspector.manifest.find(node)
            return diff(inspector, found, self.results.get(found.unique_id))

    def timeline(self, run: LastRun | None = None) -> list[TimelineEntry]:
        """The nodes of `run`, or of this session's last run, in the order in which they started."""
        from minidbt.runner.timeline import timeline

        return timeline(self.manifest, run.results if run else self._last_run)

    def last_run(self, state: str | None = None) -> LastRun | None:
        """From the run_results.json in the folder `state`, or in the target path."""
        from minidbt.artifacts.last_run import read_last_run

        return read_last_run(self.project.root / Path(state or self.project.target_path).expanduser())

    def cancel_queries(self) -> None:
        """Stop every preview and trace that is under way; each raises `Cancelled`."""
        self._cancels += 1
        for inspector in list(self._inspectors):
            inspector.cancel()

    # Inside

    @property
    def _loaded(self) -> Workspace:
        return self._workspace or self._load(_invocation())

    def _open(self, flags: Json | None = None) -> tuple[Project, Adapter]:
        from minidbt.adapters.registry import create_adapter
        from minidbt.project.loading import find_root, read_project

        flags = flags or Request().as_flags
        with self._lock, self._masking():
            root = find_root(self._start)
            old = self._opened
            env_file = self._read_env_file(self._env_dir)
            try:
                project = read_project(
                    root,
                    self._vars,
                    env_file,
                    self._profiles_dir,
                    self._profile,
                    self._target,
                    self._target_path,
                    flags,
                )
            except MinidbtError:
                # The error may quote a secret of the new .env.
                self._adopt_secrets(old[0].target.settings if old else {}, env_file)
                raise
            self._adopt_secrets(project.target.settings, env_file)
            # The adapter is kept if it can be, since it holds the open database file.
            same = old and (old[0].target, old[0].quoting) == (project.target, project.quoting)
            self._opened = project, old[1] if old and same else create_adapter(project)
            return self._opened

    def _adopt_secrets(self, profile: Json, env_file: EnvFile) -> None:
        from minidbt.resources.secrets import Secrets

        secrets = Secrets(self._vars, profile, env_file.environment)
        if secrets != self._secrets:  # the old ones know the project's text
            self._secrets = secrets

    def _load(self, invocation: Invocation) -> Workspace:
        from minidbt.materialize.registry import MACROS
        from minidbt.parse.loader import Loader
        from minidbt.project.loading import with_packages

        with self._lock, self._masking():
            flags = invocation.request.as_flags
            project, adapter = self._open(flags)
            self._loader = self._loader or Loader(project.root, project.target.name, MACROS)
            project = with_packages(project, {"target": adapter.target_values(), "flags": flags})
            self._workspace = self._loader.load(project, adapter, invocation, self._secrets)
            for warning in self._workspace.manifest.warnings:
                invocation.warn(warning)
            return self._workspace

    def _select(self, workspace: Workspace, invocation: Invocation) -> list[Node]:
        from minidbt.graph.selection import select

        request = invocation.request
        return select(workspace.manifest, request, self._state(request.state), invocation.warn)

    def _state(self, folder: str | None) -> PreviousState | None:
        if folder is None:
            return None
        from minidbt.artifacts.state import read_state

        project = self.project
        return read_state(project.root / Path(folder).expanduser(), project.target_path, project.environment)

    def _prepare(self, invocation: Invocation) -> Prepared:
        from minidbt.runner.execution import Prepared

        request = invocation.request
        workspace = self._load(invocation)
        alone = request.command == "run-operation" or request.inline is not None
        defers = request.defer or request.command == "clone"
        deferred_to = self._state(request.defer_state or request.state) if defers else None
        return Prepared(
            workspace, [] if alone else self._select(workspace, invocation), deferred_to, self._secrets
        )

    def _observe(self, event: Event) -> Event:
        event = self._secrets.mask(event)
        if isinstance(event, NodeFinished):
            self.results[event.result.unique_id] = event.result
        elif isinstance(event, RunFinished):
            self._last_run = event.results
        return event

    def _record(self, invocation: Invocation, finished: RunFinished) -> None:
        from minidbt.artifacts.manifest import write_manifest
        from minidbt.artifacts.run_results import write_run_results

        self._invocation_id = invocation.id
        if invocation.request.write_json:
            workspace = self._loaded
            finished = self._secrets.mask(finished)
            project = workspace.project
            manifest = workspace.manifest
            write_run_results(project, manifest, invocation.request, finished, invocation.id, self._secrets)
            write_manifest(project, manifest, finished.results, invocation.id, self._secrets)

    def _latest_id(self) -> str:
        return self._invocation_id or _invocation().id

    def _test(self, name: str) -> Node:
        node = self.manifest.find(name)
        if not node.is_test:
            raise UsageError(
                f"'{node.label}' is not a test.", hint=f"`minidbt ls -s {node.name}` lists its tests."
            )
        return node

    @contextmanager
    def _look(self, offline: bool = False, loading: Invocation | None = None) -> Iterator[Inspector]:
        from minidbt.compile.inspector import Inspector

        cancels = self._cancels
        inspector = Inspector(self._load(loading) if loading else self._loaded, offline)
        self._inspectors.add(inspector)
        if self._cancels != cancels:  # while the project was loading
            inspector.cancel()
        try:
            with self._masking():
                yield inspector
        finally:
            self._inspectors.discard(inspector)
            inspector.close()

    @contextmanager
    def _masking(self) -> Iterator[None]:
        try:
            yield
        except MinidbtError as error:
            error.message = self._secrets.mask(error.message)
            error.hint = self._secrets.mask(error.hint)
            error.further_problems = self._secrets.mask(error.further_problems)
            error.args = (error.message,)
            raise


def _invocation(request: Request | None = None, emit: Emit | None = None) -> Invocation:
    from minidbt.context.workspace import Invocation

    request = request or Request()
    return Invocation(request, emit) if emit else Invocation(request)


# A project's folder. `project_dir` is the project's own, or one below it.


def create_project(
    parent: str | Path, name: str, *, profile: str | None = None, with_profile: bool = True
) -> Path:
    """Start a small DuckDB project in a new folder `name`, and give that folder."""
    from minidbt.project import scaffold

    return scaffold.create_project(Path(parent), name, profile, with_profile)


def read_project_file(project_dir: str | Path = ".", vars: Json | None = None) -> Package:
    """What dbt_project.yml says, but for the configs, which may depend on a target."""
    from minidbt.project.loading import find_root, read_package

    return read_package(find_root(Path(project_dir)), vars or {})


def install_packages(
    project_dir: str | Path = ".", vars: Json | None = None, options: InstallOptions | None = None
) -> Installation:
    """What `minidbt deps` does. If it fails or is cancelled, the old packages stay."""
    from minidbt.project.deps import install
    from minidbt.project.loading import find_root

    return install.install_packages(find_root(Path(project_dir)), vars or {}, options)


def clean_project(
    project_dir: str | Path = ".",
    vars: Json | None = None,
    *,
    profiles_dir: str | None = None,
    target_path: str | None = None,
    allow_outside: bool = False,
) -> Cleaned:
    """What `minidbt clean` does. It never deletes the user's work or a database."""
    from minidbt.project import cleaning
    from minidbt.project.loading import find_root

    root = find_root(Path(project_dir))
    return cleaning.clean_project(
        root, vars or {}, profiles_dir=profiles_dir, target_path=target_path, allow_outside=allow_outside
    )


# For front ends


def export_env_file(folder: str | Path = ".") -> EnvFile:
    """Put the variables of the nearest `.env` in os.environ, where the shell has not set them."""
    from minidbt.project import env_file

    return env_file.export_env_file(Path(folder))


def report_warnings(warnings: Iterable[Problem], request: Request, emit: Emit) -> None:
    """Emit each once, unless the request silences it. One that the request makes an error is raised."""
    invocation = _invocation(request, emit)
    for warning in warnings:
        invocation.warn(warning)


def parse_yaml(text: str) -> Any:
    """The value of some YAML, read as a project's files are."""
    from minidbt.project import yaml_files

    return yaml_files.parse_yaml(text, "").data


def selector_name(node: Node) -> str:
    """A node's full selector, as `minidbt ls` prints it."""
    from minidbt.resources import listing

    return listing.selector_name(node)


def selectors_for(manifest: Manifest) -> Selectors:
    """Its `of(node)` is the shortest selector that names that node and no other."""
    from minidbt.resources.listing import Selectors

    return Selectors(manifest)


def macro_calls(manifest: Manifest) -> dict[str, list[str]]:
    """For each macro's id, the ids of the macros that it may call."""
    from minidbt.resources import macro_calls

    return macro_calls.macro_calls(manifest)


def cache_home() -> Path:
    """The user's folder for minidbt's caches and crash reports."""
    from minidbt.templating import cache_file

    return cache_file.cache_home()
