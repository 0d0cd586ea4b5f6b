"""Small projects that dbt refuses to parse, and close neighbours that it parses.

`REFUSED` gives each one's files, and the place and words of minidbt's one error.
"""

from tests.support.projects import PROJECT_FILE

ONE = "select 1 as id"
ID = "{name: id, data_type: integer}"
KEYED = "{name: %s, constraints: [{type: primary_key}]}"
BATCHES = "materialized='incremental', incremental_strategy='microbatch'"
WHOLE_BATCHES = f"{BATCHES}, event_time='at', begin='2024-01-01', batch_size='day'"
INCREMENTAL = "{{ config(materialized='incremental') }} select 1 as id {% if is_incremental() %}{% endif %}"
SNAPSHOT = "{%% snapshot s %%}\n{{ config(unique_key='id', %s) }} select 1 as id\n{%% endsnapshot %%}"
VERSIONS = {
    "models/a_v1.sql": ONE,
    "models/a_v2.sql": ONE,
    "models/v.yml": "models: [{name: a, versions: [{v: 1}, {v: 2}]}]",
}
PACKAGE = {
    "packages.yml": "packages: [{local: dbt_packages/lib}]",
    "dbt_packages/lib/dbt_project.yml": "name: lib",
    "dbt_packages/lib/models/s.yml": "sources: [{name: raw, tables: [{name: t}]}]",
}
OVERRIDE = "sources: [{name: raw, overrides: lib}]"


def project(text):
    return {"dbt_project.yml": f"{PROJECT_FILE}{text}"}


def model(config):
    return {"models/a.sql": f"-- a\n{{{{ config({config}) }}}} {ONE}"}


def entry(*lines, sql=ONE):
    """The model `a`, whose entry has these lines from line 3 on."""
    return {"models/a.sql": sql, "models/a.yml": "\n  ".join(["models:\n- name: a", *lines])}


def foreign_key(to):
    return entry(f'constraints: [{{type: foreign_key, to: "{to}"}}]') | {"models/b.sql": ONE}


def freshness(limit):
    return entry(f"config: {{freshness: {{build_after: {{{limit}}}}}}}")


def spine(settings, column="{name: d, granularity: day}"):
    return entry(f"time_spine: {{{settings}}}", f"columns: [{column}]")


def source(*lines):
    return {"models/s.yml": "\n  ".join(["sources:\n- name: raw", *lines])}


def exposure(settings):
    return {"models/e.yml": f"exposures: [{{name: e, {settings}}}]"}


def unit_test(*lines, given="[]", expect="{rows: []}", of="a"):
    start = f"unit_tests:\n- name: u\n  model: {of}\n  given: {given}\n  expect: {expect}"
    return {"models/u.yml": "\n  ".join([start, *lines])}


def is_incremental(value, given="[]"):
    overrides = f"overrides: {{macros: {{is_incremental: {value}}}}}"
    return {"models/a.sql": INCREMENTAL} | unit_test(overrides, given=given)


A = {"models/a.sql": ONE}
SEED = {"seeds/s.csv": "id\n1\n"}
DISABLED = "{{ config(enabled=false) }} select 1 as id"

