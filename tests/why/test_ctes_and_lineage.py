import pytest

from minidbt.analysis.outline import outline
from minidbt.errors import UsageError
from minidbt.session import Session
from tests.support.projects import write_project
from tests.why.shop import SEEDS, build

MODELS = {
    "models/named.sql": "{{ config(materialized='ephemeral') }}\n"
    "with p as (select * from {{ ref('people') }})\nselect id as person_id, upper(name) as name from p",
    "models/steps.sql": """{% set least = 0 %}
{# two
   lines #}
with everyone as (select * from {{ ref('named') }}),

buyers as (
    select e.*, s.amount from everyone e left join {{ ref('sales') }} s using (person_id)
),
paying as (select s.id from {{ ref('sales') }} s join everyone e on e.person_id = s.person_id),
same as (
    select e.name from everyone e left join {{ ref('people') }} p on p.id = e.person_id where p.id > 2
)
select person_id, name, sum(amount) as spent from buyers where amount > {{ least }} group by 1, 2
""",
    "models/report.sql": "select name as label, spent from {{ ref('steps') }}\n"
    "union all select town, (select max(amount) from {{ source('raw', 'sales') }}) from {{ ref('towns') }}",
    "models/sources.yml": "sources: [{name: raw, schema: '{{ target.schema }}', tables: [{name: sales}]}]",
}


@pytest.fixture(scope="module", params=["duckdb", "sqlite"])
def session(request, tmp_path_factory):
    return build(Session(write_project(tmp_path_factory.mktemp("steps"), SEEDS | MODELS, request.param)))


def links(found):
    return [(link.depth, link.unique_id.split(".", 2)[2], link.column) for link in found]


def test_ctes_come_in_order_with_counts_and_marks(session):
    steps = session.ctes("steps")
    assert [(s.name, s.source_line, s.input_count, s.row_count, s.effect) for s in steps] == [
        ("everyone", 4, 4, 4, None),
        ("buyers", 6, 4, 6, "multiplied"),
        ("paying", 9, 5, 4, "dropped"),
        ("same", 10, 4, 2, None),
        ("final select", 13, 6, 2, None),
    ]
    lines = session.compile("steps").sql.split("\n")
    assert all(f"{step.name} as" in lines[step.compiled_line - 1] for step in steps[:-1])
    assert [session.count(step.sql) for step in steps] == [step.row_count for step in steps]


def test_an_ephemeral_is_stepped_into_and_a_seed_is_not(session):
    assert [(step.name, step.row_count) for step in session.ctes("named")] == [("p", 4), ("final select", 4)]
    with pytest.raises(UsageError, match="no SQL"):
        session.ctes("people")


def test_a_broken_cte_spoils_only_those_that_read_it(make_project):
    sql = "with a as (select 1 as x), b as (select nope from a), c as (select * from a) select * from b"
    steps = Session(make_project({"models/m.sql": sql})).ctes("m")
    assert [step.row_count for step in steps] == [1, None, 1, None]
    assert "nope" in steps[1].error


def test_lineage_upstream(session):
    found = session.lineage("report", "LABEL").upstream
    assert links(found) == [
        (1, "steps", "name"),
        (2, "named", "name"),
        (3, "people", "name"),
        (1, "towns", "town"),
    ]
    assert [link.expression for link in found] == ["", "upper(name)", "", ""]


def test_lineage_downstream_passes_through_sources_and_subqueries(session):
    assert links(session.lineage("sales", "amount").downstream) == [
        (1, "steps", "spent"), (2, "report", "spent"), (1, "raw.sales", "amount"),
    ]  # fmt: skip
    assert (1, "raw.sales", "amount") in links(session.lineage("report", "spent").upstream)
    with pytest.raises(UsageError, match="amount"):
        session.lineage("sales", "amout")


def test_lineage_needs_no_build(make_project):
    session = Session(make_project(SEEDS | MODELS))
    assert session.column_names("steps") == ["person_id", "name", "spent"]
    assert links(session.lineage("people", "id").downstream) == [
        (1, "named", "person_id"),
        (2, "steps", "person_id"),
    ]


def test_lineage_of_a_long_unbuilt_chain(make_project):
    files = {f"models/m{n}.sql": f"select * from {{{{ ref('m{n - 1}') }}}}" for n in range(1, 300)}
    session = Session(make_project(files | {"models/m0.sql": "select 1 as id"}))
    assert links(session.lineage("m299", "id").upstream)[-1] == (299, "m0", "id")


def test_keywords_in_strings_names_and_brackets_do_not_cut_a_query():
    sql = """select a is distinct from b as "from", left(c, 1), 'union' as where_, t.limit -- group by
             from t left outer join u on (t.a, 1) = (u.a, 1), v window w as (order by a) order by 1"""
    select = outline(sql, "duckdb").select
    assert [item.text for item in select.items] == [
        'a is distinct from b as "from"', "left(c, 1)", "'union' as where_", "t.limit",
    ]  # fmt: skip
    assert [(source.join, source.text, source.line) for source in select.sources] == [
        ("", "t", 2), ("left outer join", "u", 2), (",", "v", 2),
    ]  # fmt: skip
    assert list(select.clauses) == ["window", "tail"]


@pytest.mark.parametrize(
    "sql", ["", "with", "select (", "with a as select 1", "select 'open", "select 1 union", ")"]
)
def test_broken_sql_has_an_outline(sql):
    query = outline(sql, "duckdb")
    assert (query.text, query.select, query.branches) == (sql, None, [])


@pytest.mark.parametrize(
    "sql",
    [
        "select y from (select id, tags from @raw) t(x, y)",
        "select y from @raw t(x, y)",
        "with t(x, y) as (select id, tags from @raw union all select 1, 'a') select y from t",
        "select y from @raw, unnest(string_split(tags, ' ')) as u(y)",
        "select l.y from @raw r, lateral (select upper(r.tags) as y) l",
    ],
)
def test_lineage_goes_through_column_lists_and_lateral_items(make_project, sql):
    files = {"seeds/raw.csv": "id,tags\n1,a b\n", "models/m.sql": sql.replace("@raw", "{{ ref('raw') }}")}
    session = build(Session(make_project(files)))
    assert links(session.lineage("m", "y").upstream) == [(1, "raw", "tags")]
    assert links(session.lineage("raw", "tags").downstream) == [(1, "m", "y")]


def test_lineage_says_where_it_stops_and_gives_each_branch(make_project):
    sql = "select n + 1 as v from elsewhere union all select 2 * 3"
    found = Session(make_project({"models/m.sql": sql})).lineage("m", "v")
    assert (found.expression, found.gaps) == ("n + 1; 2 * 3", ("m: elsewhere is not in this project",))


def test_a_join_within_a_subquery_or_a_branch_marks_its_step(make_project):
    joined = "select a.n from two a join two b on true"
    sql = f"with two as (select 1 as n union all select 2), c as (select * from ({joined}) s)"
    sql += f" select 0 union all {joined}"
    steps = Session(make_project({"models/m.sql": sql})).ctes("m")
    assert [(step.input_count, step.effect) for step in steps[1:]] == [
        (2, "multiplied"),
        (None, "multiplied"),
    ]
