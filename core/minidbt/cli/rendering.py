"""`compile` and `show`. Their stdout holds the result alone, so that it can be piped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt.cli.running import exit_code, follow
from minidbt.cli.text import Line, duration, paragraph, table
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.cli.job import Job
    from minidbt.events import RunFinished
    from minidbt.resources.request import Request
    from minidbt.resources.results import NodeResult

_CANNOT_RENDER = 2  # as in dbt, where these commands stop at the first error


def compile_nodes(job: Job) -> int:
    request, finished = _render(job)
    console = job.console
    named = [
        (name, r.compiled_sql) for name, r in _named(job, request, finished) if r.compiled_sql is not None
    ]
    for name, sql in named:
        data = {"node": name, "compiled": sql}
        if job.flag("output") == "json":
            console.document("CompiledNode", data)
        elif console.terminal or console.json:
            console.note((name, "bold"))
            console.say([*paragraph(sql.strip("\n")), []], "result", "CompiledNode", data)
        else:
            console.write(sql.strip("\n") + "\n")  # exactly, for it may be run
    if finished.success and not request.inline:
        console.note(
            ("Compiled", "bold"), f" {counted(len(finished.results), 'node')} in {duration(finished.seconds)}"
        )
    return exit_code(job, finished, _CANNOT_RENDER)


def show(job: Job) -> int:
    request, finished = _render(job)
    console = job.console
    fetched = [(_name(job, result), result) for result in finished.results if result.rows is not None]
    # Tests that only came along with a model are not what was asked for.
    asked = [
        pair for pair in fetched if not pair[1].unique_id.startswith("test.") or pair[0] in _words(request)
    ]
    for index, (name, result) in enumerate(asked or fetched):
        assert result.rows is not None
        rows = result.rows
        data = {"node": name, "show": [dict(zip(rows.columns, row, strict=False)) for row in rows.data]}
        if job.flag("output") == "json":
            console.document("ShowNode", data)
            continue
        size = counted(len(rows.data), "row")
        heading: Line = [
            (name, "bold"),
            (f" · first {size}; --limit shows more" if rows.truncated else f" · {size}", "dim"),
        ]
        console.say([[], heading] if index else [heading])
        console.say(table(rows, "", console.room, console.mask), "result", "ShowNode", data)
    return exit_code(job, finished, _CANNOT_RENDER)


def _render(job: Job) -> tuple[Request, RunFinished]:
    job.console.results_only = True
    request = job.request()
    return request, follow(job, request, brief=True)


def _words(request: Request) -> set[str]:
    return {word for text in request.select for word in text.split()}


def _name(job: Job, result: NodeResult) -> str:
    node = job.session.manifest.nodes.get(result.unique_id)
    return node.label if node else "inline query"


def _named(job: Job, request: Request, finished: RunFinished) -> list[tuple[str, NodeResult]]:
    """The results of the nodes that were selected by their own name or file."""
    if not finished.results:
        return []
    words, nodes = _words(request), job.session.manifest.nodes
    return [
        (_name(job, result), result)
        for result in finished.results
        if request.inline
        or (
            (node := nodes.get(result.unique_id)) and not words.isdisjoint((node.name, node.label, node.file))
        )
    ]
