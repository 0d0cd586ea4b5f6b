"""Each field of each artifact, beside dbt-core 1.12's, for a project with every kind of node."""

import json
from fnmatch import fnmatchcase

import pytest

from tests.artifacts.test_against_dbt import dbt

pytestmark = pytest.mark.reference

# A pattern is a path of keys. In a list, the key is the item's place.
DIFFER_EACH_RUN = [
    "*/created_at",
    "metadata/dbt_version",
    "metadata/*_at",
    "metadata/invocation_id",
    "elapsed_time",
    "args",
    "results/*/timing",
    "results/*/execution_time",
    "results/*/thread_id",
    "results/*/snapshotted_at",
    "results/*/max_loaded_at_time_ago_in_s",
]
DIFFER_AT_PARSE = [
    # Built-in macros and their docs are not templates here.
    "macros/macro.dbt*",
    "docs/doc.dbt.*",
    # In dbt an entry's tags and meta displace those of dbt_project.yml, and a group gets the models' tags.
    "sources/source.shop.far.*/tags",
    "exposures/*/tags",
    "exposures/*/meta/audience",
    "saved_queries/*config/tags",
    "groups/*/config/tags",
    # dbt records a list from YAML twice, and misses dbt_project.yml's section for semantic models.
    "nodes/snapshot.shop.declared/unrendered_config/check_cols",
    "semantic_models/*/unrendered_config/meta",
    # Traces of how dbt parses: a materialization as a macro, and a hook as a part of the project file.
    "macros/*.materialization_*/arguments",
    "nodes/operation.*/checksum/*",
]
DIFFER_AFTER_A_RUN = [
    # The SQL and the words are each tool's own.
    "*/compiled_code",
    "results/*/message",
    "results/*/adapter_response/*",
    "nodes/*/depends_on/macros",
    "nodes/*/extra_ctes",
    "nodes/operation.*/index",  # dbt renumbers the hooks as it runs them
    "results/seed.*/relation_name",  # dbt leaves it out
    "nodes/seed.*/build_path",  # rows are loaded with no SQL that could be kept
    # We keep the SQL of a microbatch model's last batch, and compile an ephemeral one only as a CTE.
    "*/model.shop.batched/*compiled*",
    "nodes/model.shop.batched/extra_ctes_injected",
    "nodes/model.shop.batched/build_path",
    "results/model.shop.batched/failures",
    "nodes/model.shop.inlined/*compiled*",
    "nodes/model.shop.inlined/extra_ctes_injected",
]


def read(project, folder, name):
    document = json.loads((project / folder / f"{name}.json").read_text())
    if "results" in document:
        document["results"] = {result["unique_id"]: result for result in document["results"]}
    if "group_map" in document:
        document["group_map"] = {group: sorted(ids) for group, ids in document["group_map"].items()}
    return document


def differences(theirs, ours, ignored, path=""):
    if any(fnmatchcase(path, pattern) for pattern in ignored):
        return
    if is_list_of_mappings(theirs) and is_list_of_mappings(ours):
        theirs = dict(enumerate(theirs))
        ours = dict(enumerate(ours))
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs | ours:
            inner = f"{path}/{key}".removeprefix("/")
            yield from differences(theirs.get(key, "missing"), ours.get(key, "missing"), ignored, inner)
    elif theirs != ours:
        yield f"{path}: dbt has {theirs!r}, and we have {ours!r}"


def is_list_of_mappings(value):
    return isinstance(value, list) and value and isinstance(value[0], dict)


def compare(project, name, *ignored):
    theirs = read(project, "theirs", name)
    ours = json.loads(json.dumps(read(project, "ours", name)).replace('"ours/', '"theirs/'))
    return list(differences(theirs, ours, [*DIFFER_EACH_RUN, *DIFFER_AT_PARSE, *ignored]))


@pytest.fixture
def both(every_kind, run_minidbt):
    def run(line):
        dbt(every_kind, f"{line} --target-path theirs")
        assert run_minidbt(every_kind, f"{line} --target-path ours").returncode == 0

    return run


def test_the_manifest_of_a_parse(every_kind, both):
    both("parse")
    assert compare(every_kind, "manifest") == []


@pytest.mark.timeout(600)
def test_the_artifacts_of_a_build(every_kind, both):
    def sql_files(folder):
        return {path.relative_to(every_kind / folder) for path in every_kind.glob(f"{folder}/*/shop/**/*.*")}

    both("build --full-refresh")  # the second finds the tables of the first
    assert compare(every_kind, "manifest", *DIFFER_AFTER_A_RUN) == []
    assert compare(every_kind, "run_results", *DIFFER_AFTER_A_RUN) == []
    # dbt also writes a unit test's inputs, each as a model, and the statements that load a seed.
    missing = {path.name for path in sql_files("theirs") - sql_files("ours")}
    assert missing <= {"raw.sql", "raw.csv"}
    both("source freshness --select source:feed.raw")
    assert compare(every_kind, "sources") == []
    both("docs generate --exclude source:far")
    assert compare(every_kind, "catalog", "*/stats/has_stats/label", "*/stats/has_stats/description") == []


def test_the_manifest_of_a_semantic_layer(semantic_layer, run_minidbt):
    dbt(semantic_layer, "parse --target-path theirs")
    assert run_minidbt(semantic_layer, "parse --target-path ours").returncode == 0
    assert compare(semantic_layer, "manifest") == []
