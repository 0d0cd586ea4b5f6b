"""The lines that a run's events leave in the log."""

from __future__ import annotations

from minidbt.events import Event, Logged, NodeFinished, Paused, RunFinished, Warned
from minidbt.report.units import duration
from minidbt.resources.words import counted
from minidbt_tui import marks
from minidbt_tui.content import Link, Paragraph, problem_paragraphs, remark
from minidbt_tui.marks import result_facts
from minidbt_tui.state.app_state import AppState
from minidbt_tui.state.run_state import outcome


def event_paragraphs(state: AppState, event: Event) -> list[Paragraph]:
    match event:
        case NodeFinished(result):
            label = state.label(result.unique_id)
            facts = " · ".join(result_facts(result))
            line = [marks.PHASES[outcome(result)], (f" {label}", ""), (f"  {facts}", "muted")]
            paragraphs = [Paragraph(line, Link(result.unique_id), wraps=False)]
            if result.error:
                paragraphs += problem_paragraphs(result.error, marked=False)
            return paragraphs
        case Logged(text, level) if level != "debug":
            return [Paragraph([("  ", ""), (text, "")], indent=2)]
        case Warned(problem, None) if problem in state.index.manifest.warnings:
            return []  # it was logged when the project was read
        case Warned(problem):
            return problem_paragraphs(problem, warning=True)
        case Paused(next=next_id, reason=reason):
            words = f" Paused before {state.label(next_id)} ({reason})"
            return [Paragraph([marks.PHASES["next"], (words, "muted")])]
        case RunFinished(error=error) if error:
            return problem_paragraphs(error)
        case RunFinished():
            verb = "Cancelled after" if event.cancelled else "Finished in"
            return [remark(f"{verb} {duration(event.seconds)}: {counted(len(event.results), 'node')}.")]
    return []
