"""The screen says nothing that is out of date, and marks whatever it leaves out."""

from itertools import pairwise

from minidbt.report.text import shorten
from tests.tui.driver import ENTER, opened
from tests.tui.shop import ORDERS, save


async def test_an_edit_retires_a_trace_and_a_list_of_ctes_and_marks_the_failure(shop):
    async with opened(shop) as ui:
        await ui.press("B", "f", "w")
        save(shop, "models/marts/revenue.sql", "select 1 as total")
        await ui.sees("revenue*", "models")
        assert "origin: orders.paid" in ui.text("results")  # that is not upstream

        save(shop, "models/staging/stg_payments.sql", "select * from {{ ref('raw_payments') }} where true")
        await ui.sees("Out of date: stg_payments was edited. w traces it again.", "results")
        assert "voucher" not in ui.text("results")
        assert "path through" not in ui.text("dag")
        await ui.press("f")
        assert "Out of date: stg_payments was edited. b builds" in ui.text("results")
        await ui.press("b")
        assert "Out of date" not in ui.text("results")

        await ui.press("i")
        save(shop, "models/marts/orders.sql", "\n" + ORDERS)
        await ui.sees("Out of date: orders was edited. i steps in again.", "results")
        assert "4 rows" not in ui.text("sql")


async def test_a_failure_that_a_save_brings_about_is_not_out_of_date(shop):
    async with opened(shop) as ui:
        await ui.press("B", "f", "W")
        save(shop, "models/marts/orders.sql", ORDERS + "where o.order_id > 1")
        await ui.sees("4/4")
        assert "voucher" in ui.text("results")
        assert "Out of date" not in ui.text("results")


async def test_a_rebuild_that_leaves_out_the_test_retires_its_trace(shop):
    async with opened(shop) as ui:
        await ui.press("B", "f", "w")
        await ui.type(":run -s orders --full-refresh", ENTER)
        assert "Out of date: orders was rebuilt." in ui.text("results")
        assert "path through" not in ui.text("dag")
        await ui.press("w")
        assert "origin: orders.paid" in ui.text("results")
        await ui.press("t")
        assert "second" in ui.line("voucher", "results")  # the failing rows again


async def test_enter_reopens_a_failed_query_and_typing_replaces_a_prefilled_one(shop):
    async with opened(shop) as ui:
        await ui.press("Q")
        await ui.type("select 6 *", ENTER)
        assert "Enter reopens the query" in ui.text("results")
        await ui.press("enter")
        assert "No such file" not in ui.text()
        await ui.type(" 7 as answer", ENTER)
        assert "answer:num" in ui.text("results")
        assert "42" in ui.text("results")


async def test_typing_replaces_the_filter_and_no_match_empties_every_pane(shop):
    async with opened(shop) as ui:
        await ui.type("/revenue", ENTER)
        await ui.type("/zzz", ENTER)
        assert "/zzz 0" in ui.text("models")
        assert all("Nothing matches." in ui.text(pane) for pane in ("models", "dag", "results"))
        assert "revenue" not in ui.text()
        await ui.press("escape")
        assert "revenue" in ui.selected
        assert "sum(amount) as total" in ui.text("sql")


async def test_at_80_by_24_a_trace_opens_on_its_origin(sample):
    async with opened(sample, size=(80, 24)) as ui:
        await ui.press("B")
        assert "≡ dock_feed" in ui.text("models")
        await ui.press("f", "w", "f", "w")
        assert "▶ int_trips_with_plan.with_membership" in ui.text("results")
        assert ui.text("results").count("6 rows  line ") == 7
        assert "evidence" in ui.text("results")
        assert "join memberships" in ui.styled("marked", "sql")
        assert "models/intermediate/int_trips_with_plan.sql:21" in ui.text("sql")
        await ui.resize(160, 45)
        assert "int_trip_routes.sql:3" in ui.text("results")
        await ui.resize(60, 24)
        assert "507 and 519" in " ".join(ui.text("results").replace("│", " ").split())
        await ui.press("2")
        assert "path through 4 nodes" in ui.text("dag")


async def test_text_is_wrapped_again_when_the_terminal_narrows(shop):
    save(shop, "models/marts/revenue.sql", "{{ exceptions.raise_compiler_error('word ' * 30) }}")
    async with opened(shop, size=(160, 45)) as ui:
        await ui.resize(120, 45)
        assert ui.text("results").count("word") == 30


