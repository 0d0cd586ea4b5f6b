from minidbt.analysis.keys import configured_key
from minidbt.session import Session


def test_the_debugger_splits_a_key_as_a_build_does(make_project):
    model = "{{ config(materialized='incremental', unique_key='coalesce(a, b), C') }} select 1 a, 2 b, 3 c"
    nodes = Session(make_project({"models/m.sql": model})).manifest.nodes
    [node] = [node for node in nodes.values() if node.name == "m"]
    assert configured_key(node) == ("coalesce(a, b)", "c")
