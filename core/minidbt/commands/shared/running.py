"""For the commands that run nodes: follow a run to its end, and give its exit code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt.commands.shared.reporter import Reporter
from minidbt.events import RunFinished
from minidbt.report.tables import table

if TYPE_CHECKING:
    from minidbt.commands.shared.call import CommandCall
    from minidbt.resources.nodes import Json
    from minidbt.resources.request import Request

CANNOT_RENDER = 2  # as in dbt, where the commands that only render stop at the first error
_SEED_ROWS = 10


def run_nodes(call: CommandCall) -> int:
    """The handler of a command that does no more than run its request."""
    finished = follow(call, call.request())
    if call.flag("show") and not finished.cancelled:
        _show_seeds(call, finished)
    return exit_code(call, finished)


def follow(call: CommandCall, request: Request, brief: bool = False) -> RunFinished:
    """Start a run, and print its progress until it ends. With `brief`, print only failures and warnings."""
    reporter = Reporter(call, brief)
    with call.output.progress(reporter.label, lambda: call.cancellation.requested) as show_progress:
        run = call.session.start(request, call.output.invocation_id)
        with call.cancellation.cancelling(run.cancel):
            try:
                for event in run:
                    if isinstance(event, RunFinished):
                        run.wait()  # if the run crashed, raise now, so that the bug is reported only once
                    if show_progress:
                        show_progress(event)
                    reporter.report(event)
            except Exception:
                run.cancel()
                run.wait()
                raise
            return run.wait()


def exit_code(call: CommandCall, finished: RunFinished, on_failure: int = 1) -> int:
    """0 for success, 2 for an error of the run as a whole, and `on_failure` if a node failed.

    A cancelled run gives the code of its cancellation.
    """
    if finished.cancelled:
        return call.cancellation.exit_code
    if finished.success:
        return 0
    if finished.error or _nothing_was_readable(call, finished) or _hook_did_not_render(finished):
        return 2
    return on_failure


def rendered_name(call: CommandCall, unique_id: str) -> str:
    node = call.session.manifest.nodes.get(unique_id)
    return node.label if node else "inline query"


def rendered_fields(call: CommandCall, unique_id: str) -> tuple[Json, Json]:
    """For a node that is shown or compiled: the start of its JSON document, and what dbt's event adds."""
    node = call.session.manifest.nodes.get(unique_id)
    of_event = {
        "node": rendered_name(call, unique_id),
        "node_name": node.name if node else "inline_query",
        "unique_id": unique_id,
        "is_inline": node is None,
        "output_format": call.flag("output", "text"),
        "quiet": call.flag("quiet", False),
    }
    return {"node": node.label} if node else {}, of_event


def _nothing_was_readable(call: CommandCall, finished: RunFinished) -> bool:
    """Whether every node's file was unreadable, which counts as an error of the run as a whole."""
    nodes = (call.session.manifest.nodes.get(result.unique_id) for result in finished.results)
    return all(node and node.unreadable for node in nodes)


def _hook_did_not_render(finished: RunFinished) -> bool:
    """As in dbt, that is an error of the run as a whole, while a hook whose SQL is refused only fails."""
    hooks = (result for result in finished.results if result.unique_id.startswith("operation."))
    return any(hook.failed and hook.compiled_sql is None for hook in hooks)


def _show_seeds(call: CommandCall, finished: RunFinished) -> None:
    output = call.output
    for result in finished.results:
        if result.unique_id.startswith("seed.") and result.status == "success":
            rows = call.session.preview(result.unique_id, _SEED_ROWS)
            heading = [(call.label(result.unique_id), "bold")]
            output.say([[], heading, *table(rows, "", output.room, output.mask)], "result", "Shown")
