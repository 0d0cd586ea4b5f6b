"""`state:` and `source_status:` against an earlier run's files."""

import json
import shutil

import pytest

from minidbt.errors import ProjectError, UsageError
from minidbt.resources.request import Request
from minidbt.session import Session


@pytest.fixture
def project(every_kind):
    Session(every_kind).write_manifest()
    shutil.copytree(every_kind / "target", every_kind / "before")
    return every_kind


def edit(project, file, old, new):
    text = (project / file).read_text()
    assert old in text
    (project / file).write_text(text.replace(old, new, 1))


def selected(project, text, emit=None):
    request = Request("list", (text,), indirect_selection="empty", state=str(project / "before"))
    return " ".join(sorted(node.label for node in Session(project).select(request, emit)))


def test_an_unchanged_project_has_nothing_modified(project):
    assert selected(project, "state:modified state:new") == ""
    assert selected(project, "state:unmodified,state:old") == selected(project, "* source:*")


def test_other_line_ends_do_not_modify_a_seed(project):
    seed = project / "seeds/raw.csv"
    seed.write_bytes(seed.read_bytes().replace(b"\n", b"\r\n"))
    assert selected(project, "state:modified") == ""


def test_the_byte_order_mark_that_dbt_records_is_no_change(project):
    path = project / "before/manifest.json"
    manifest = json.loads(path.read_text())
    node = manifest["nodes"]["model.shop.spine"]
    node["raw_code"] = "\ufeff" + node["raw_code"]
    path.write_text(json.dumps(manifest))
    assert selected(project, "state:modified") == ""


def test_a_fixtures_rows_are_recorded_in_dbts_order(make_project):
    rows = "[{id: null}, {id: null, n: 1}, {id: 3}, {id: 4}]"
    entry = f"unit_tests: [{{name: u, model: a, given: [], expect: {{rows: {rows}}}}}]"
    root = make_project({"models/a.sql": "select 1 as id, 1 as n", "models/u.yml": entry})
    Session(root).write_manifest()
    [test] = json.loads((root / "target/manifest.json").read_text())["unit_tests"].values()
    assert test["expect"]["rows"] == [{"id": 3}, {"id": None, "n": 1}, {"id": None}, {"id": 4}]


PROPERTIES = "models/properties.yml"


@pytest.mark.parametrize(
    ("file", "old", "new", "aspect", "expected"),
    [
        ("models/spine.sql", "2024", "2025", ".body", "spine"),
        ("seeds/raw.csv", ",3", ",4", ".body", "raw"),
        ("dbt_project.yml", "else 'view'", "else 'table'", ".configs", "spine"),
        ("dbt_project.yml", "[all]", "[all, more]", "", ""),
        (
            PROPERTIES,
            "severity: warn",
            "severity: error",
            ".configs",
            "relationships_orders_id__id__ref_raw_",
        ),
        (PROPERTIES, "group: finance,", "group: finance, alias: sales,", ".relation", "orders"),
        (PROPERTIES, "As it came.", "As it was.", ".persisted_descriptions", "raw"),
        (PROPERTIES, "description: In cents., data_tests", "description: Cents., data_tests", "", ""),
        (PROPERTIES, "id > 0}", "id > 0}, {type: check, expression: id < 9}", ".contract", "orders"),
        (PROPERTIES, "2099", "2098", "", "people.v1"),
        (PROPERTIES, "sales@", "board@", "", "board"),
        ("tests/fixtures/two_orders.csv", "2,6", "3,6", "", "keeps_amounts"),
        ("macros/money.sql", "::int", "::integer", ".macros", "orders"),
        ("macros/money.sql", "<= 0", "< 1", ".macros", "positive_orders_amount"),
        ("models/sources.yml", "count: 1", "count: 2", "", "feed.raw"),
        ("models/sources.yml", "elsewhere", "there", ".relation", "feed.other"),
        ("models/semantic.yml", "label: Mean", "label: Average", "", "mean"),
    ],
)
def test_an_edit_is_seen(project, file, old, new, aspect, expected):
    edit(project, file, old, new)
    assert selected(project, "state:modified") == selected(project, f"state:modified{aspect}") == expected


def test_a_breaking_change_warns_or_for_a_version_fails(project):
    edit(project, PROPERTIES, "sold_on, data_type: date", "sold_on, data_type: text")
    events = []
    assert selected(project, "state:modified", events.append) == "orders"
    (warning,) = [event.problem for event in events if event.problem.name == "UnversionedBreakingChange"]
    assert "from date to text" in warning.message
    edit(project, PROPERTIES, "[{name: id, data_type: integer}]", "[{name: key, data_type: integer}]")
    with pytest.raises(ProjectError, match="'id' was removed"):
        selected(project, "state:modified")


def test_fresher_sources(project):
    def record(folder, loaded):
        results = [
            {"unique_id": f"source.shop.feed.{name}", "max_loaded_at": at} for name, at in loaded.items()
        ]
        (project / folder / "sources.json").write_text(json.dumps({"results": results}))

    record("before", {"raw": "2024-01-01T00:00:00Z", "other": "2024-01-01T00:00:00Z"})
    with pytest.raises(UsageError, match="source freshness"):
        selected(project, "source_status:fresher")
    record("target", {"raw": "2024-01-01T00:00:01Z", "other": "2024-01-01T01:00:00+01:00"})
    assert selected(project, "source_status:fresher+,resource_type:model") == "constant inlined listed"


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        '{"nodes": {',
        '{"nodes": {"model.shop.spine": {}}, "macros": {}}',
        '{"nodes": {}, "macros": {}, "functions": {"function.shop.f": 1}}',
    ],
)
def test_a_damaged_manifest_is_named(project, content):
    (project / "before/manifest.json").write_text(content)
    with pytest.raises(UsageError, match=r"before/manifest\.json"):
        selected(project, "state:modified")


def test_a_misshapen_metric_is_named(project):
    edit(project, "models/semantic.yml", "type_params: {measure: amount}", "type_params: amount")
    with pytest.raises(ProjectError, match=r"models/semantic\.yml:\d+: .*'total'"):
        Session(project).write_manifest()


@pytest.mark.parametrize("after", ["{% macro duckdb__type_int() %}bigint{% endmacro %}", ""])
def test_replacing_a_built_in_modifies_its_callers(make_project, after):
    project = make_project(
        {
            "macros/types.sql": "{% macro duckdb__type_int() %}smallint{% endmacro %}",
            "macros/one.sql": "{% macro one() %}1::{{ type_int() }}{% endmacro %}",
            "models/direct.sql": "select 1::{{ dbt.type_int() }} as id",
            "models/nested.sql": "select {{ one() }} as id",
            "models/plain.sql": "select 1 as id",
        }
    )
    Session(project, target_path="before").write_manifest()
    (project / "macros/types.sql").write_text(after)
    assert selected(project, "state:modified.macros") == "direct nested"
