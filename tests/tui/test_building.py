"""Running, stepping and cancelling, as seen on the screen."""

import asyncio
import subprocess
import sys

from minidbt.session import Session
from minidbt_tui.bridge import EXPORT
from tests.support.slow_queries import watch_queries
from tests.tui.driver import ENTER, opened
from tests.tui.shop import SHOP, save

ENDLESS = "{{ config(materialized='table') }} select sum(hash(range)) as n from range(1000000000000)"


def assert_database_is_free(folder):
    opening = "import duckdb; duckdb.connect('shop.duckdb').execute('create table outside (a int)')"
    subprocess.run([sys.executable, "-c", opening], cwd=folder, check=True)


async def test_a_build_then_f_shows_whole_rows_and_leaves_the_database_free(shop):
    async with opened(shop) as ui:
        assert "shop · dev (duckdb)" in ui.header
        assert "○ orders" in ui.text("models")
        assert not (shop / "shop.duckdb").exists()
        await ui.press("f")
        assert "Nothing has failed" in ui.footer

        await ui.press("B")
        assert "DONE" in ui.header
        assert "9/9  ✓ 8  ! 1" in ui.header
        assert "1!" in ui.line("✓ orders", "models")

        await ui.press("f")
        assert "! unique order_id" in ui.selected
        assert "Failing rows" in ui.text("results")
        assert ui.line("voucher", "results").strip("│ ").split() == ["2", "second", "voucher", "22"]
        assert "w why" in ui.footer
        assert_database_is_free(shop)


async def test_r_t_and_b_run_what_they_say_and_log_the_command(shop):
    async with opened(shop) as ui:
        await ui.go_to("raw_payments")
        await ui.press("r")
        assert "1/1" in ui.header
        await ui.press("t")
        assert "no tests here" in ui.footer

        await ui.go_to("stg_orders")
        await ui.press("b")
        assert "3/3" in ui.header
        assert "○ stg_payments" in ui.text("models")
        await ui.press("t")
        assert "1/1" in ui.header

        await ui.press("k", "r")  # the folder above
        assert "2/2" in ui.header
        assert "✓ stg_payments" in ui.text("models")

        await ui.press("4", "[", "z")
        assert "$ minidbt seed --select raw_payments" in ui.text()
        assert "$ minidbt build --select +stg_orders" in ui.text()
        assert "$ minidbt test --select unique_stg_orders_order_id" in ui.text()


async def test_an_error_is_shown_at_its_source_line_and_retried(shop):
    broken = "{% set method = 'method' %}\n\nselect\n    no_such_column\nfrom {{ ref('raw_payments') }}"
    save(shop, "models/staging/stg_payments.sql", broken)
    async with opened(shop) as ui:
        await ui.press("B", "F")
        assert "FAILED" in ui.header
        assert "⊘ revenue" in ui.text("models")
        assert "no_such_column" in ui.text("results")
        assert "at models/staging/stg_payments.sql:4" in ui.text("results")
        assert "▶ 4      no_such_column" in ui.text("sql")

        save(shop, "models/staging/stg_payments.sql", SHOP["models/staging/stg_payments.sql"])
        await ui.press("R")
        assert "DONE" in ui.header
        assert "5/5" in ui.header


async def test_a_filter_narrows_the_tree_and_what_is_built(shop):
    async with opened(shop) as ui:
        await ui.type("/rword", ENTER)  # in one burst: its `r` must not run anything
        assert "○ raw_orders" in ui.selected
        assert "raw_payments" not in ui.text("models")
        assert "/" not in ui.header

        await ui.press("escape")
        await ui.type("/+stg_orders", ENTER)
        assert "stg_orders" in ui.selected
        assert "revenue" not in ui.text("models")
        await ui.press("B")
        assert "3/3" in ui.header

        await ui.press("escape")
        await ui.type("/tga:daily", ENTER)
        assert "Nothing matches" in ui.text("models")
        assert "tag" in ui.footer
        await ui.press("/", "escape")
        assert "revenue" in ui.text("models")


async def test_stepping_shows_what_is_next_and_takes_an_edit(shop):
    async with opened(shop) as ui:
        await ui.go_to("orders")
        await ui.press("space")
        assert "●" in ui.line("○ orders", "models")
        await ui.press("s")
        assert "PAUSED  before raw_" in ui.header
        assert "▶ raw_" in ui.selected
        await ui.press("s")
        assert "1/9" in ui.header
        await ui.press("B")
        assert "A run is paused" in ui.footer

        await ui.press("c")
        assert "PAUSED  before orders" in ui.header
        assert "▶ orders" in ui.text("dag")
        assert_database_is_free(shop)
        await ui.go_to("revenue")
        assert "revenue waits on" in ui.text("dag")

        save(shop, "models/marts/revenue.sql", "select 'edited' as word from {{ ref('orders') }} limit 1")
        await ui.sees("edited", "sql")
        await ui.press("c", "]", "]")
        assert "DONE" in ui.header
        assert "create" in ui.text("sql")
        assert "edited" in ui.text("sql")


async def test_pause_on_failure_stops_at_the_failed_node(make_project):
    project = make_project({"models/a.sql": "select nope", "models/b.sql": "select 1 as id"})
    async with opened(project) as ui:
        await ui.press("!")
        assert "pause on failure" in ui.header
        await ui.type(":run --threads 1", ENTER)
        assert "PAUSED  before b" in ui.header
        assert "✗ a" in ui.selected
        await ui.press("x")
        assert "CANCELLED" in ui.header


