"""What the runs so far have done: a pure fold of their events."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from minidbt.events import Event, NodeFinished, NodeStarted, Paused, Resumed, RunFinished, RunStarted
from minidbt.resources.results import NodeResult

Outcome = Literal["done", "reused", "warned", "failed", "skipped"]
Phase = Outcome | Literal["idle", "queued", "ready", "next", "running"]
_BAD_NEWS = ("failed", "warned")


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
    failures: frozenset[str] = frozenset()  # those results that failed or warned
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
        return unique_id in self.failures and self.phase(unique_id) in _BAD_NEWS


def fold(state: RunState, events: Iterable[Event]) -> RunState:
    results, failures, tally = dict(state.results), set(state.failures), Counter(state.tally)
    unfinished, running = set(state.unfinished), set(state.running)
    started, paused, finished, last_failure = state.started, state.paused, state.finished, state.last_failure
    for event in events:
        match event:
            case RunStarted():
                started, paused, finished, last_failure = event, None, None, None
                unfinished, running, tally = set(event.nodes), set(), Counter()
            case NodeStarted():
                running.add(event.unique_id)
                paused = None
            case NodeFinished(result):
                results[result.unique_id] = result
                tally[outcome(result)] += 1
                (failures.add if outcome(result) in _BAD_NEWS else failures.discard)(result.unique_id)
                running.discard(result.unique_id)
                unfinished.discard(result.unique_id)
                last_failure = result.unique_id if result.failed else last_failure
            case Paused():
                paused = event
            case Resumed():
                paused = None
            case RunFinished():
                if finished is not None:  # this one never started
                    started, tally = None, Counter()
                finished, paused, unfinished, running = event, None, set(), set()
    return RunState(
        results, frozenset(failures), started, frozenset(unfinished), frozenset(running), tally,
        last_failure, paused, finished,
    )  # fmt: skip
