"""Selectors and ordering, on graphs that are built without files."""

import random
from contextlib import suppress

import pytest
from msgspec.structs import replace

from minidbt.errors import UsageError
from minidbt.graph.ordering import prerequisites
from minidbt.graph.selection import select
from minidbt.parse.typed_configs import typed_config
from minidbt.resources.listing import selector_name
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import (
    Analysis,
    DataTest,
    Exposure,
    GenericTest,
    Model,
    Operation,
    Seed,
    Source,
    UnitTest,
)
from minidbt.resources.request import Request

CLASSES = {
    "source": Source,
    "seed": Seed,
    "model": Model,
    "test": DataTest,
    "unit_test": UnitTest,
    "exposure": Exposure,
    "analysis": Analysis,
    "operation": Operation,
}


def node(kind, path, *parents, package="shop", **fields):
    *folders, name = path.split("/")
    file = f"{kind}s/{path}.sql"
    defaults = {
        "unique_id": name, "name": name, "fqn": (package, *folders, name), "path": f"{path}.sql",
        "original_file_path": file, "file": file if package == "shop" else f"dbt_packages/{package}/{file}",
        "raw_code": "select 1", "parents": parents,
    }  # fmt: skip
    made = CLASSES[kind](package=package, **defaults | fields)
    config, _ = typed_config(type(made.config), made.raw_config)
    return replace(made, config=config)


def versioned(version):
    fqn = ("shop", "people", f"v{version}")
    return node("model", f"people_v{version}", name="people", fqn=fqn, version=version, latest_version=2)


def graph(nodes, **fields):
    return Manifest("shop", "duckdb", {item.unique_id: item for item in nodes}, **fields)


DAILY = {"warn_after": {"count": 1, "period": "day"}}
NODES = [
    node("source", "feed", source_name="raw", raw_config={"freshness": DAILY}),
    node("source", "idle", source_name="raw"),
    node("seed", "rates"),
    node("model", "staging/stg", "feed", tags=("nightly",), patch_path="shop://models/props.yml"),
    node("model", "marts/orders", "stg", "rates", raw_config={"materialized": "table", "group": "sales"}),
    node(
        "model",
        "marts/deep/report",
        "orders",
        raw_config={"meta": {"pii": True, "tier": 1}, "access": "public"},
    ),
    node("model", "staging/helper", package="kit"),
    node("model", "blank", raw_code=" \n"),
    node("test", "unique_stg", "stg", test=GenericTest("unique", {}), raw_config={"severity": "WARN"}),
    node("test", "both", "stg", "orders"),
    node("unit_test", "sums", "orders"),
    node("exposure", "board", "report"),
    node("analysis", "musing", "report"),
    node("operation", "hook", "orders"),
    *map(versioned, (1, 2, 10)),
]
SELECTORS = {
    "marts": {"definition": {"union": ["marts", {"exclude": [{"method": "fqn", "value": "report"}]}]}},
    "near": {"definition": {"method": "selector", "value": "marts", "exclude": ["test_type:data"]}},
    "bare": {"definition": {"method": "tag", "value": "nightly", "children": True, "children_depth": 1,
                            "indirect_selection": "empty"}},
    "loop": {"definition": {"union": ["selector:loop"]}},
    "broken": {"definition": {"union": "stg"}},
}  # fmt: skip
SHOP = graph(NODES, selectors=SELECTORS, disabled=(node("model", "retired"),))