async def test_the_screen_answers_during_a_long_query_and_cancels_it(make_project):
    project = make_project({"models/endless.sql": ENDLESS, "models/other.sql": "select 42 as answer"})
    async with opened(project) as ui:
        ui.send("r")
        await ui.until(lambda: "◐ endless" in ui.text("models"))
        ui.send("j", "q")
        await ui.until(lambda: "42 as answer" in ui.text("sql") and "q again" in ui.footer)
        await ui.press("ctrl+c")
        assert "CANCELLED" in ui.header

        ui.send("k", "p")
        await ui.until(lambda: "Fetching rows" in ui.text("results"))
        await ui.press("x")
        assert "cancelled" in ui.footer
        assert_database_is_free(project)
        await ui.press("ctrl+c")
        assert ui.app.return_code == 0


async def test_leaving_a_preview_cancels_it_alone_and_an_export_goes_on(make_project, monkeypatch):
    project = make_project({"models/endless.sql": ENDLESS, "models/other.sql": "select 42 as answer"})
    async with opened(project) as ui:
        next_query = watch_queries(monkeypatch, "1000000000000")
        endless = ENDLESS.partition("}}")[2]
        ui.main_screen.bridge.ask(EXPORT, lambda session: session.count(endless), print)
        export = await asyncio.to_thread(next_query)
        ui.send("p")
        preview = await asyncio.to_thread(next_query)
        ui.send("j")
        await ui.until(lambda: "answer:num" in ui.text("results"))
        assert preview.cancelled and not export.cancelled
        await ui.press("x")
        assert export.cancelled


async def test_a_count_of_rows_that_is_cancelled_does_not_begin_again(make_project, monkeypatch):
    project = make_project(
        {"models/many.sql": "select range from range(1000000000000) where hash(range) > 0"}
    )
    async with opened(project) as ui:
        next_query = watch_queries(monkeypatch, "count(*)")
        ui.send("p")
        await asyncio.to_thread(next_query)
        await ui.press("x")
        assert "200+ rows" in ui.text("results")
        assert_database_is_free(project)


async def test_a_retry_of_a_run_with_other_settings_is_refused(make_project):
    outputs = "{dev: {type: duckdb, path: shop.duckdb}, prod: {type: duckdb, path: live.duckdb}}"
    profiles = f"shop: {{target: dev, outputs: {outputs}}}"
    project = make_project({"profiles.yml": profiles, "models/a.sql": "select * from nowhere"})
    async with opened(project) as ui:
        Session(project, target="prod").run()
        await ui.press("R")
        assert "The last run was on prod" in ui.footer
        Session(project, vars={"n": 1}).run()
        await ui.press("R")
        assert "The last run had other --vars" in ui.footer
        Session(project).run()
        await ui.press("R")
        assert "shop · dev" in ui.header and "1/1" in ui.header


async def test_commands_have_a_history_and_explain_mistakes(shop):
    async with opened(shop) as ui:
        await ui.type(":biuld", ENTER)
        assert "Did you mean 'build'?" in ui.footer
        await ui.type(":dbt seed -s raw_orders", ENTER)
        assert "1/1" in ui.header
        await ui.press(":", "up", "up")
        assert "biuld" in ui.text().splitlines()[-1]
        await ui.press("escape")

        await ui.type(":show -s raw_orders", ENTER)
        assert "second" in ui.text("results")
        await ui.type(":ls -s tag:daily", ENTER)
        assert "shop.marts.revenue" in ui.text("results")
        await ui.type(":q", ENTER)
        assert ui.app.return_code == 0


async def test_switching_target_forgets_the_statuses_and_builds_there(shop):
    outputs = "{dev: {type: duckdb, path: shop.duckdb}, prod: {type: duckdb, path: live.duckdb}, odd: {}}"
    save(shop, "profiles.yml", f"shop: {{target: dev, outputs: {outputs}}}")
    async with opened(shop) as ui:
        await ui.go_to("raw_orders")
        await ui.press("r", "ctrl+t")
        await ui.type("odd", ENTER)
        assert "✗" in ui.footer
        assert "· dev" in ui.header

        await ui.press("ctrl+t")
        await ui.type("prod", ENTER)
        assert "· prod (duckdb)" in ui.header
        assert "○ raw_orders" in ui.selected
        await ui.press("R")
        assert not (shop / "live.duckdb").exists()
        await ui.press("r")
        assert (shop / "live.duckdb").exists()


async def test_b_builds_only_the_model_when_a_folder_has_its_name(make_project):
    files = {"models/sales.sql": "select 1 as id", "models/sales/costly.sql": "select 2 as id"}
    async with opened(make_project(files)) as ui:
        await ui.click("○ sales", "models")
        await ui.press("b")
        assert "1/1" in ui.header
        assert "○ costly" in ui.text("models")


async def test_a_wait_for_a_lock_is_said_in_the_footer(make_project, monkeypatch):
    from minidbt.adapters.duckdb.connection import WritingConnection

    monkeypatch.setattr(
        WritingConnection, "start_node", lambda connection, builds: connection.tell("Waiting for pid 7.")
    )
    async with opened(make_project({"models/endless.sql": ENDLESS})) as ui:
        ui.send("r")
        await ui.until(lambda: "endless: Waiting for pid 7." in ui.footer)