REFUSED = {
    "unknown project key": (project("archive: {}"), "dbt_project.yml:5", "Unknown key 'archive'"),
    "misspelt project key": (project("model-path: [x]"), "dbt_project.yml:5", "Did you mean 'model-paths'?"),
    "project version": (
        {"dbt_project.yml": "name: shop\nprofile: shop\nversion: '1'"},
        "dbt_project.yml:3",
        "'1'",
    ),
    "reserved project name": (
        {"dbt_project.yml": "profile: shop\nname: source"},
        "dbt_project.yml:2",
        "'source'",
    ),
    "dbt-cloud as text": (project("dbt-cloud: yes please"), "dbt_project.yml:5", "must be a mapping"),
    "both test sections": (
        project("data_tests: {+severity: warn}\ntests: {+severity: warn}"),
        "dbt_project.yml:6",
        "not both",
    ),
    "colour in code": (model("docs={'node_color': '#12'}"), "models/a.sql:2", "not a colour"),
    "colour in an entry": (entry("docs: {node_color: grey}"), "models/a.yml:3", "Did you mean 'gray'?"),
    "colour of a folder": (
        project("seeds:\n  +docs: {node_color: sky}") | SEED | {"seeds/s.yml": "seeds: [{name: s}]"},
        "dbt_project.yml:6",
        "'sky'",
    ),
    "on_configuration_change": (model("on_configuration_change='skip'"), "models/a.sql:2", "apply, continue"),
    "public and ephemeral": (
        entry("config: {materialized: ephemeral}", "access: public"),
        "models/a.yml:4",
        "cannot be public",
    ),
    "beside and under config": (entry("meta: {a: 1}", "config: {meta: {b: 1}}"), "models/a.yml:3", "both"),
    "both spellings of a hook": (model("{'pre_hook': 'a', 'pre-hook': 'b'}"), "models/a.sql:2", "both"),
    "contract that ignores new columns": (
        entry("config: {contract: {enforced: true}}", f"columns: [{ID}]", sql=INCREMENTAL),
        "models/a.sql:1",
        "append_new_columns or fail",
    ),
    "contract that drops columns": (
        entry(
            f"columns: [{ID}]",
            "config: {contract: {enforced: true}, on_schema_change: sync_all_columns}",
            sql=INCREMENTAL,
        ),
        "models/a.yml:4",
        "append_new_columns or fail",
    ),
    "contract without columns": (
        entry("config: {contract: {enforced: true}}"),
        "models/a.yml:2",
        "no columns",
    ),
    "contract in Python": (
        {
            "models/p.py": "def model(dbt, session):\n    return 1\n",
            "models/p.yml": f"models: [{{name: p, contract: {{enforced: true}}, columns: [{ID}]}}]",
        },
        "models/p.yml:1",
        "Python model",
    ),
    "two keyed columns": (
        entry(f"columns: [{KEYED % 'x'}, {KEYED % 'y'}]"),
        "models/a.yml:3",
        "each of x, y",
    ),
    "keys at both levels": (
        entry("constraints: [{type: primary_key, columns: [x]}]", f"columns: [{KEYED % 'x'}]"),
        "models/a.yml:3",
        "another on the model",
    ),
    "type of a model's constraint": (entry("constraints: [{type: uniq}]"), "models/a.yml:3", "'unique'?"),
    "type of a column's constraint": (
        entry("columns:", "- name: id", "  constraints: [{type: not null}]"),
        "models/a.yml:5",
        "'not_null'?",
    ),
    "foreign key to a name": (foreign_key("main.b"), "models/a.yml:3", "must be a ref or a source"),
    "foreign key to a variable": (foreign_key("ref(b)"), "models/a.yml:3", "must be a ref or a source"),
    "no event_time": (
        model(f"{BATCHES}, begin='2024-01-01', batch_size='day'"),
        "models/a.sql:1",
        "'event_time'",
    ),
    "no begin": (model(f"{BATCHES}, event_time='at', batch_size='day'"), "models/a.sql:1", "'begin'"),
    "no batch_size": (
        model(f"{BATCHES}, event_time='at', begin='2024-01-01'"),
        "models/a.sql:1",
        "'batch_size'",
    ),
    "event_time as a number": (
        model(WHOLE_BATCHES.replace("'at'", "2")),
        "models/a.sql:2",
        "name of a column",
    ),
    "begin as a number": (
        model(WHOLE_BATCHES.replace("'2024-01-01'", "2")),
        "models/a.sql:2",
        "must be a date",
    ),
    "begin as no date": (model(WHOLE_BATCHES.replace("-01'", "-41'")), "models/a.sql:2", "must be a date"),
    "batch_size": (model(WHOLE_BATCHES.replace("'day'", "'days'")), "models/a.sql:2", "Did you mean 'day'?"),
    "lookback": (model(f"{WHOLE_BATCHES}, lookback='few'"), "models/a.sql:2", "number of batches"),
    "concurrent_batches": (model(f"{WHOLE_BATCHES}, concurrent_batches='some'"), "models/a.sql:2", "true or"),
    "a parent's event_time": (
        model("event_time=2")
        | {"models/b.sql": f"{{{{ config({WHOLE_BATCHES}) }}}} from {{{{ ref('a') }}}}"},
        "models/a.sql:1",
        "The microbatch model 'b' reads it",
    ),
    "freshness without a count": (freshness("period: day"), "models/a.yml:3", "both a count and a period"),
    "freshness without a period": (freshness("count: 0"), "models/a.yml:3", "both a count and a period"),
    "freshness in weeks": (freshness("count: 1, period: week"), "models/a.yml:3", "not 'week'"),
    "freshness updates_on": (freshness("updates_on: some"), "models/a.yml:3", "any or all"),
    "check_cols with a timestamp": (
        {"snapshots/s.sql": SNAPSHOT % "strategy='timestamp', updated_at='at', check_cols='all'"},
        "snapshots/s.sql:2",
        "does not go with",
    ),
    "a seed's hook reads a model": (
        project("seeds:\n  +post_hook: \"select * from {{ ref('a') }}\"") | SEED | A,
        "dbt_project.yml:6",
        "cannot depend on other nodes",
    ),
    "one version twice": (entry("versions:", "- v: 1", "- v: '1'"), "models/a.yml:5", "version 1 twice"),
    "two includes": (
        entry("versions:", "- v: 1", "  columns:", "  - include: all", "  - include: all"),
        "models/a.yml:7",
        "only one 'include'",
    ),
    "a namesake of versions": (VERSIONS | A, "models/a.sql", "model with versions"),
    "enabling one of two": (
        entry("config: {enabled: true}", sql=DISABLED) | {"models/z/a.sql": DISABLED},
        "models/a.yml:2",
        "2 disabled models",
    ),
    "group of a singular test": (
        {"tests/t.sql": "{{ config(group='sales') }} select 1"},
        "tests/t.sql",
        "no group 'sales'",
    ),
    "group without an owner": ({"models/g.yml": "groups: [{name: g}]"}, "models/g.yml:1", "needs an owner"),
    "exposure's owner": (exposure("type: ml, owner: {slack: data}"), "models/e.yml:1", "a name or an email"),
    "exposure's type": (exposure("type: report, owner: {name: me}"), "models/e.yml:1", "not 'report'"),
    "exposure's maturity": (
        exposure("type: ml, maturity: old, owner: {name: me}"),
        "models/e.yml:1",
        "'old'",
    ),
    "spine without its column": (spine("standard_granularity_column: e"), "models/a.yml:3", "column 'e'"),
    "spine without a granularity": (
        spine("standard_granularity_column: d", "{name: d}"),
        "models/a.yml:4",
        "needs a granularity",
    ),
    "spine without a custom column": (
        spine("standard_granularity_column: d, custom_granularities: [{name: term}]"),
        "models/a.yml:3",
        "column 'term'",
    ),
    "empty loaded_at_field": (
        source("tables:", "- name: t", "  loaded_at_field: ''"),
        "models/s.yml:5",
        "empty",
    ),
    "field and query": (
        source("config: {loaded_at_field: at, loaded_at_query: select 1}", "tables: [{name: t}]"),
        "models/s.yml:3",
        "not both",
    ),
    "source overridden twice": (
        PACKAGE | {"models/x.yml": OVERRIDE, "models/y.yml": OVERRIDE},
        "models/y.yml:1",
        "The other entry is at models/x.yml:1",
    ),
    "unit test of no model": (unit_test(), "models/u.yml:2", "There is no model 'a'"),
    "unit test expects nothing": (A | unit_test(expect="{format: dict}"), "models/u.yml:5", "rows: []"),
    "list as CSV": (A | unit_test(expect="{format: csv, rows: [{id: 1}]}"), "models/u.yml:5", "rows of CSV"),
    "no rows for a model": (A | unit_test(given="[{input: ref('a')}]"), "models/u.yml:2", "not a seed"),
    "include and exclude": (
        VERSIONS | unit_test("versions: {include: [1], exclude: [2]}"),
        "models/u.yml:6",
        "not both",
    ),
    "versions of a plain model": (A | unit_test("versions: {include: [1]}"), "models/u.yml:2", "has none"),
    "is_incremental as text": (is_incremental("foo"), "models/u.yml:2", "true or false"),
    "is_incremental without this": (is_incremental("true"), "models/u.yml:2", "no rows for 'this'"),
    "two fixtures": (
        {"tests/fixtures/f.csv": "id\n", "tests/fixtures/z/f.sql": ONE},
        "tests/fixtures/z/f.sql",
        "Two fixtures",
    ),
}

