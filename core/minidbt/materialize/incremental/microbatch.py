"""Microbatch models: one rendering, and one transaction, for each period of time."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from itertools import pairwise

from msgspec.structs import replace

from minidbt.adapters.base.relation import Relation
from minidbt.compile.compiler import Compiler, place_error
from minidbt.context.run_context import Overrides, RunContext
from minidbt.errors import Cancelled, DatabaseError, MinidbtError, Problem, ProjectError
from minidbt.events import Logged
from minidbt.materialize.incremental.materialization import add_rows, first_rows, has_rows_to_keep
from minidbt.materialize.lifecycle import advise, define_sql, rebuilding, replace_relation, run_main
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import Json, Node
from minidbt.resources.results import Batches
from minidbt.resources.times import Window, in_utc, period_start

Materialize = Callable[[RunContext, Compiled], Outcome]
_ID_FORMATS = {"hour": "%Y%m%dT%H", "day": "%Y%m%d", "month": "%Y%m", "year": "%Y"}


def is_microbatch(node: Node) -> bool:
    return node.materialized == "incremental" and node.raw_config.get("incremental_strategy") == "microbatch"


def run_batches(context: RunContext, materialize: Materialize) -> Outcome:
    config = context.node.raw_config
    carries_on = has_rows_to_keep(context)
    retried = context.request.failed_batches.get(context.node.unique_id)
    if retried and (old := context.existing(context.this)) and old.is_table:
        windows = [(in_utc(start), in_utc(end)) for start, end in retried]
        carries_on = True
    else:
        windows = _windows(context, carries_on)
    if not windows:
        raise ProjectError("There is no batch to build: the model's 'begin' is not before the end.")
    if config.get("unique_key") and context.adapter.microbatch_strategy != "merge":
        advise(context, "IgnoredKey", "A batch replaces its whole period, so unique_key is not used.")
    if not carries_on and context.existing(context.this):
        return _refresh(context, windows)
    done: list[Window] = []
    failed: list[Window] = []
    problem = sql = None
    rows = 0
    for window in windows:
        hooks = {"pre-hook": window is windows[0], "post-hook": window is windows[-1] and not failed}
        node = replace(context.node, raw_config={k: v for k, v in config.items() if hooks.get(k, True)})
        batch = _batch_context(context, node, window, carries_on or bool(done))
        try:
            outcome = _in_batch(context, batch, materialize)
        except Cancelled:
            raise
        except MinidbtError as error:
            context.connection.rollback()
            problem = problem or _labelled(context, window, error)
            if window is windows[0]:  # the pre-hooks, or the table itself, are missing
                failed = windows
                break
            failed.append(window)
        else:
            done.append(window)
            rows = rows + (outcome.rows_affected or 0)
            sql = outcome.compiled_sql
        context.end_batch()
    message = f"{len(done)} of {len(windows)} batches" + (f". {problem.message}" if problem else "")
    return Outcome(
        "success" if not failed else "partial success" if done else "error",
        message,
        error=problem,
        rows_affected=rows,
        compiled_sql=sql,
        batches=Batches(tuple(done), tuple(failed)),
    )


def _refresh(context: RunContext, windows: list[Window]) -> Outcome:
    """The old table stays until every batch is in the new one."""
    outcomes: list[Outcome] = []

    def create(built: Relation) -> None:
        def fill(batch: RunContext, compiled: Compiled) -> Outcome:
            def create_table(sql: str) -> None:
                run_main(batch, batch.call("get_create_table_as_sql", False, built, sql))

            define_sql(batch, compiled.sql)
            if outcomes:
                add_rows(batch, built)
            else:
                first_rows(batch, built, create_table)
            return Outcome()

        for window in windows:
            batch = _batch_context(context, context.node, window, bool(outcomes))
            batch.define("this", built if outcomes else context.this)
            outcomes.append(_in_batch(context, batch, fill))

    target = context.this.incorporate(type="table")
    with context.adapter.configured(context.connection, context.node.raw_config), rebuilding(context, target):
        replace_relation(context, target, create, direct=False)
    message = f"{len(windows)} of {len(windows)} batches"
    return replace(outcomes[-1], message=message, batches=Batches(tuple(windows)))


def _in_batch(context: RunContext, batch: RunContext, materialize: Materialize) -> Outcome:
    context.invocation.emit(
        Logged(f"Batch {batch.lookup('model')['batch']['id']}", "debug", batch.node.unique_id)
    )
    compiled = Compiler().compile(batch)
    try:
        return replace(materialize(batch, compiled), compiled_sql=compiled.sql)
    except DatabaseError as error:
        raise place_error(error, compiled) from None
    finally:
        context.activity.note_main_statement(batch.activity.executed_sql)


def _batch_context(context: RunContext, node: Node, window: Window, carries_on: bool) -> RunContext:
    def within_window(read: Node, relation: Relation) -> Relation:
        column = read.raw_config.get("event_time")
        return relation.filtered(context.adapter.window_sql(column, *window)) if column else relation

    macros = {"is_incremental": True, "should_full_refresh": False} if carries_on else {}
    batch = context.for_node(node, overrides=Overrides(macros), stand_in=within_window)
    model = batch.lookup("model")
    bounds = {"event_time_start": window[0], "event_time_end": window[1]}
    model["batch"] = {"id": _batch_id(node.raw_config, window), **bounds}
    model["config"] = model["config"] | {f"__dbt_internal_microbatch_{k}": v for k, v in bounds.items()}
    return batch


def _labelled(context: RunContext, window: Window, error: MinidbtError) -> Problem:
    problem = error.at(context.node.file).problem
    return replace(problem, message=f"Batch {_batch_id(context.node.raw_config, window)}: {problem.message}")


def _batch_id(config: Json, window: Window) -> str:
    return window[0].strftime(_ID_FORMATS[config["batch_size"]])


def _windows(context: RunContext, carries_on: bool) -> list[Window]:
    config = context.node.raw_config
    request = context.request
    if missing := [key for key in ("event_time", "begin", "batch_size") if not config.get(key)]:
        raise ProjectError(f"A microbatch model needs the config {' and '.join(missing)}.")
    size = config["batch_size"]
    lookback = config.get("lookback", 1)
    if size not in tuple(_ID_FORMATS):
        raise ProjectError(f"batch_size cannot be '{size}'.", hint=f"Use one of: {', '.join(_ID_FORMATS)}.")
    if not isinstance(lookback, int) or lookback < 0:
        raise ProjectError(f"lookback must be a number of batches, not {lookback!r}.")
    since, until = request.sample or (request.event_time_start, request.event_time_end)
    until = in_utc(until or context.invocation.started_at)
    end = until if until == period_start(until, size) else period_start(until, size, 1)
    if since:
        start = period_start(in_utc(since), size)
    elif carries_on:
        start = period_start(end, size, -lookback - 1)
    else:
        start = period_start(_begin(config), size)
    bounds = [start]
    while bounds[-1] < end:
        bounds.append(period_start(bounds[-1], size, 1))
    return list(pairwise(bounds))


def _begin(config: Json) -> datetime:
    try:
        return in_utc(config["begin"])
    except ValueError:
        raise ProjectError(f"begin must be a date such as 2024-01-31, not {config['begin']!r}.") from None
