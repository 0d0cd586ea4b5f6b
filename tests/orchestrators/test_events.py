"""Each of dbt's events that minidbt sends has dbt's code, level and fields."""

import json
import re

import pytest

from tests.support.commands import environment, program

pytestmark = [pytest.mark.reference, pytest.mark.timeout(900)]

COMMANDS = (
    "build --debug",
    "source freshness",
    "ls",
    "show --select orders --indirect-selection empty",
    "compile --select orders --indirect-selection empty",
    "run --target none",
)
TIMES = ("node_started_at", "node_finished_at")


@pytest.fixture(scope="module")
def logs(tools, new_shop):
    found = {}
    for tool, executable in tools.items():
        root = new_shop()
        env = environment(root, {"SHOP_FAULT": "test", "DBT_ENGINE_LOG_FORMAT": "json"})
        texts = [program(executable)(line.split(), root, env).stdout for line in COMMANDS]
        found[tool] = [json.loads(line) for text in texts for line in text.splitlines()]
    return found


def test_codes_and_fields(logs):
    theirs = {line["info"]["name"]: line for line in logs["dbt"]}
    ours = {line["info"]["name"]: line for line in logs["minidbt"] if line["info"]["code"]}
    assert len(ours) >= 20
    for name in ours.keys() - {"Note"}:
        assert ours[name]["info"]["code"] == theirs[name]["info"]["code"], name
        assert ours[name]["info"].keys() == theirs[name]["info"].keys(), name
        assert ours[name]["data"].keys() >= theirs[name]["data"].keys(), name


def results(log):
    """By id, but for unit tests, which dbt describes by a model that it makes for them."""
    found = {}
    for line in log:
        info = line["info"]
        node = line["data"].get("node_info", {})
        if (
            re.fullmatch(r"Log\w+Result|SkippingDetails", info["name"])
            and node["resource_type"] != "unit_test"
        ):
            lasting = {key: value for key, value in node.items() if key not in TIMES}
            found[node["unique_id"]] = (info["name"], info["level"], lasting)
    return found


def test_each_node_s_result(logs):
    ours = results(logs["minidbt"])
    # Below an ephemeral model, dbt reports a skip with another event, which names no node.
    assert ours.pop("model.shop.customers")[0] == "SkippingDetails"
    assert len(ours) == 7
    assert ours == results(logs["dbt"])