def chosen(text="", command="list", manifest=SHOP, warnings=None, **flags):
    request = Request(command, (text,) if text else (), **flags)
    found = select(manifest, request, None, [].append if warnings is None else warnings.append)
    return " ".join(sorted(item.unique_id for item in found))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("orders", "orders"),
        ("marts", "orders report"),
        ("shop.marts.deep", "report"),
        ("mart", ""),
        ("deep", ""),
        ("marts.*", "orders report"),
        ("rep*", "report"),
        ("staging", "helper stg"),
        ("+orders", "feed orders rates stg"),
        ("1+orders", "orders rates stg"),
        ("0+orders", "orders"),
        ("orders+1", "both orders report sums"),
        ("@rates", "board both feed orders rates report stg sums"),
        ("stg+,+report rates", "orders rates report stg"),
        ("tag:night*", "stg"),
        ("models/marts/", "orders report"),
        ("./models/marts/*.sql", "orders"),
        ("models/**/report.sql", "report"),
        ("models\\marts\\deep", "report"),
        ("path:models/props.yml", "stg"),
        ("path:dbt_packages/kit", "helper"),
        ("orders.sql", "orders"),
        ("file:orders", "orders"),
        ("package:kit", "helper"),
        ("package:this,staging", "stg"),
        ("config.materialized:table", "orders"),
        ("config.meta.pii:True config.meta.tier:1", "report"),
        ("config.severity:warn", "unique_stg"),
        ("source:raw", "feed idle"),
        ("source:shop.raw.feed+1", "feed stg"),
        ("1+exposure:board", "board report"),
        ("unit_test:shop.sums", "sums"),
        ("test_type:generic", "unique_stg"),
        ("test_type:singular", "both"),
        ("test_name:unique", "unique_stg"),
        ("resource_type:seed", "rates"),
        ("group:sales", "orders"),
        ("access:public", "report"),
        ("people", "people_v1 people_v10 people_v2"),
        ("people.v1 people_v2", "people_v1 people_v2"),
        ("version:prerelease", "people_v10"),
        ("version:old", "people_v1"),
        ("selector:near", "orders"),
    ],
)
def test_selector(text, expected):
    assert chosen(text, indirect_selection="empty") == expected


@pytest.mark.parametrize(
    ("text", "mode", "expected"),
    [
        ("stg", "eager", "both unique_stg"),
        ("stg", "cautious", "unique_stg"),
        ("stg orders", "cautious", "both sums unique_stg"),
        ("orders", "cautious", "sums"),
        ("orders", "buildable", "both sums"),
        ("stg", "buildable", "unique_stg"),
        ("stg", "empty", ""),
    ],
)
def test_indirect_selection(text, mode, expected):
    assert chosen(text, "test", indirect_selection=mode) == expected


def test_each_command_takes_its_own_kinds():
    assert chosen("orders+", "build") == "board both orders report sums"
    assert chosen("orders+", "compile") == "both musing orders report"
    assert chosen("orders+", "build", exclude_resource_types=("test", "unit_test")) == "board orders report"
    assert chosen("report+", resource_types=("all",)) == "board musing report"
    assert chosen(command="freshness") == "feed"
    assert chosen("blank", "run") == ""
    assert chosen("stg", "run", only=("orders", "both", "gone")) == "orders"


def test_excluding_a_model_excludes_its_tests():
    assert chosen(command="test", exclude=("orders",)) == "unique_stg"


def test_named_and_default_selectors():
    assert chosen(selector="marts") == "both orders sums"
    assert chosen(selector="bare") == "both orders stg unique_stg"
    with_default = graph(NODES, selectors={"mine": {"default": True, "definition": "rates"}})
    assert chosen(manifest=with_default) == "rates"
    assert chosen("report", manifest=with_default) == "report"


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("+ordres", "'orders'"),
        ("nightly", "'tag:nightly'"),
        ("raw.feed", "'source:raw.feed'"),
        ("tag:nightli", "'nightly'"),
        ("models/mart", "'models/marts'"),
        ("retired", "disabled"),
    ],
)
def test_a_selector_that_matches_nothing_warns_with_a_hint(text, hint):
    warnings = []
    assert chosen(f"rates {text}", warnings=warnings) == "rates"
    (warning,) = warnings
    assert warning.name == "NoNodesForSelectionCriteria"
    assert text in warning.message
    assert hint in warning.hint


