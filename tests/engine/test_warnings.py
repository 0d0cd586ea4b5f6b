"""dbt's warnings are given under dbt's names, and --warn-error-options decides what each one does."""

import pytest

from minidbt.errors import Problem, ProjectError, TemplateError, UsageError
from minidbt.events import Warned
from minidbt.resources.request import Request
from minidbt.resources.warning_policy import WarningPolicy
from minidbt.session import Session
from tests.support.projects import PROJECT_FILE

QUERY = "select 1 as id"
FLAT_TEST = {
    "models/a.sql": QUERY,
    "models/a.yml": "models: [{name: a, columns: [{name: id, tests: [{accepted_values: {values: [1]}}]}]}]",
}


def warned(root, command="build", **flags):
    events = list(Session(root).start(Request(command, **flags)))
    assert events[-1].success
    return [event.problem.name for event in events if isinstance(event, Warned)]


def contract(materialized, column):
    config = f"{{materialized: {materialized}, contract: {{enforced: true}}}}"
    return f"models: [{{name: a, config: {config}, columns: [{{name: id, {column}}}]}}]"


def snapshot(config):
    block = "{% snapshot s %}{{ config(unique_key='id', strategy='timestamp', updated_at='day', CONFIG) }}"
    query = "select 1 as id, date '2024-01-01' as day{% endsnapshot %}"
    return {"snapshots/s.sql": block.replace("CONFIG", config) + query}


def batches(parent_config):
    config = (
        "materialized='incremental', incremental_strategy='microbatch', event_time='day', "
        "batch_size='year', begin='2024-01-01'"
    )
    return {
        "models/a.sql": f"{{{{ config({parent_config}) }}}}select date '2024-01-01' as day",
        "models/b.sql": f"{{{{ config({config}) }}}}select * from {{{{ ref('a') }}}}",
    }


def package(ref):
    return {
        "models/a.sql": QUERY,
        "dbt_packages/kit/dbt_project.yml": "name: kit",
        "dbt_packages/kit/models/b.sql": f"select * from {{{{ ref({ref}) }}}}",
    }


def macro_entry(entry):
    macro = "{% macro cents(amount, digits=[2, 3]) %}{% endmacro %}"
    return {"macros/m.sql": macro, "macros/m.yml": f"macros: [{entry}]"}


NOT_NULL = "data_type: int, constraints: [{type: not_null}]"
EXPOSURE = "exposures: [{name: NAME, type: ml, owner: {name: Data}}]"
# The name of a warning, a project that gets it, and a near one that does not.
WARNINGS = [
    ("ResourceNamesWithSpacesDeprecation", {"models/a b.sql": QUERY}, {"models/a_b.sql": QUERY}),
    (
        "ExposureNameDeprecation",
        {"models/e.yml": EXPOSURE.replace("NAME", "Sales!")},
        {"models/e.yml": EXPOSURE.replace("NAME", "sales-2")},
    ),
    (
        "UnsupportedConstraintMaterialization",
        {"models/a.sql": QUERY, "models/a.yml": contract("view", NOT_NULL)},
        {"models/a.sql": QUERY, "models/a.yml": contract("table", NOT_NULL)},
    ),
    (
        "JinjaLogWarning",
        {"models/a.sql": "select 1::decimal as id", "models/a.yml": contract("table", "data_type: decimal")},
        {
            "models/a.sql": "select 1::decimal(9) as id",
            "models/a.yml": contract("table", "data_type: decimal(9)"),
        },
    ),
    (
        "MacroNotFoundForPatch",
        macro_entry("{name: cent}") | FLAT_TEST,
        macro_entry("{name: cents}") | FLAT_TEST,
    ),
    ("MicrobatchModelNoEventTimeInputs", batches("tags=[]"), batches("event_time='day'")),
    ("PackageNodeDependsOnRootProjectNode", package("'a'"), package("'shop', 'a'")),
    ("SnapshotTimestampWarning", snapshot("hard_deletes='invalidate'"), snapshot("hard_deletes='ignore'")),
    (
        "ConfigDataPathDeprecation",
        {"dbt_project.yml": PROJECT_FILE + "data-paths: [data]"},
        {"dbt_project.yml": PROJECT_FILE + "seed-paths: [data]"},
    ),
    (
        "ConfigTargetPathDeprecation",
        {"dbt_project.yml": PROJECT_FILE + "target-path: out"},
        {"dbt_project.yml": PROJECT_FILE + "target-path: target"},
    ),
    (
        "PackageInstallPathDeprecation",
        {"dbt_project.yml": PROJECT_FILE + "clean-targets: [dbt_modules]"},
        {"dbt_project.yml": PROJECT_FILE + "clean-targets: [dbt_modules, dbt_packages]"},
    ),
]


@pytest.mark.parametrize(("name", "files"), [(name, files) for name, files, _ in WARNINGS])
def test_a_warning_is_given_and_can_be_made_an_error(make_project, name, files):
    root = make_project(files)
    assert warned(root) == [name]
    assert not Session(root).run("build", warn_error_options={"error": [name]}, reuse=False).success


@pytest.mark.parametrize("files", [files for _, _, files in WARNINGS])
def test_a_near_project_gets_no_warning(make_project, files):
    assert warned(make_project(files)) == []