async def test_a_large_project_opens_as_folders_that_sum_up_what_they_hold(make_project):
    files = {f"models/{folder}/{folder}_{n}.sql": "select 1 as n" for folder in "ab" for n in range(80)}
    async with opened(make_project(files | {"models/c/broken.sql": "select nope"})) as ui:
        assert "a_0" in ui.selected
        await ui.press("h", "h")
        assert "80·" in ui.line("▸ b", "models")
        await ui.type(":run -s c", ENTER)
        assert "1✗" in ui.line("▸ c*", "models")
        await ui.type("/b_79", ENTER)
        await ui.press("escape")
        assert "b_79" in ui.selected
        await ui.press("f")
        assert "broken" in ui.selected
        assert "e edit" in ui.footer


async def test_a_node_that_goes_away_takes_its_rows_and_its_trace_along(shop):
    async with opened(shop) as ui:
        await ui.press("B", "f", "w")
        (shop / "models/marts").rename(shop / "marts")
        await ui.sees("Out of date: orders was removed.", "results")
        assert "traces it again" not in ui.text("results")
        await ui.click("Status", "results")
        assert "voucher" not in ui.text("results")


async def test_sql_and_cells_that_run_past_their_pane_end_in_a_mark(make_project):
    sql = f"select '{'x' * 30}' as words, 12345678901234567890 as number, 1 as last"
    async with opened(make_project({"models/wide.sql": sql}), size=(80, 24)) as ui:
        await ui.press("p")
        assert ui.line("select", "sql").endswith("…│")
        assert ui.line("12345", "results").endswith("…│")
        assert "its SQL, run now" in ui.text("results")
        await ui.resize(160, 45)
        assert "…" not in ui.text()


async def test_a_dag_wider_than_its_pane_is_marked_at_both_edges(make_project):
    names = [f"a_model_with_a_long_name_{n}" for n in range(7)]
    files = {f"models/{b}.sql": f"select n from {{{{ ref('{a}') }}}}" for a, b in pairwise(names)}
    async with opened(
        make_project({f"models/{names[0]}.sql": "select 1 as n", **files}), size=(80, 24)
    ) as ui:
        await ui.go_to("name_3")
        await ui.press("B", "L", "enter")
        line = ui.line("name_3", "dag")
        assert (line[:2], line[-2:]) == ("│…", "…│")
        assert "6 out of view" in ui.text("dag")


def test_a_shortened_name_keeps_what_tells_it_apart():
    assert shorten("int_trips_with_plan", 16, ["int_real_trips"]) == "…trips_with_plan"
    assert shorten("int_trips_with_plan", 12, ["int_trips_with_weather"]) == "…with_plan"
    assert shorten("stg_customer_orders", 12, ["int_customer_orders"]) == "stg_custome…"
    assert shorten("stg_accounts_receivable", 16, ["stg_budgets"]) == "stg_accounts_re…"


async def test_reasons_kinds_and_the_hint_of_a_diff(shop):
    semantic = "semantic_models:\n  - {name: revenue, model: ref('revenue')}\n"
    save(shop, "models/semantic.yml", semantic)
    save(shop, "models/metricflow_time_spine.sql", "select current_date as date_day")
    save(shop, "models/marts/one.sql", "{{ config(materialized='ephemeral') }} select 1 as n")
    async with opened(shop) as ui:
        await ui.click("revenue", "models")
        await ui.press("B")
        assert "⊂ one" in ui.text("models")
        assert "revenue (semantic model)" in ui.text("dag")
        assert "It ran because it has no recorded run" in ui.text("results")

        path = "models/marts/revenue.sql"
        save(shop, path, (shop / path).read_text().replace("sum(amount)", "sum(amount) + 1"))
        await ui.sees("revenue*", "models")
        await ui.press("r", "d")
        assert "A `unique` test on a column gives a diff by key" in ui.text("results")


async def test_a_project_that_never_parsed_says_so_in_the_empty_panes(shop):
    save(shop, "models/marts/orders.sql", "select {{ 1 +")
    async with opened(shop, size=(80, 24)) as ui:
        assert "The project does not parse." in ui.text("dag")
        assert "parse." in ui.text("models")
