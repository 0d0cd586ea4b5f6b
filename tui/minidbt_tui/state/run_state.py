"""What the runs so far have done: a pure fold of their events."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from minidbt.errors import Problem
from minidbt.events import Event, NodeFinished, NodeStarted, Paused, Resumed, RunFinished, RunStarted, Warned
from minidbt.resources.results import NodeResult

Outcome = Literal["done", "reused", "warned", "failed", "skipped"]
Phase = Outcome | Literal["idle", "queued", "ready", "next", "running"]
FAILED_OR_WARNED: tuple[Outcome, ...] = ("failed", "warned")


def outcome(result: NodeResult) -> Outcome:
    if result.failed:
        return "failed"
    if result.status == "warn":
        return "warned"
    if result.status == "skipped":
        return "skipped"
    return "reused" if result.reused else "done"


@dataclass(frozen=True)
class RunState:
    results: Mapping[str, NodeResult] = field(default_factory=dict)  # each node's latest, over all runs
    by_outcome: Mapping[Outcome, Set[str]] = field(default_factory=dict)  # the ids of those results
    warnings: Mapping[str, tuple[Problem, ...]] = field(default_factory=dict)  # from each node's latest run
    started: RunStarted | None = None  # this and the rest describe the latest run
    unfinished: frozenset[str] = frozenset()
    running: frozenset[str] = frozenset()
    tally: Mapping[Outcome, int] = field(default_factory=dict)
    last_failure: str | None = None
    paused: Paused | None = None
    finished: RunFinished | None = None

    def phase(self, unique_id: str) -> Phase:
        if unique_id in self.running:
            return "running"
        if unique_id not in self.unfinished:
            return outcome(self.results[unique_id]) if unique_id in self.results else "idle"
        if self.paused and unique_id not in self.paused.waiting:
            return "next" if unique_id == self.paused.next else "ready"
        return "queued"

    def is_failure(self, unique_id: str) -> bool:
        """Whether the node's latest result is an error, a failure or a warning."""
        return self.phase(unique_id) in FAILED_OR_WARNED

    def worst(self, ids: Set[str]) -> tuple[Phase, int]:
        """The worst phase among these nodes, and how many are in it. Quick enough for thousands."""
        waiting = ids & self.unfinished
        settled = ids - self.unfinished

        def ended(*outcomes: Outcome) -> int:
            return sum(len(settled & self.by_outcome.get(each, frozenset())) for each in outcomes)

        counts: dict[Phase, int] = {
            "failed": ended("failed"),
            "warned": ended("warned"),
            "next": int(self.paused is not None and self.paused.next in ids),
            "running": len(ids & self.running),
            "queued": len(waiting),
            "skipped": ended("skipped"),
            "done": ended("done", "reused"),
        }
        return next(((phase, count) for phase, count in counts.items() if count), ("idle", len(ids)))


def fold(state: RunState, events: Iterable[Event]) -> RunState:
    """The state after these events. `state` itself is not changed."""
    results = dict(state.results)
    warnings = dict(state.warnings)
    tally = Counter(state.tally)
    by_outcome = defaultdict(set, {each: set(ids) for each, ids in state.by_outcome.items()})
    unfinished = set(state.unfinished)
    running = set(state.running)
    started = state.started
    paused = state.paused
    finished = state.finished
    last_failure = state.last_failure
    for event in events:
        match event:
            case RunStarted():
                started = event
                paused = None
                finished = None
                last_failure = None
                unfinished = set(event.nodes)
                running = set()
                tally = Counter()
            case NodeStarted():
                running.add(event.unique_id)
                warnings.pop(event.unique_id, None)
                paused = None
            case Warned(problem, str(unique_id)):
                warnings[unique_id] = (*warnings.get(unique_id, ()), problem)
            case NodeFinished(result):
                if earlier := results.get(result.unique_id):
                    by_outcome[outcome(earlier)].remove(result.unique_id)
                by_outcome[outcome(result)].add(result.unique_id)
                results[result.unique_id] = result
                tally[outcome(result)] += 1
                paused = None  # a run that is cancelled in a pause skips the rest, without resuming
                running.discard(result.unique_id)
                unfinished.discard(result.unique_id)
                if result.failed:
                    last_failure = result.unique_id
            case Paused():
                paused = event
            case Resumed(added, removed):
                paused = None
                if started and (added or removed):
                    unfinished = unfinished.union(added).difference(removed)
                    kept = (each for each in started.nodes if each not in removed)
                    started = replace(started, nodes=(*kept, *added))
            case RunFinished():
                if finished is not None:  # this run ended before it sent `RunStarted`
                    started = None
                    tally = Counter()
                finished = event
                paused = None
                unfinished = set()
                running = set()
    return RunState(
        results=results,
        by_outcome=by_outcome,
        warnings=warnings,
        started=started,
        unfinished=frozenset(unfinished),
        running=frozenset(running),
        tally=tally,
        last_failure=last_failure,
        paused=paused,
        finished=finished,
    )