def test_a_blank_selector_selects_nothing():
    warnings = []
    assert chosen(" ", warnings=warnings) == ""
    assert len(warnings) == 1


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("tags:nightly", "Did you mean 'tag'"),
        ("@orders+", "leave out the '+'"),
        ("source:a.b.c.d", "too many parts"),
        ("test_type:generc", "'generic'"),
        ("config:table", "config.materialized"),
        ("state:modified", "--state"),
        ("selector:mart", "Did you mean 'marts'"),
        ("selector:loop", "loop -> loop"),
        ("selector:broken", "selectors.yml: In the selector 'broken'"),
    ],
)
def test_bad_selector(text, says):
    with pytest.raises(UsageError) as caught:
        chosen(text)
    assert says in str(caught.value)


def test_what_ls_prints_selects_that_node():
    for item in select(SHOP, Request("list"), None, print):
        assert chosen(selector_name(item), indirect_selection="empty") == item.unique_id


def test_mutated_selectors_select_or_are_refused():
    rng = random.Random(1)
    pieces = [
        *"+@,: .*?[]/\\!-^(0²\n\0é",
        "**",
        "9" * 5000,
        "config.",
        "source:",
        "path:",
        "selector:",
        "version:",
    ]
    answered = 0
    for _ in range(1500):
        text = rng.choice(["2+orders+1", "tag:nightly,marts", "models/*/stg.sql", "config.meta.pii:true"])
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 3) :]
        with suppress(UsageError):
            assert set(chosen(text).split()) <= set(SHOP.nodes)
            answered += 1
    assert answered > 500


def test_random_definitions_select_or_are_refused():
    rng = random.Random(2)
    keys = ["union", "intersection", "exclude", "method", "value", "tag", "parents", "parents_depth",
            "indirect_selection", 1, None]  # fmt: skip

    def value(depth):
        kind = rng.randrange(3) if depth else 0
        if kind == 0:
            return rng.choice(["orders", "fqn", "selector", "mine", "", 2, -1, 1.5, True, None])
        items = [value(depth - 1) for _ in range(rng.randrange(4))]
        return items if kind == 1 else {rng.choice(keys): item for item in items}

    answered = 0
    for _ in range(2000):
        with suppress(UsageError):
            chosen(manifest=graph(NODES, selectors={"mine": {"definition": value(3)}}), selector="mine")
            answered += 1
    assert answered > 100


def closure(edges):
    reached = {}

    def visit(key):
        if key not in reached:
            reached[key] = set(edges[key]).union(*map(visit, edges[key]))
        return reached[key]

    return {key: visit(key) for key in edges}


@pytest.mark.parametrize("with_test_edges", [False, True])
def test_prerequisites_equal_the_rule_spelt_out(with_test_edges, monkeypatch):
    monkeypatch.setattr("minidbt.graph.ordering._FEW_PREREQUISITES", 2)
    rng = random.Random(3)
    for _ in range(150):
        names = [f"m{number}" for number in rng.sample(range(12), 12)]
        nodes = [node("source", name, source_name="raw") for name in names[:2]]
        for count, name in enumerate(names[2:], 2):
            nodes.append(node("model", name, *rng.sample(names[:count], rng.randint(0, 2))))
        tests = [node("test", f"t{number}", *rng.sample(names, rng.randint(1, 3))) for number in range(8)]
        edges = {item.unique_id: set(item.parents) for item in nodes + tests}
        ancestors = closure(edges)
        for item in nodes if with_test_edges else ():
            upstream = ancestors[item.unique_id]
            edges[item.unique_id] |= {test.unique_id for test in tests if upstream >= set(test.parents)}
        selected = [item for item in nodes[2:] + tests if rng.random() < 0.7]
        ids = {item.unique_id for item in selected}
        expected = {key: waits & ids for key, waits in closure(edges).items() if key in ids}
        assert closure(prerequisites(graph(nodes + tests), selected, with_test_edges)) == expected


def test_a_unit_test_runs_between_a_model_and_its_parents():
    waits = prerequisites(SHOP, select(SHOP, Request("build"), None, print), True)
    assert waits["sums"] == {"stg", "rates", "unique_stg"}
    assert "sums" in waits["orders"]
    assert waits["report"] == {"orders", "both"}
