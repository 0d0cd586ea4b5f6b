"""The semantic YAML of dbt 1.12 and OSI documents give dbt's nodes, edges and fields."""

import json

import pytest

from minidbt.errors import MinidbtError
from minidbt.parse.osi.expressions import Aggregation, Ratio, read_expression
from minidbt.session import Session
from tests.support.projects import PROJECT_FILE

DOCUMENT = "osi/web/traffic.json"


def parents(root):
    nodes = Session(root).load().nodes.values()
    semantic = [node for node in nodes if node.kind in ("metric", "semantic_model")]
    return {node.name: [parent.rpartition(".")[2] for parent in node.parents] for node in semantic}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_nodes_and_edges(semantic_layer):
    expected = {
        "orders": ["orders"],
        "buyers": ["customers"],
        **{name: ["orders"] for name in ("revenue", "order_count", "high_amount", "last_amount")},
        **{name: ["revenue"] for name in ("weekly_revenue", "growth", "revenue_to_date")},
        "average_order": ["revenue", "order_count"],
        "reorders": ["order_count"],
        "page_visits": ["visits"],
        "web_pages": ["pages"],
        "all_words": ["web_pages"],
        **{name: ["page_visits"] for name in ("long_visits", "slow_visit", "usual_visit", "spread")},
        "visits_per_page": ["visits_per_page_numerator", "visits_per_page_denominator"],
        "visits_per_page_numerator": ["page_visits"],
        "visits_per_page_denominator": ["web_pages"],
    }
    assert parents(semantic_layer) == expected
    assert parents(semantic_layer) == expected  # from the cache


def test_fields(semantic_layer, run_minidbt):
    assert run_minidbt(semantic_layer, "parse").returncode == 0
    manifest = json.loads((semantic_layer / "target/manifest.json").read_text())
    orders = manifest["semantic_models"]["semantic_model.shop.orders"]
    assert [(entity["name"], entity["type"], entity["expr"]) for entity in orders["entities"]] == [
        ("order_key", "primary", "id"),
        ("customer", "foreign", None),
        ("batch_key", "foreign", "id / 10"),
    ]
    status, placed_on, *_ = orders["dimensions"]
    assert status["description"] == "What was paid."
    assert placed_on["type_params"]["time_granularity"] == "day"
    assert placed_on["config"]["meta"] == {"tier": "gold", "zone": "utc", "exact": True}
    revenue = manifest["metrics"]["metric.shop.revenue"]["type_params"]
    count = manifest["metrics"]["metric.shop.order_count"]["type_params"]
    assert (revenue["is_private"], count["is_private"]) == (False, True)
    assert revenue["metric_aggregation_params"]["agg_time_dimension"] == "placed_on"
    assert count["metric_aggregation_params"]["agg_time_dimension"] == "paid_on"


def test_a_dataset_follows_its_table_and_its_file(semantic_layer):
    assert parents(semantic_layer)["web_pages"] == ["pages"]
    (semantic_layer / "models/pages.sql").unlink()
    (semantic_layer / "models/renamed.sql").write_text("{{ config(alias='pages') }} select 1")
    assert parents(semantic_layer)["web_pages"] == ["renamed"]
    (semantic_layer / "osi").rename(semantic_layer / "exchange")
    assert "web_pages" not in parents(semantic_layer)
    (semantic_layer / "dbt_project.yml").write_text(PROJECT_FILE + "osi-paths: [exchange]")
    assert "web_pages" in parents(semantic_layer)


def test_with_an_unknown_schema_a_dataset_goes_by_its_tables_name(semantic_layer, run_minidbt):
    settings = "type: postgres, host: 127.0.0.1, user: me, dbname: shop, schema: \"{{ env_var('UNSET') }}\""
    edit(semantic_layer / "profiles.yml", "type: duckdb, path: shop.duckdb", settings)
    done = run_minidbt(semantic_layer, "ls --select +semantic_model:web_pages --output name")
    assert done.stdout.split() == ["pages", "web_pages"], done.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "words"),
    [
        (DOCUMENT, "shop.main.pages", "shop.main.page", 11, "Did you mean 'shop.main.pages'?"),
        (DOCUMENT, '"traffic",', '"traffic"', 3, "is not JSON"),
        (DOCUMENT, '"source": "shop.main.pages", ', "", None, "missing required field `source`"),
        (DOCUMENT, "0.1.1", "9.0", None, "version 9.0"),
        (DOCUMENT, '"all_words"', '"revenue"', 19, "Two metrics are named 'revenue'"),
        ("models/shop.yml", "name: buyers, group", "name: buyers, groop", 48, "Did you mean 'group'?"),
        ("models/shop.yml", "entity: foreign", "entity: forein", 16, "Did you mean 'foreign'?"),
        ("models/shop.yml", "agg: count, expr: 1, hidden", "hidden", 38, "so it needs 'agg'"),
        ("models/shop.yml", "input_metric: {name: revenue}, ", "", 74, "so it needs 'input_metric'"),
        ("models/shop.yml", "config: {meta: {own: true}}", "config: 5", 51, "'config' must be a mapping"),
        ("models/shop.yml", "expr: id / 10, ", "", 24, "needs 'expr'"),
        ("models/shop.yml", "agg_time_dimension: placed_on", "agg_time_dimension: status", 7, "'status'"),
    ],
)
def test_a_fault_is_placed(semantic_layer, file, old, new, line, words):
    edit(semantic_layer / file, old, new)
    with pytest.raises(MinidbtError) as raised:
        Session(semantic_layer).load()
    [problem] = raised.value.problems
    assert (problem.path, problem.line) == (file, line)
    assert words in str(problem)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("avg(orders.amount)", Aggregation("average", "amount", "orders")),
        ("sum(orders.price * orders.units)", Aggregation("sum", "price * units", "orders")),
        ("count(distinct id)", Aggregation("count_distinct", "id")),
        ("sum(case when paid then 1 else 0 end)", Aggregation("sum_boolean", "paid")),
        ("sum(case when paid then 2 end)", Aggregation("sum", "CASE WHEN paid THEN 2 END")),
        ("percentile_disc(0.5) within group (order by n)", Aggregation("percentile", "n", None, 0.5)),
        ("(sum(a)) / count(b)", Ratio("SUM(a)", "COUNT(b)")),
        ("sum(distinct a)", None),
        ("sum('a", None),
        ("", None),
    ],
)
def test_the_sql_of_an_osi_metric(sql, expected):
    assert read_expression(sql) == expected
