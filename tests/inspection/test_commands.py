"""`lineage`, `timeline`, and `why` without a test's name."""

import json

import pytest

FILES = {
    "seeds/sales.csv": "id,shop,cents\n1,a,150\n2,a,250\n2,,100\n",
    "models/priced.sql": "select id, shop, cents / 100.0 as amount from {{ ref('sales') }}",
    "models/totals.sql": "select shop, sum(amount) as total, count(*) as n "
    "from {{ ref('priced') }} group by 1",
    "models/report.sql": "select total as revenue from {{ ref('totals') }}",
    "models/s.yml": "models: [{name: priced, columns: [{name: id, data_tests: [unique]}]},"
    " {name: totals, columns: [{name: shop, data_tests: [not_null]}]}]",
}


@pytest.fixture
def shop(make_project):
    return make_project(FILES)


def words(done):
    assert done.returncode == 0, done.stderr
    return [" ".join(line.split()) for line in done.stdout.splitlines() if line]


def test_lineage_of_a_column_needs_no_build(shop, run_minidbt):
    assert words(run_minidbt(shop, "lineage totals total")) == [
        "totals.total = sum(amount)", "Comes from", "← priced.amount = cents / 100.0",
        "← sales.cents", "Goes to", "→ report.revenue",
    ]  # fmt: skip
    found = json.loads(run_minidbt(shop, "lineage totals TOTAL --output json").stdout)
    assert [(link["column"], link["depth"]) for link in found["upstream"]] == [("amount", 1), ("cents", 2)]


def test_lineage_of_a_model_gives_the_sources_of_each_column(shop, run_minidbt):
    assert words(run_minidbt(shop, "lineage totals")) == [
        "totals", "shop ← sales.shop", "total ← sales.cents", "n ← sales.*",
    ]  # fmt: skip
    columns = json.loads(run_minidbt(shop, "lineage totals --output json").stdout)["columns"]
    assert [len(column["sources"]) for column in columns] == [1, 1, 1]


def test_lineage_takes_a_column_as_it_prints_one_and_follows_a_count(shop, run_minidbt):
    assert words(run_minidbt(shop, "lineage totals.n"))[:4] == [
        "totals.n = count(*)", "Comes from", "← priced.*", "← sales.*",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("lineage totals totl", "Did you mean 'total'?"),
        ("lineage", "MODEL"),
        ("lineage totals total n", "does not expect 'n'"),
        ("timeline", "`minidbt build` records one"),
        ("why", "No test failed"),
    ],
)
def test_what_cannot_be_answered_is_refused(shop, run_minidbt, line, says):
    done = run_minidbt(shop, line)
    assert (done.returncode, done.stdout) == (2, "") and says in done.stderr


def test_the_timeline_of_the_last_run(shop, run_minidbt):
    run_minidbt(shop, "build --exclude resource_type:test")
    found = json.loads(run_minidbt(shop, "timeline --output json").stdout)
    chain = [node["unique_id"].rpartition(".")[2] for node in found["nodes"] if node["critical"]]
    assert (found["command"], chain) == ("build", ["sales", "priced", "totals", "report"])


def test_the_timeline_of_a_run_that_dbt_recorded(shop, run_minidbt):
    def result(name, thread, start, end):
        step = {"started_at": f"2024-01-01T00:00:{start:02}Z", "completed_at": f"2024-01-01T00:00:{end:02}Z"}
        return {"unique_id": f"model.shop.{name}", "status": "success", "timing": [step], "thread_id": thread}

    results = [result("priced", "a", 0, 1), result("gone", "b", 0, 2), result("totals", "a", 1, 9)]
    (shop / "prod").mkdir()
    (shop / "prod/run_results.json").write_text(json.dumps({"results": results, "elapsed_time": 10}))
    assert words(run_minidbt(shop, "timeline --state prod --limit 2")) == [
        "run: 10.00s, 3 nodes (0 reused), 2 threads", "One node limits the run: totals takes 80% of it.",
        "By kind 11.00s on all threads", "9.00s view 2 nodes", "2.00s model 1 node",
        "Slowest", "8.00s view totals", "2.00s model model.shop.gone", "… and 1 faster",
        "Critical path 9.00s, each waiting for the one before", "1.00s view priced", "8.00s view totals",
    ]  # fmt: skip


def test_why_takes_the_one_test_that_failed(shop, run_minidbt):
    run_minidbt(shop, "build")
    assert words(run_minidbt(shop, "why"))[0] == "unique_priced_id"
    for command in ("run", "test"):
        run_minidbt(shop, command)
    assert words(run_minidbt(shop, "why totals"))[0] == "not_null_totals_shop"
    refusal = run_minidbt(shop, "why").stderr
    assert all(said in refusal for said in ("2 tests failed", "unique_priced_id", "not_null_totals_shop"))


def test_a_long_kind_stays_apart_from_its_count_in_a_timeline(shop, run_minidbt):
    (shop / "models/report.sql").write_text("{{ config(materialized='materialized_view') }} select 1")
    run_minidbt(shop, "compile --select report")
    text = run_minidbt(shop, "timeline").stdout
    assert "materialized_view 1 node" in text
    assert "materialized_view report" in text
