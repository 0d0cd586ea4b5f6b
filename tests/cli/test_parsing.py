import random
import re
import shlex
from datetime import UTC, datetime

import pytest

from minidbt.commands.shared import flags
from minidbt.commands.shared.index import NAMES, all_specs
from minidbt.commands.shared.parsing import parse
from minidbt.commands.shared.prompt import request_from_arguments
from minidbt.commands.shared.spelling import spell
from minidbt.errors import ProjectError, UsageError
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.projects import REPOSITORY


def request(line, project_flags=None):
    return request_from_arguments(shlex.split(line), project_flags)


REQUESTS = [
    ("build", Request()),
    ("dbt run -s a b+ --exclude c -m d", Request("run", ("a", "b+", "d"), ("c",))),
    ("run --select=a b --models 'c d'", Request("run", ("a", "b", "c d"))),
    ("--warn-error -x --state build test", Request("test", warn_error=True, fail_fast=True, state="build")),
    ("source --no-write-json freshness", Request("freshness", write_json=False)),
    ("build --resource-type model seed --no-reuse", Request(resource_types=("model", "seed"), reuse=False)),
    ("run --no-partial-parse --log-path x --use-colors", Request("run")),
    ("run --single-threaded --threads 8", Request("run", threads=1)),
    ("show --inline 'select 1' --limit -1", Request("show", inline="select 1", limit=None)),
    (
        "run-operation go --args '{a: [1, \"it is\"]}'",
        Request("run-operation", macro="go", macro_args={"a": [1, "it is"]}),
    ),
    (
        "run --event-time-start 2024-01-01 --event-time-end '2024-01-02 03:00+02:00'",
        Request(
            "run",
            event_time_start=datetime(2024, 1, 1, tzinfo=UTC),
            event_time_end=datetime(2024, 1, 2, 1, tzinfo=UTC),
        ),
    ),
]


@pytest.mark.parametrize(("line", "expected"), REQUESTS)
def test_words_to_request_and_back(line, expected):
    assert request(line) == expected
    assert request(spell(expected)) == expected


def test_a_flag_beats_a_variable_which_beats_the_project(monkeypatch):
    project = {"fail_fast": True, "indirect_selection": "cautious", "some_behaviour": True}
    assert request("build", project) == Request(fail_fast=True, indirect_selection="cautious")
    monkeypatch.setenv("DBT_FAIL_FAST", "false")
    monkeypatch.setenv("DBT_INDIRECT_SELECTION", "buildable")
    monkeypatch.setenv("DBT_ENGINE_INDIRECT_SELECTION", "empty")
    monkeypatch.setenv("DBT_RESOURCE_TYPES", "model seed")
    assert request("build", project) == Request(indirect_selection="empty", resource_types=("model", "seed"))
    assert request("run -x --indirect-selection eager", project) == Request("run", fail_fast=True)


@pytest.mark.parametrize(
    "project", [{"indirect_selection": "all"}, {"fail_fast": [1]}, {"warn_error_options": 3}]
)
def test_a_bad_default_blames_the_project_file(project):
    with pytest.raises(ProjectError, match=r"dbt_project\.yml: flags\."):
        request("build", project)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("biuld", "Did you mean 'build'"),
        ("generate", "Did you mean 'docs generate'"),
        ("--quiet", "command is missing"),
        ("run --selct a", "Did you mean '--select'"),
        ("run --select --exclude a", "--select needs at least one word"),
        ("run --select", "requires an argument"),
        ("run orders", "--select orders"),
        ("run --threads 0", "--threads"),
        ("run --vars '[1]'", "must be a mapping"),
        ("run --vars '{a: '", "not valid YAML"),
        ("run --sample '3 weeks'", "write it as '3 days'"),
        ("run --sample '{start: 2024-01-01}'", "write it as '3 days'"),
        ("run --vars '{a:1}'", "a space after each colon"),
        ("run --event-time-start 2024-01-01", "together"),
        ("run --event-time-start 2024-01-02 --event-time-end 2024-01-01", "before"),
        ("show", "needs --select or --inline"),
        ("compile -s a --inline b", "cannot be used together"),
        ("run-operation", "MACRO"),
        ("deps", "does not run nodes"),
        ("run --target prod", "--target cannot be changed"),
    ],
)
def test_mistakes_are_named(line, said):
    with pytest.raises(UsageError, match=re.escape(said)):
        request(line)


def test_any_words_give_a_command_line_or_a_usage_error():
    chance = random.Random(1)
    names = sorted(
        {name for spec in all_specs() for flag in spec.all_flags if flag.help for name in flag.names}
    )
    odd = [
        "",
        "-",
        "--",
        "a",
        "1",
        "-1",
        "{",
        "{a: *b}",
        "!!python/name:x",
        "2024-13-01",
        "=",
        "\0",
        "0001-01-01T00:00+09",
    ]
    outcomes = set()
    for _ in range(600):
        words = chance.choice(list(NAMES)).split()
        for _ in range(chance.randrange(4)):
            words.insert(chance.randrange(len(words) + 1), chance.choice(chance.choice([names, odd])))
        try:
            outcomes.add(type(parse(words)).__name__)
        except UsageError:
            outcomes.add("refused")
    assert {"CommandLine", "refused"} <= outcomes


def test_the_line_for_exact_nodes_selects_those_alone(make_project):
    files = {"models/sales.sql": "select 1 as id", "models/sales/daily.sql": "select 1 as id"}
    files["models/s.yml"] = "models: [{name: daily, columns: [{name: id, data_tests: [unique]}]}]"
    session = Session(make_project(files))
    for unique_id in session.manifest.nodes:
        line = spell(Request(only=(unique_id,)), session.manifest)
        assert [node.unique_id for node in session.select(request(line))] == [unique_id]


def test_the_manual_names_every_command_and_flag_and_no_other():
    manual = (REPOSITORY / "docs/commands.md").read_text()
    every = [flag for spec in all_specs() for flag in spec.all_flags]
    known = {name for flag in every for name in flag.names} | {"--help", "--version"}
    named = {re.sub("^--no-", "--", word) for word in re.findall(r"(?<![\w-])--[a-z][a-z\d-]+", manual)}
    assert named <= known
    assert {flag.names[0] for flag in every} <= named
    assert all(f"`{name}" in manual for name in NAMES)
    assert all(f"`{name}`" in manual for name in flags.PROJECT_DEFAULTS)


def test_every_example_parses():
    manuals = "".join((REPOSITORY / "docs" / name).read_text() for name in ("commands.md", "packages.md"))
    lines = re.findall(r"^(?:\$ )?minidbt (.*)", "".join(manuals.split("```")[1::2]), re.MULTILINE)
    lines += [f"{spec.name} {spec.example}" for spec in all_specs() if spec.example]
    assert len(lines) > 15
    for line in lines:
        assert parse(shlex.split(re.split(r" [|>]+ ", line)[0], comments=True)).name


def test_each_file_in_commands_is_a_listed_command():
    files = {path.stem for path in (REPOSITORY / "core/minidbt/commands").glob("[a-z]*.py")}
    assert {spec.name for spec in all_specs()} == set(NAMES.values())
    assert {re.sub("[ -]", "_", name) for name in NAMES.values()} == files