PARSED = {
    "keys of other tools": project("dbt-cloud: {project-id: 1}\ntests: {}\ndata_tests: {+severity: warn}"),
    "version as a number": {"dbt_project.yml": "name: shop\nprofile: shop\nversion: 1.0"},
    "version from Jinja": {"dbt_project.yml": "name: shop\nprofile: shop\nversion: \"{{ '1.0.0-rc.1+a' }}\""},
    "colours": model("docs={'node_color': '#A0f'}") | project("models: {+docs: {node_color: Teal}}"),
    "no colour": entry("config: {docs: {node_color: null}}"),
    "protected and ephemeral": entry("config: {materialized: ephemeral, access: protected}"),
    "hooks in two calls": {
        "models/a.sql": "{{ config(pre_hook='a') }}{{ config({'pre-hook': 'b'}) }} select 1"
    },
    "contract that fails on change": entry(
        "config: {contract: {enforced: true}, on_schema_change: fail}", f"columns: [{ID}]", sql=INCREMENTAL
    ),
    "contract without an entry": model("contract={'enforced': true}"),
    "a folder's contract, switched off": project("models: {+contract: {enforced: true}}")
    | entry("config: {contract: {enforced: false}}"),
    "two keyed columns of a seed": SEED
    | {"seeds/s.yml": f"seeds: [{{name: s, columns: [{KEYED % 'x'}, {KEYED % 'y'}]}}]"},
    "two keyed columns of no model": {
        "models/a.yml": f"models: [{{name: a, columns: [{KEYED % 'x'}, {KEYED % 'y'}]}}]"
    },
    "foreign key to a package's model": foreign_key(" ref( 'shop', 'b' ) "),
    "foreign key to a source": foreign_key("source('raw', 't')") | source("tables: [{name: t}]"),
    "batches": model(f"{WHOLE_BATCHES}, lookback=none, concurrent_batches=false"),
    "begin as a time": model(WHOLE_BATCHES.replace("'2024-01-01'", "modules.datetime.datetime(2024, 1, 1)")),
    "begin as a YAML date": entry(
        "config: {begin: 2024-01-01}", sql=f"{{{{ config({BATCHES}, event_time='at', batch_size='day') }}}}"
    ),
    "disabled batches": model(f"{BATCHES}, enabled=false"),
    "the strategy on a table": model("materialized='table', incremental_strategy='microbatch'"),
    "freshness": freshness("count: 0, period: hour, updates_on: all"),
    "freshness without a limit": freshness("updates_on: any"),
    "a source's freshness on a model": entry("config: {freshness: {warn_after: {count: 1}}}"),
    "a seed's hook reads itself": project("seeds: {+post-hook: 'analyze {{ this }}'}") | SEED,
    "a seed's hook reads a model later": SEED
    | A
    | project("seeds: {+post-hook: \"{% if execute %}{{ ref('a') }}{% endif %}\"}"),
    "exposure": exposure("type: \"{{ 'ml' }}\", maturity: null, owner: {email: me}"),
    "disabled test of a disabled model": entry(
        "data_tests: [{unique: {arguments: {column_name: id}, config: {enabled: false}}}]", sql=DISABLED
    ),
    "one disabled namesake": entry("config: {enabled: true}") | {"models/z/a.sql": DISABLED},
    "two disabled namesakes": entry("config: {enabled: false}", sql=DISABLED) | {"models/z/a.sql": DISABLED},
    "spine": spine("standard_granularity_column: d, custom_granularities: [{name: term, column_name: d}]"),
    "spine of a version": entry(
        "time_spine: {standard_granularity_column: d}",
        "latest_version: 1",
        "versions: [{v: 1, columns: [{name: d, granularity: day}]}]",
    ),
    "a table's query under a source's field": source(
        "config: {loaded_at_field: at}", "tables: [{name: t, config: {loaded_at_query: select 1}}]"
    ),
    "null loaded_at_field": source("tables: [{name: t, loaded_at_field: null}]"),
    "unit test of a disabled model": {"models/a.sql": DISABLED} | unit_test(),
    "disabled unit test of no model": unit_test("config: {enabled: false}"),
    "unit test of a version": VERSIONS | unit_test(of="a 1"),
    "a seed's own rows": A | SEED | unit_test(given="[{input: ref('s')}]"),
    "rows beside a fixture": A | unit_test(expect="{rows: [], fixture: gone}"),
    "is_incremental with this": is_incremental("true", given="[{input: this, rows: []}]"),
    "is_incremental that is never called": is_incremental("true") | A,
    "unknown store_failures_as": {"tests/t.sql": "{{ config(store_failures_as='file') }} select 1"},
}