def test_a_flag_forbids_spaces_in_names(make_project):
    flags = "flags: {require_resource_names_without_spaces: true}"
    root = make_project({"dbt_project.yml": PROJECT_FILE + flags, "models/a b.sql": QUERY})
    with pytest.raises(ProjectError, match="'a b' has a space"):
        Session(root).load()


def test_old_spellings_are_shown_only_on_request(make_project):
    root = make_project(FLAT_TEST)
    assert warned(root) == []
    assert warned(root, warn_error_options={"error": ["MisspeltKey"]}) == []
    assert warned(root, show_all_deprecations=True) == ["MissingArgumentsPropertyInGenericTestDeprecation"]


def test_old_spellings_fail_under_warn_error_unless_silenced(make_project):
    root = make_project(FLAT_TEST)
    with pytest.raises(TemplateError, match="not under `arguments:`"):
        Session(root).load(Request("parse", warn_error=True))
    assert warned(root, warn_error_options={"error": "all", "silence": ["Deprecations"]}) == []


@pytest.mark.parametrize(("own_flags", "expected"), [("", {"fail_fast": True}), ("flags: {a: 1}", {"a": 1})])
def test_flags_in_the_profile_serve_when_the_project_has_none(make_project, own_flags, expected):
    root = make_project({"dbt_project.yml": PROJECT_FILE + own_flags})
    profiles = root / "profiles.yml"
    profiles.write_text(profiles.read_text() + "\nconfig: {fail_fast: true}\n")
    assert warned(root) == ["ProjectFlagsMovedDeprecation"]
    assert Session(root).project.flags == expected


@pytest.mark.parametrize(
    ("options", "name", "treatment"),
    [
        ({}, "ExposureNameDeprecation", "warn"),
        ({"error": ["Deprecations"]}, "ExposureNameDeprecation", "error"),
        ({"error": ["Deprecations"]}, "UpcomingReferenceDeprecation", "warn"),
        ({"error": "all", "warn": ["Deprecations"]}, "ExposureNameDeprecation", "warn"),
        (
            {"error": ["ExposureNameDeprecation"], "silence": ["Deprecations"]},
            "ExposureNameDeprecation",
            "error",
        ),
        ({"error": ["MisspeltKey"], "silence": ["MisspeltKey"]}, "MisspeltKey", "silence"),
        ({"include": "*", "exclude": ["MisspeltKey"]}, "MisspeltKey", "warn"),
        ({"include": "*", "exclude": ["MisspeltKey"]}, None, "error"),
    ],
)
def test_the_most_exact_listing_decides(options, name, treatment):
    assert WarningPolicy(False, options).treatment(Problem("", name=name)) == treatment


@pytest.mark.parametrize("options", [{"eror": "all"}, {"error": "all", "warn": ["A"], "exclude": ["B"]}])
def test_options_that_cannot_be_meant_are_refused(options):
    with pytest.raises(UsageError, match="warn_error_options"):
        WarningPolicy(False, options)


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ("", 0),
        ("{name: amount, type: column}, {name: digits, type: 'optional[dict[str, list[int]]]'}", 0),
        ("{name: amount}", 1),
        ("{name: digits}, {name: amount}", 1),
        ("{name: amount, type: number}, {name: digits, type: 'dict[int]'}", 2),
        ("{name: amount, type: list}, {name: digits}", 1),
    ],
)
def test_a_macros_arguments_are_checked_on_request(make_project, arguments, count):
    root = make_project(macro_entry(f"{{name: cents, arguments: [{arguments}]}}") | {"models/a.sql": QUERY})
    assert warned(root) == []
    assert warned(root, show_all_deprecations=True) == ["InvalidMacroAnnotation"] * count
    (root / "dbt_project.yml").write_text(PROJECT_FILE + "flags: {validate_macro_args: false}")
    assert warned(root, show_all_deprecations=True) == []


@pytest.mark.parametrize("command", ["clean", "debug", "deps"])
def test_the_project_files_warnings_come_before_any_work(make_project, run_minidbt, command):
    files = {
        "dbt_project.yml": PROJECT_FILE + "data-paths: [data]",
        "packages.yml": "packages: [{local: kit}]",
        "kit/dbt_project.yml": "name: kit",
        "target/kept": "",
    }
    root = make_project(files)
    before = set(root.rglob("*"))
    assert run_minidbt(root, f"{command} --warn-error").returncode == 2
    assert set(root.rglob("*")) == before
    done = run_minidbt(root, command)
    assert done.returncode == 0
    assert "data-paths" in done.stdout


def test_a_schema_of_none_is_warned_of_at_parse(make_project):
    macro = "{% macro generate_schema_name(name, node) %}{{ return(none) }}{% endmacro %}"
    manifest = Session(make_project({"macros/m.sql": macro, "models/a.sql": QUERY})).load()
    assert [warning.name for warning in manifest.warnings] == ["GenerateSchemaNameNullValueDeprecation"]


def test_a_selector_that_displaces_select_is_warned_of(make_project):
    root = make_project({"models/a.sql": QUERY, "selectors.yml": "selectors: [{name: one, definition: a}]"})
    assert warned(root, selector="one") == []
    assert warned(root, selector="one", exclude=("a",)) == ["SelectExcludeIgnoredWithSelectorWarning"]
