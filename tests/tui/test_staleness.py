"""What the screen said a moment ago does not outlive its cause."""

import os
import time
from queue import SimpleQueue

from minidbt_tui.features.project.watcher import Watcher
from tests.support.projects import PROJECT_FILE
from tests.tui.driver import ENTER, PATIENCE, opened
from tests.tui.shop import ORDERS, save


async def test_the_error_of_a_run_that_could_not_parse_goes_when_it_is_mended(shop):
    async with opened(shop) as ui:
        save(shop, "models/marts/orders.sql", ORDERS + "{% if %}")
        await ui.sees("does not parse")
        await ui.press("B")
        save(shop, "models/marts/orders.sql", ORDERS)
        await ui.until(lambda: "does not parse" not in ui.header)
        await ui.settle()
        assert "Invalid Jinja" not in ui.text("results")
        assert "FAILED" not in ui.header


async def test_a_scratch_query_is_marked_once_what_it_reads_is_rebuilt(shop):
    async with opened(shop) as ui:
        await ui.go_to("raw_orders")
        await ui.press("r", "Q")
        await ui.type(ENTER)
        await ui.press("B")
        assert "Out of date" not in ui.text("results")
        save(shop, "seeds/raw_orders.csv", "id,note\n1,only\n")
        await ui.press("B")
        assert "Out of date" in ui.text("results")
        assert "second" in ui.text("results")


async def test_the_total_follows_a_model_that_is_added_during_a_pause(make_project):
    root = make_project({"models/a.sql": "select 1 as n"})
    async with opened(root) as ui:
        await ui.press("s")
        save(root, "models/b.sql", "select 2 as n")
        await ui.press("c")
        assert "2/2" in ui.header


async def test_an_error_shows_the_notice_of_its_seed_even_when_that_is_reused(make_project):
    files = {"seeds/raw.csv": "cents\n100\nn/a\n", "models/a.sql": "select cents / 2 from {{ ref('raw') }}"}
    async with opened(make_project(files)) as ui:
        await ui.press("B", "B", "f", "4", "z")
        assert ui.text("results").count("seeds/raw.csv:3") == 1


def test_a_save_from_before_the_watch_began_is_told(shop):
    now, told = time.time(), SimpleQueue()
    path = shop / "models/marts/orders.sql"
    os.utime(path, (now - 30, now - 30))
    for other in set(shop.rglob("*")) - {path}:
        os.utime(other, (now - 90, now - 90))
    watcher = Watcher(told.put, told.put)
    watcher.watch(shop, shop / "target", (), now - 60)
    try:
        assert told.get(timeout=PATIENCE) == {path}
    finally:
        watcher.close()


async def test_a_var_that_a_nested_macro_reads_retires_a_list_of_ctes(make_project):
    root = make_project({
        "dbt_project.yml": PROJECT_FILE + "vars: {least: 0}",
        "macros/m.sql": "{% macro low() %}{{ var('least') }}{% endmacro %}"
        "{% macro bound() %}{{ low() }}{% endmacro %}",
        "models/a.sql": "select 1 as n where 1 > {{ bound() }}",
    })  # fmt: skip
    async with opened(root) as ui:
        await ui.press("i")
        assert "1 row" in ui.text("results")
        save(root, "dbt_project.yml", PROJECT_FILE + "vars: {least: 5}")
        await ui.sees("Out of date: a was edited", "results")


async def test_a_save_of_the_env_file_or_the_vars_file_is_taken_up(make_project):
    root = make_project(
        {"models/a.sql": "{{ config(alias=env_var('NAME', 'a') ~ var('end', '')) }} select 1"}
    )
    async with opened(root) as ui:
        for name, text, alias in [(".env", "NAME=b", "b"), ("vars.yml", "vars: {end: c}", "bc")]:
            save(root, name, text)
            await ui.until(lambda alias=alias: ui.state.index.nodes["model.shop.a"].alias == alias)
