"""`why` names the place of a planted fault, and never another.

MINIDBT_WHY_PROJECTS=200 runs the full size on each engine; MINIDBT_WHY_SEED chooses other projects.
"""

import os
from collections import Counter

import pytest

from minidbt.session import Session
from tests.why.random_projects import random_project

PROJECTS = int(os.environ.get("MINIDBT_WHY_PROJECTS", "14"))
FIRST_SEED = int(os.environ.get("MINIDBT_WHY_SEED", "0"))


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_why_names_the_planted_fault(make_project, engine):
    outcomes, misses = Counter(), []
    for seed in range(FIRST_SEED, FIRST_SEED + PROJECTS):
        planted = random_project(seed, engine)
        folder = make_project(planted.files, engine)
        session = Session(folder)
        session.run("seed")
        session.run("run")
        errors = [result.message for result in session.results.values() if result.status != "success"]
        assert not errors, f"seed {seed} in {folder}"
        assert session.failing_rows("planted").data, f"seed {seed} in {folder} does not fail its test"

        trace = session.why("planted")

        found = trace.cause, trace.origin, trace.file, trace.line
        wanted = planted.cause, planted.origin, planted.file, planted.line
        outcome = "named" if found == wanted else "wrong" if trace.origin else "unknown"
        outcomes[outcome] += 1
        if outcome == "named":
            assert trace.evidence and trace.evidence.data, f"seed {seed} in {folder}"
            assert all(hop.count > 0 for hop in trace.hops), f"seed {seed} in {folder}"
            assert trace.hops[-1].place == trace.origin, f"seed {seed} in {folder}"
        else:
            misses.append(f"seed {seed} in {folder}: wanted {wanted}, found {found}: {trace.explanation}")
    print(f"\n{engine}: {dict(outcomes)}", *misses, sep="\n")
    assert not outcomes["wrong"], misses
    assert outcomes["named"] >= 0.95 * PROJECTS, misses
