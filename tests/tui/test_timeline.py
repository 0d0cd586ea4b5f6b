"""What the timeline concludes from a run's figures."""

import re
import time

import pytest

from minidbt.report.run_time import limit, measure
from minidbt.report.units import duration
from minidbt.resources.findings import TimelineEntry
from tests.tui.driver import opened


def entries(spans, critical=()):
    """A node's first letter names its thread."""
    return [TimelineEntry(name, *span, name in critical, name[0]) for name, span in spans.items()]


def test_nodes_that_overlap_on_one_thread_split_its_time():
    load = measure(entries({"a1": (0, 4), "a2": (0, 2), "b1": (1, 1), "b2": (6, 1)}))
    assert load.shares == {"a1": 3, "a2": 1, "b1": 1, "b2": 1}
    assert (load.most_at_once, load.active, load.is_shared) == (2, 5, True)


@pytest.mark.parametrize(
    ("spans", "critical", "words"),
    [
        ({"a1": (0, 8), "b1": (0, 1)}, ["a1"], "One node limits the run: a1 takes 80%"),
        ({"a1": (0, 3), "a2": (3, 3), "a3": (6, 3)}, ["a1", "a2", "a3"], "A chain limits the run: 3 nodes"),
        ({"a1": (0, 3), "a2": (3, 3), "a3": (6, 3)}, ["a1"], "A few nodes limit"),
        (
            {f"a{n}": (n / 4, 0.25) for n in range(40)},
            ["a1"],
            "Many nodes limit the run: 40, with a median of 250",
        ),
        ({f"a{n}": (0, 9) for n in range(40)}, ["a1"], "Many nodes limit"),  # one shared scan
        ({"a1": (0, 1), "a2": (1, 0)}, ["a1"], "nodes take only 10% of it"),
    ],
)
def test_the_limit_of_a_ten_second_run(spans, critical, words):
    timeline = entries(spans, critical)
    assert words in limit(timeline, measure(timeline), 10, str)


async def test_the_timeline_gives_threads_and_totals(shop):
    async with opened(shop, size=(80, 24)) as ui:
        await ui.press("B", "T")
        shown = ui.text("results")
        assert re.search(r"limits? the run", shown)
        assert re.search(r"Up to \d of \d threads? ran at once, \d+% busy", shown)
        assert "━" in shown
        await ui.resize(70, 50)
        assert "3 nodes" in ui.line("  test ", "results")
        assert "━…" not in ui.text("results")
        assert "4 nodes" in ui.line("  marts ", "results")


async def test_a_pause_is_not_counted_in_the_runs_time(shop):
    async with opened(shop) as ui:
        await ui.press("s")
        paused = time.monotonic()
        await ui.press("s", "T")
        assert "drawn when this run ends" in ui.text("results")
        await ui.press("c")
        state = ui.state
        assert len(state.pauses) == 2
        assert 0 < state.pauses[1][1] < time.monotonic() - paused
        working = duration(state.run.finished.seconds)
        assert ui.header.rstrip().endswith(working)
        assert f"{working}, without pauses" in ui.text("results")
