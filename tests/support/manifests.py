"""How two manifests of one project differ in their nodes, edges, names and configs.

Each difference has a kind, such as `model: config.tags`, so that one fault in many nodes reads as one.
"""

import json
from collections import defaultdict

ABSENT = "(absent)"
SECTIONS = (
    "nodes",
    "sources",
    "exposures",
    "metrics",
    "groups",
    "semantic_models",
    "saved_queries",
    "unit_tests",
    "functions",
)
NAMES = ("name", "fqn", "database", "schema", "alias", "identifier", "relation_name", "original_file_path")
# What a node has beside its config, and selection or access reads.
SETTINGS = ("tags", "group", "access", "version", "latest_version", "attached_node", "column_name")


def read_manifest(path):
    return json.loads(path.read_bytes())


def manifest_differences(theirs, ours):
    """For each kind of difference, a list of (node id, dbt's value, minidbt's value)."""
    found = defaultdict(list)
    their_nodes, our_nodes = nodes_of(theirs), nodes_of(ours)
    for key in sorted(their_nodes.keys() | our_nodes.keys()):
        unique_id, state, _ = key
        kind = f"{state} {unique_id.partition('.')[0]}".strip()
        if key not in our_nodes:
            found[f"{kind}: only in dbt"].append((unique_id, "present", ABSENT))
        elif key not in their_nodes:
            found[f"{kind}: only in minidbt"].append((unique_id, ABSENT, "present"))
        else:
            want, got = _facts(their_nodes[key], state), _facts(our_nodes[key], state)
            for fact in sorted(want.keys() | got.keys()):
                values = want.get(fact, ABSENT), got.get(fact, ABSENT)
                if values[0] != values[1]:
                    found[f"{kind}: {fact}"].append((unique_id, *values))
    return dict(found)


def nodes_of(manifest):
    """Every node, by its id, "disabled" or "", and its position among the disabled ones of that id."""
    nodes = {}
    for section in SECTIONS:
        for unique_id, node in (manifest.get(section) or {}).items():
            # dbt leaves a test of a missing or disabled node in `nodes`, and only switches it off.
            is_enabled = (node.get("config") or {}).get("enabled", True)
            nodes[unique_id, "" if is_enabled else "disabled", 0] = node
    for unique_id, namesakes in (manifest.get("disabled") or {}).items():
        for position, node in enumerate(sorted(namesakes, key=lambda node: node["original_file_path"])):
            nodes[unique_id, "disabled", position] = node
    return nodes


def _facts(node, state):
    """What is compared of a node. A null and a missing key mean the same to dbt, so both are left out."""
    facts = {key: node.get(key) for key in (*NAMES, *SETTINGS)}
    facts |= {f"config.{key}": value for key, value in (node.get("config") or {}).items()}
    for key in ("tags", "config.tags"):
        facts[key] = sorted(set(facts.get(key) or ()))  # dbt keeps some in a set, so their order varies
    if state != "disabled":  # dbt stops linking such a node at its first missing parent
        facts["parents"] = sorted(set((node.get("depends_on") or {}).get("nodes") or ()))
    return {key: value for key, value in facts.items() if value is not None}


def describe(differences, examples=3):
    """Lines to print: each kind with its count and first examples, the commonest kind first."""
    for kind, cases in sorted(differences.items(), key=lambda item: -len(item[1])):
        yield f"{len(cases):>6}  {kind}"
        for unique_id, want, got in cases[:examples]:
            yield f"          {unique_id}: dbt {str(want)[:200]} | minidbt {str(got)[:200]}"
