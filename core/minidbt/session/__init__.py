"""The public API, through which the command line and the terminal app reach the engine.

`Session` is one project with one target. The functions below it need no profile. `submit` gives a
handle for any of their calls. The other modules of this package are private to it.
Imports are made where they are needed: start-up time is most of a small build, and all of `--help`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minidbt.errors import MinidbtError, UsageError, did_you_mean
from minidbt.resources.request import Command, Request
from minidbt.session.handles import CancelScope, current_scope
from minidbt.session.handles import Handle as Handle
from minidbt.session.handles import submit as submit
from minidbt.session.setup import check_project_name as check_project_name
from minidbt.session.setup import choose_warehouse as choose_warehouse
from minidbt.session.setup import create_project as create_project
from minidbt.session.setup import is_in_project as is_in_project
from minidbt.session.setup import require_profile as require_profile
from minidbt.session.setup import set_up_profile as set_up_profile

if TYPE_CHECKING:
    from minidbt.adapters.base.adapter import Adapter
    from minidbt.compile.inspector import Inspector
    from minidbt.context.workspace import Invocation, Workspace
    from minidbt.errors import Problem
    from minidbt.events import Emit, Event, RunFinished
    from minidbt.resources.cleaned import Cleaned
    from minidbt.resources.compiled import Compiled
    from minidbt.resources.env_file import EnvFile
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
    from minidbt.resources.manifest import Manifest
    from minidbt.resources.nodes import Json, Node
    from minidbt.resources.packages import Installation, InstallOptions
    from minidbt.resources.project import Package, Project
    from minidbt.resources.results import PlanStep
    from minidbt.resources.rows import Rows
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
        state: str | Path | None = None,
        defer: bool = False,
        defer_state: str | Path | None = None,
        favor_state: bool = False,
    ) -> None:
        """`.env` is sought at or above `env_dir`, by default `project_dir`. Its variables are this session's
        alone, unless `export_env` also puts them in os.environ.

        `state`, `defer`, `defer_state` and `favor_state` are dbt's flags of those names. They hold for each
        selection, run, plan and query, unless its request sets them itself.
        """
        from minidbt.session.history import RunHistory
        from minidbt.session.loading import OpenProject
        from minidbt.session.settings import SessionSettings

        if isinstance(vars, str):
            raise UsageError("vars must be a dictionary, not text.")
        settings = SessionSettings(
            project_dir=Path(project_dir).expanduser().absolute(),
            profiles_dir=Path(profiles_dir).expanduser().absolute() if profiles_dir else None,
            profile=profile,
            target=target,
            vars=dict(vars or {}),
            target_path=Path(target_path) if target_path else None,
            env_dir=Path(env_dir or project_dir).expanduser().absolute(),
            export_env=export_env,
            state=None if state is None else str(state),
            defer=defer,
            defer_state=None if defer_state is None else str(defer_state),
            favor_state=favor_state,
        )
        self._open = OpenProject(settings)
        self._history = RunHistory()
        self._queries: set[CancelScope] = set()  # of the calls that `cancel_queries` would stop
        self.results = self._history.results  # each node's latest result

    # The project

    @property
    def project(self) -> Project:
        """dbt_project.yml and the profile. Reading them parses no model."""
        return self._open.project

    @property
    def adapter(self) -> Adapter:
        return self._open.adapter

    @property
    def manifest(self) -> Manifest:
        """The last good load. If there has been none, this loads."""
        return self._loaded.manifest

    def load(self, request: Request | None = None, emit: Emit | None = None) -> Manifest:
        """Read what changed on disk. If that fails, `manifest` stays the last good one."""
        session = self.for_request(request)
        return session._load(session._invocation(request, emit)).manifest

    def select(self, request: Request, emit: Emit | None = None) -> list[Node]:
        """The nodes that a request names, parents first. Warnings go to `emit`."""
        session = self.for_request(request)
        with session._open.masking():
            return session._open.select(session._loaded, session._invocation(request, emit))

    def edited_since(
        self, manifest: Manifest, project: Project | None = None, saved: Collection[str] = ()
    ) -> list[Node]:
        """The nodes of the last load that differ from an earlier `manifest`, also through a macro.

        With the earlier `project`, also those that name a var that changed. A node counts in any case if
        its SQL, Python or CSV file is among `saved`.
        """
        from minidbt.analysis.edits import changed_vars, edited_nodes

        now = self._loaded
        variables = changed_vars(project, now.project) if project else set()
        return edited_nodes(manifest, now.manifest, saved, variables)

    def mask(self, text: str) -> str:
        """Events and errors come with their secrets hidden. This does the same for other text."""
        return self._open.secrets.mask(text)

    def mask_code(self, text: str) -> str:
        """The same for SQL or names. It leaves a password that is in the project's text anyway."""
        return self._open.secrets.mask_code(text)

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

    @property
    def why_offline(self) -> Problem | None:
        """Why compiling and lineage go without the warehouse, as far as is known since the last load.

        This tries nothing. A failure stands until `check_connection`, a run or a query has connected.
        """
        from minidbt.adapters.base.connector import why_offline

        workspace = self._open.workspace
        return self._open.secrets.mask(why_offline(workspace.adapter)) if workspace else None

    def check_connection(self) -> None:
        """Raise an error unless the warehouse answers a query. It waits as long as a build would."""
        from minidbt.adapters.base.connector import Connector

        with self._query_scope() as scope:
            connector = Connector(self.adapter)
            with scope.on_cancel(connector.cancel):
                connection = connector.connect(read_only=True)
            with closing(connection), scope.on_cancel(connection.cancel):
                connection.query("select 1 as id")

    # Running

    def start(self, request: Request, invocation_id: str | None = None) -> Run:
        """Load, then run in the background. The artifacts are written before `RunFinished`.

        The `Run` is the call's handle: its `cancel` stops this run and nothing else. It gets a new
        invocation id unless one is given.
        """
        from minidbt.runner.run import Host, Run

        session = self.for_request(request)
        host = Host(session._open.prepare, session._observe, session._record)
        return Run(session._open.settings.complete(request), host, invocation_id)

    def run(self, command: Command = "build", **flags: Any) -> RunFinished:
        """`start` and wait. `flags` are the fields of `Request`; `select` and `exclude` may be one string."""
        fields = Request.__struct_fields__
        for name in flags:
            if name not in fields:
                hint = did_you_mean(name, fields) or "Vars and the target belong to the Session."
                raise UsageError(f"A request has no field '{name}'.", hint=hint)
        for name in flags.keys() & {"select", "exclude"}:
            selectors = flags[name]
            flags[name] = (selectors,) if isinstance(selectors, str) else tuple(selectors)
        scope = current_scope()
        scope.raise_if_cancelled()
        run = self.start(Request(command, **flags))
        try:
            with scope.on_cancel(run.cancel):
                return run.wait()
        except KeyboardInterrupt:
            run.cancel()
            run.wait()
            raise

    def retry_request(self, state: str | None = None, warned: bool = False) -> Request:
        """What the last run, or the one in the folder `state`, left failed or skipped.

        With `warned`, also what ended with a warning. The request carries that run's vars and target, and
        the session stays as it is.
        """
        from minidbt.artifacts.run_results import read_retry

        project = self.project
        folder = project.root / state if state else project.target_path
        return read_retry(folder, project.environment, warned)

    def for_request(self, request: Request | None) -> Session:
        """The session that carries out a request. It is this one, except for a retry with other settings.

        Such a retry gets a new session, with the earlier run's vars and target where this one was given
        none. The two share `results`.
        """
        if request is None or request.retry_of is None:
            return self
        opened = self._open.for_retry(request.retry_of)
        if opened is self._open:
            return self
        other = copy(self)
        other._open = opened
        return other

    def plan(self, request: Request | None = None) -> list[PlanStep]:
        """What a build would execute, and why. Writes nothing."""
        from minidbt.runner.plan import plan

        session = self.for_request(request)
        invocation = session._invocation(request)
        with session._inspect(loading=invocation) as inspector:
            deferred_to = session._open.deferred_to(invocation.request)
            nodes = session._open.select(inspector.workspace, invocation)
            return plan(inspector, invocation.request, nodes, deferred_to)

    def write_manifest(self, invocation_id: str | None = None) -> Path:
        """Write manifest.json, and give its path."""
        from minidbt.artifacts.manifest import write_manifest

        invocation = copy(self._history.last_invocation or self._invocation())
        invocation.id = invocation_id or invocation.id
        return write_manifest(self._loaded, self._history.last_results, invocation, self._open.secrets)

    def generate_docs(self, empty_catalog: bool = False, request: Request | None = None) -> Path:
        """Write catalog.json and index.html, and give the page's path.

        With a `request`, the catalog has only the nodes and sources that it selects.
        """
        from minidbt.artifacts.catalog import empty_sections, read_catalog
        from minidbt.artifacts.docs import generate_docs
        from minidbt.context.seen_columns import note_catalog

        selected = self.select(replace(request, command="list")) if request else None
        with self._inspect() as inspector:
            self._defer(inspector, selected=inspector.manifest.nodes)
            secrets = self._open.secrets
            catalog = empty_sections() if empty_catalog else read_catalog(inspector, secrets, selected)
            note_catalog(inspector.adapter, catalog)
            results = tuple(self.results.values())
            invocation = self._history.last_invocation or self._invocation()
            return generate_docs(inspector.project, inspector.manifest, catalog, results, invocation, secrets)

    # Looking: none of these writes to the warehouse

    def compile(self, node: str, *, offline: bool = False, assume: bool | None = None) -> Compiled:
        """With `offline` the warehouse is not asked, so that nothing is billed.

        `assume` lets a template go on without an answer, as `Compiled.assumptions` then tells. By default
        it may if the warehouse cannot be reached, but not with `offline`.
        """
        from minidbt.analysis.inference import allow_offline

        with self._inspect_node(node, offline) as (inspector, found):
            if assume or (assume is None and not offline):
                allow_offline(inspector)
            return inspector.compile(found)

    def preview(self, node: str, limit: int = 200) -> Rows:
        """What a model's SQL gives now; a seed's or source's rows."""
        with self._inspect_node(node) as (inspector, found):
            return inspector.preview(found, limit)

    def query(self, sql: str, limit: int = 200) -> Rows:
        """A scratch query, with `ref()` and macros."""
        with self._inspect() as inspector:
            self._defer(inspector)
            return inspector.rows_of(inspector.compile_sql(sql), limit)

    def failing_rows(self, test: str, limit: int = 200) -> Rows:
        """Whole rows of the tested model, where they can be told; else what the test selects."""
        from minidbt.debugger.failing_rows import failing_rows

        with self._inspect_node(test) as (inspector, found):
            return failing_rows(inspector, _as_test(found), limit)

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

        with self._inspect() as inspector:
            return page(inspector, sql, offset, limit, sort, descending, search)

    def count(self, sql: str) -> int:
        """How many rows a query gives."""
        from minidbt.query.paging import count

        with self._inspect() as inspector:
            return count(inspector, sql)

    def estimate_bytes(self, sql: str) -> int | None:
        """How many bytes the query would be billed for; None on a warehouse that does not tell."""
        with self._inspect() as inspector:
            return inspector.adapter.estimate_bytes(inspector.connection, sql)

    def profile(self, sql: str, column: str) -> ColumnProfile:
        """Summary figures for one column of a query's rows."""
        from minidbt.query.paging import profile

        with self._inspect() as inspector:
            return profile(inspector, sql, column)

    def export(self, sql: str, path: str | Path) -> int:
        """Write all rows as CSV, JSON or Parquet, by the path's ending. Gives their number."""
        from minidbt.query.export import export

        with self._inspect() as inspector:
            return export(inspector, sql, Path(path).expanduser())

    def why(self, test: str) -> Trace:
        """Follow a test's offending values upstream, to the first place that has the fault."""
        from minidbt.debugger.why import why

        with self._inspect_node(test) as (inspector, found):
            inspector.require_connection()
            return why(inspector, _as_test(found))

    def ctes(self, node: str) -> list[CteStep]:
        """Each CTE of a node's SQL, with its row count."""
        from minidbt.debugger.ctes import ctes

        with self._inspect_node(node) as (inspector, found):
            inspector.require_connection()
            return ctes(inspector, found)

    def column_names(self, node: str) -> list[str]:
        """The columns that a node's SQL selects now, even if it has not been built."""
        from minidbt.analysis.lineage import column_names

        with self._inspect_node(node) as (inspector, found):
            return column_names(inspector, found)

    def lineage(self, node: str, column: str) -> ColumnLineage:
        """Where a column comes from, and where it goes."""
        from minidbt.analysis.lineage import lineage

        with self._inspect_node(node) as (inspector, found):
            return lineage(inspector, found, column)

    def column_sources(self, node: str) -> list[ColumnSources]:
        """For each column of a node, the columns furthest upstream that it comes from."""
        from minidbt.analysis.lineage import column_sources

        with self._inspect_node(node) as (inspector, found):
            return column_sources(inspector, found)

    def diff(self, node: str) -> Diff:
        """What the node's last rebuild changed, if that run had `keep_previous`."""
        from minidbt.review.diff import diff

        with self._inspect() as inspector:
            found = inspector.manifest.find(node)
            return diff(inspector, found, self.results.get(found.unique_id))

    def timeline(self, run: LastRun | None = None) -> list[TimelineEntry]:
        """The nodes of `run`, or of this session's last run, in the order in which they started."""
        from minidbt.runner.timeline import timeline

        return timeline(self.manifest, run.results if run else self._history.last_results)

    def last_run(self, state: str | None = None) -> LastRun | None:
        """From the run_results.json in the folder `state`, or in the target path."""
        from minidbt.artifacts.last_run import read_last_run

        return read_last_run(self.project.root / Path(state or self.project.target_path).expanduser())

    def cancel_queries(self) -> None:
        """Stop every call under way that queries, but no run. Each raises `Cancelled`."""
        for scope in list(self._queries):
            scope.cancel()

    # Private

    @property
    def _loaded(self) -> Workspace:
        return self._open.workspace or self._load(self._invocation())

    def _load(self, invocation: Invocation) -> Workspace:
        """A parse that has begun is finished even after a cancel, since other calls may be waiting for it."""
        scope = current_scope()
        scope.raise_if_cancelled()
        workspace = self._open.load(invocation)
        scope.raise_if_cancelled()
        return workspace

    def _invocation(self, request: Request | None = None, emit: Emit | None = None) -> Invocation:
        from minidbt.context.workspace import Invocation

        request = self._open.settings.complete(request or Request())
        return Invocation(request, emit) if emit else Invocation(request)

    def _observe(self, event: Event) -> Event:
        event = self._open.secrets.mask(event)
        self._history.observe(event)
        return event

    def _record(self, invocation: Invocation, finished: RunFinished) -> None:
        self._history.record(self._loaded, invocation, finished, self._open.secrets)
        self._open.save_seen_columns()

    @contextmanager
    def _query_scope(self) -> Iterator[CancelScope]:
        """For a call that queries. Its handle and `cancel_queries` stop it, and its errors are masked."""
        scope = CancelScope()
        self._queries.add(scope)
        try:
            with current_scope().on_cancel(scope.cancel), self._open.masking():
                yield scope
        finally:
            self._queries.discard(scope)

    @contextmanager
    def _inspect(self, offline: bool = False, loading: Invocation | None = None) -> Iterator[Inspector]:
        """An inspector that defers nothing. It sees the last load, or a new one made for `loading`."""
        from minidbt.compile.inspector import Inspector

        with self._query_scope() as scope:
            workspace = self._load(loading) if loading else self._loaded
            scope.raise_if_cancelled()
            with closing(Inspector(workspace, offline)) as inspector, scope.on_cancel(inspector.cancel):
                yield inspector
            self._open.save_seen_columns()

    @contextmanager
    def _inspect_node(self, name: str, offline: bool = False) -> Iterator[tuple[Inspector, Node]]:
        """The node, and an inspector that defers as a run of that node does."""
        with self._inspect(offline) as inspector:
            node = inspector.manifest.find(name)
            self._defer(inspector, self._history.selected_with(node))
            yield inspector, node

    def _defer(self, inspector: Inspector, selected: Collection[str] = ()) -> None:
        """Apply the session's defer settings, as if the nodes with the ids in `selected` were selected."""
        request = self._open.settings.complete(Request("compile"))
        if request.defer:
            inspector.defer(request, self._open.deferred_to(request), selected)


def _as_test(node: Node) -> Node:
    if not node.is_test:
        raise UsageError(
            f"'{node.label}' is not a test.", hint=f"`minidbt ls -s {node.name}` lists its tests."
        )
    return node


# A project's folder. `project_dir` is the project's own, or one below it.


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
    from minidbt.resources.packages import InstallOptions

    scope = current_scope()
    given = options or InstallOptions()
    options = replace(given, is_cancelled=lambda: scope.cancelled or given.is_cancelled())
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
    from minidbt.context.workspace import Invocation

    invocation = Invocation(request, emit)
    for warning in warnings:
        invocation.warn(warning)


def parse_yaml(text: str) -> Any:
    """The value of some YAML, read as a project's files are."""
    from minidbt.project import yaml_files

    return yaml_files.parse_yaml(text, "").data


def cache_home() -> Path:
    """The user's folder for minidbt's caches and crash reports."""
    from minidbt.templating import cache_file

    return cache_file.cache_home()
