import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from minidbt.errors import ProjectError
from minidbt.project.yaml_files import parse_yaml

scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.dates()
    | st.datetimes()
    | st.text("a1 .:-_eyno\n", max_size=6)
)
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.text("ab1", max_size=2), v, max_size=3)
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(values, st.booleans())
def test_reads_what_pyyaml_reads(value, flow):
    text = yaml.safe_dump([value, value], default_flow_style=flow)
    assert parse_yaml(text, "f.yml").data == yaml.safe_load(text)


def test_merges_follow_pyyaml():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}"
    file = parse_yaml(text, "f.yml")
    assert (file.data, file.warnings) == (yaml.safe_load(text), [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[" * 100_000, "nest"),
        ("a: &a [*a]", "no anchor"),
        ("a:\n\tb: 1", "not tabs"),
        ("a: {{ var('x') }}", "Put quotes"),
        ("a: 1\n---\nb: 2", "second YAML document"),
        ("a: !!python/name:os.system x", "Invalid YAML"),
        ("a: \x01", "Invalid YAML"),
    ],
    ids=lambda value: value[:16],
)
def test_refusals_have_a_line(text, words):
    with pytest.raises(ProjectError) as raised:
        parse_yaml(text, "f.yml")
    assert words in str(raised.value)
    assert raised.value.line
