"""One model for each form of SQL that a trace must follow, or must refuse to guess at."""

import pytest

from minidbt.session import Session
from tests.support.projects import write_project
from tests.why.cases import cases_for, check, project_files
from tests.why.shop import build

ALL_CASES = {engine: cases_for(engine) for engine in ("duckdb", "sqlite")}


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    return {
        engine: build(Session(write_project(tmp_path_factory.mktemp(engine), project_files(cases), engine)))
        for engine, cases in ALL_CASES.items()
    }


@pytest.mark.parametrize(("engine", "name"), [(e, name) for e, cases in ALL_CASES.items() for name in cases])
def test_trace(sessions, engine, name):
    check(sessions[engine], name, ALL_CASES[engine][name])


@pytest.mark.parametrize("engine", ALL_CASES)
def test_hops_count_all_offending_rows_though_only_a_sample_is_followed(sessions, engine):
    counts = [
        sessions[engine].why(f"check_many_{fault}").hops[0].count
        for fault in ("duplicates", "nulls", "orphans")
    ]
    assert counts == [3000, 1500, 1500]


@pytest.mark.parametrize("engine", ALL_CASES)
def test_failing_rows_are_whole_rows_of_the_model(sessions, engine):
    def rows(name):
        found = sessions[engine].failing_rows(f"check_{name}")
        return found.columns, sorted(row[:2] for row in found.data)

    assert rows("where_config") == (("id", "town_code", "town"), [(3, "ZZ")])
    assert rows("expression_column") == (("code", "town"), [("LU", "Lund"), ("LU", "Lunda")])
    assert rows("orphan")[1] == [(14, 9)]
    assert rows("ephemeral_tested")[1] == [(13, 2)]
    assert rows("verdict_column")[0] == ("verdict",)


def test_a_quoted_name_keeps_its_case(sessions):
    assert {hop.column for hop in sessions["duckdb"].why("check_quoted_name").hops} == {"The State"}
