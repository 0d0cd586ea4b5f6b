"""Why, CTEs, lineage, the timeline, and the edit loop."""

import shlex
import sys

from minidbt.adapters.duckdb.adapter import DuckDB
from tests.tui.driver import ENTER, opened
from tests.tui.shop import ORDERS, save


async def test_w_lights_the_path_and_enter_opens_a_hop(shop):
    async with opened(shop) as ui:
        await ui.press("w")
        assert "Only a failed test" in ui.footer
        await ui.press("B", "f", "w")
        assert "origin: orders.paid" in ui.text("results")
        assert "orders" in ui.styled("warning", "dag")
        assert "revenue" not in ui.styled("warning", "dag")
        assert "group by 1, 2" in ui.styled("marked", "sql")

        await ui.press("G", "enter")
        assert "✓ orders" in ui.selected
        assert "second" in ui.line("voucher", "results")
        assert "orders · 2 rows" in ui.text("results")

        await ui.press("escape", "escape")
        assert "orders" not in ui.styled("warning", "dag")


async def test_both_faults_of_the_sample_are_traced_at_80_by_24(sample):
    async with opened(sample, size=(80, 24)) as ui:
        await ui.press("B")
        assert "DONE" in ui.header
        await ui.press("f", "w")
        assert "origin: int_stations_located.with_district" in ui.text("results")
        await ui.press("f", "w")
        assert "origin: int_trips_with_plan.with_membership" in ui.text("results")
        assert "join memberships" in ui.styled("marked", "sql")


async def test_ctes_lineage_and_timeline(shop):
    async with opened(shop) as ui:
        await ui.go_to("orders")
        await ui.press("B", "i")
        assert "4 rows" in ui.line("paid as (", "sql")
        assert "3 → 4 rows ▲  a join multiplied rows" in ui.line("final select", "results")
        assert "second" not in ui.text("results")
        await ui.press("j")
        assert "second" in ui.text("results")

        await ui.press("L")
        await ui.type("amount", ENTER)
        assert "← raw_payments.amount" in ui.text("results")
        assert "→ revenue.total" in ui.text("results")
        assert "stg_orders" not in ui.styled("warning", "dag")
        await ui.click("revenue.total", "results")
        assert "revenue" in ui.selected

        await ui.press("T")
        await ui.press("z")
        assert "Critical path" in ui.text("results")
        assert "━" in ui.line("◆ orders", "results")


async def test_a_save_marks_what_is_stale_and_w_builds_it(shop):
    async with opened(shop) as ui:
        await ui.go_to("orders")
        await ui.press("B")
        assert "*" not in ui.text("models")
        save(shop, "models/marts/orders.sql", ORDERS.replace("sum(amount)", "sum(amount) + 100"))
        await ui.sees("orders*", "models")
        assert "+ 100" in ui.text("sql")
        assert "A build would execute it because it" in ui.text("results")
        assert "stg_orders*" not in ui.text("models")
        await ui.press("S")
        assert "A build would execute" in ui.footer

        await ui.press("W")
        assert "build on save" in ui.header
        save(shop, "models/marts/orders.sql", ORDERS + "where o.order_id > 1")
        await ui.sees("4/4")
        await ui.press("d")
        assert "removed" in ui.line("first", "results")


async def test_a_project_that_does_not_parse_opens_and_a_broken_save_blanks_nothing(shop):
    save(shop, "models/marts/orders.sql", "select 1\nfrom {{ ref('stg_ordres') }}")
    async with opened(shop) as ui:
        assert "does not parse models/marts/orders.sql:2" in ui.header
        assert "Did you mean 'stg_orders'?" in ui.text("results")
        assert "▶ 2  from" in ui.text("sql")

        save(shop, "models/marts/orders.sql", ORDERS)
        await ui.sees("revenue", "models")
        assert "does not parse" not in ui.header

        save(shop, "models/marts/orders.sql", "select {{ 1 +")
        await ui.sees("does not parse")
        assert "revenue" in ui.text("models")
        assert "orders" in ui.text("dag")


async def test_all_the_errors_of_a_project_that_does_not_parse_are_shown(shop):
    save(shop, "models/marts/orders.sql", "select {{ 1 +")
    save(shop, "models/extra.sql", "from {{ ref('nowhere') }}")
    async with opened(shop) as ui:
        assert "models/marts/orders.sql:1 and 1 more" in ui.header
        assert "Invalid Jinja" in ui.text("results")
        assert "There is no model 'nowhere'." in ui.text("results")

        save(shop, "models/extra.sql", "select 1 as id")
        await ui.until(lambda: "1 more" not in ui.header)
        await ui.settle()
        assert "nowhere" not in ui.text("results")


async def test_a_broken_profile_is_named_but_not_shown(shop):
    save(shop, "profiles.yml", "shop:\n  outputs:\n    dev:\n      password: correct-horse\n   type: [\n")
    async with opened(shop) as ui:
        assert "profiles.yml" in ui.text("results")
        assert "correct-horse" not in ui.text()


async def test_a_broken_env_file_is_named_but_not_shown(shop):
    async with opened(shop) as ui:
        save(shop, ".env", 'PASSWORD=correct-horse\nA="open\nB="closed"\n')
        await ui.sees("Close its quote", "results")
        await ui.settle()
        assert "correct-horse" not in ui.text()
        assert "may hold secrets" in ui.text("sql")


async def test_an_editor_command_with_an_open_quote_is_not_called_a_bug(shop, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "vi 'open")
    async with opened(shop) as ui:
        await ui.press("e")
        assert "Check $VISUAL and $EDITOR" in ui.footer


async def test_e_opens_the_editor_at_the_source_line(shop, tmp_path, monkeypatch):
    record = tmp_path / "arguments"
    script = f"import sys; open({str(record)!r}, 'w').write(' '.join(sys.argv[1:]))"
    monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))
    async with opened(shop) as ui:
        await ui.go_to("orders")
        await ui.click("group by", "sql")
        await ui.press("e")
        assert record.read_text() == f"+6 {shop / 'models/marts/orders.sql'}"

        monkeypatch.setenv("EDITOR", "no-such-editor")
        await ui.press("e")
        assert "Set $EDITOR" in ui.footer


async def test_a_scratch_query_takes_ref_has_a_history_and_cannot_write(shop):
    async with opened(shop) as ui:
        await ui.go_to("raw_orders")
        await ui.press("r", "Q")
        await ui.press("ctrl+j")
        await ui.type("where id = 2", ENTER)
        assert "second" in ui.text("results")
        assert "first" not in ui.text("results")

        await ui.press("Q", "down")
        await ui.type("; drop table raw_orders", ENTER)
        assert "✗" in ui.text("results")
        await ui.press("Q", "up", "up", "enter")
        assert "second" in ui.text("results")


async def test_a_unit_test_shows_expected_against_actual(shop):
    unit_test = """\
unit_tests:
  - name: sums
    model: revenue
    given: [{input: ref('orders'), rows: [{method: card, amount: 20}, {method: card, amount: 21}]}]
    expect: {rows: [{method: card, total: 99}]}
"""
    save(shop, "models/units.yml", unit_test)
    async with opened(shop) as ui:
        await ui.press("B", "F")
        assert "Expected and actual" in ui.text("results")
        assert "99" in ui.line(" expected ", "results")
        assert "41" in ui.line("│ actual ", "results")


async def test_on_a_metered_warehouse_only_a_key_runs_a_query(shop, monkeypatch):
    save(shop, "models/marts/asks.sql", "select {{ run_query('select 7')[0][0] if execute else 0 }} as n")
    monkeypatch.setattr(DuckDB, "metered", True)
    monkeypatch.setattr(DuckDB, "estimate_bytes", lambda *_: 2_500_000_000)
    connect, connections = DuckDB.connect, []
    monkeypatch.setattr(DuckDB, "connect", lambda *a, **k: connections.append(a) or connect(*a, **k))
    async with opened(shop) as ui:
        assert "metered" in ui.header
        await ui.go_to("orders")
        await ui.press("B", "l")
        connections.clear()
        await ui.press("j", "j")
        assert "p fetches whole rows" in ui.text("results")
        await ui.press("4", "]", "1", "k", "k", "k")
        assert "select 7 as n" in ui.text("sql")
        assert "as last run" in ui.text("sql")
        await ui.press("G")
        assert not connections

        await ui.press("p")
        assert "would scan about 2.5 GB" in ui.text("results")
        await ui.press("p")
        assert "voucher" in ui.text("results")
        assert "scans 2.5 GB" in ui.text("results")


async def test_opening_runs_no_sql_and_the_first_key_may(make_project):
    asks = "select {{ run_query('select 3 + 4')[0][0] if execute else 0 }} as n"
    async with opened(make_project({"models/asks.sql": asks})) as ui:
        assert "not compiled" in ui.text("sql")
        await ui.press("3")
        assert "select 7 as n" in ui.text("sql")
