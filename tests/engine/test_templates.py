import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidbt.compile.sql_text import split_for_ctes, without_final_semicolon
from minidbt.errors import TemplateError
from minidbt.templating.tags import find_blocks
from minidbt.templating.templates import MISSING, Templates

TEMPLATES = Templates()
NAMES = {"x": "X", "items": [1, 2], "row": {"a": {"b": 1}}}

text = st.text(" \n\r\t'\"ab;}%#-雪", max_size=6)
trim = st.sampled_from(["", "-"])
expression = st.sampled_from([
    "x", "'a'", '"b}}"', "'a' 'b'", r"'it\'s'", "'%}'", "{'k': {'j': 'v'}}['k']['j']", "x ~\n 'two\nlines'",
    "row['a'].b", "'a' if x is equalto 'X' else 'b'", "'-'.join(['a', 'b'])", "'a' in 'abc'", "''", "unknown",
])  # fmt: skip
output = st.builds("{{{{{} {} {}}}}}".format, trim, expression, trim)
comment = st.builds("{{#{} it's {{{{ {}#}}".format, trim, trim)
raw = st.just("{% raw %} {{ ' {% endraw %}")


def blocks(inner):
    heads = st.sampled_from(
        [("if x == 'X'", "endif"), ("for i in items", "endfor"), ("filter upper", "endfilter")]
    )
    return st.builds(
        lambda head, a, b, body, c, d: f"{{%{a} {head[0]} {b}%}}{body}{{%{c} {head[1]} {d}%}}",
        heads, trim, trim, st.lists(inner, max_size=3).map("".join), trim, trim,
    )  # fmt: skip


templates = st.lists(st.recursive(text | output | comment | raw, blocks, max_leaves=6), max_size=4).map(
    "".join
)


def lookup(name):
    return NAMES.get(name, MISSING)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(templates, output)
def test_sharing_code_between_templates_changes_no_output(source, last):
    source += last
    assert TEMPLATES.render(source, lookup).text == jinja2.Template(source).render(NAMES)


def test_each_output_line_maps_to_its_source_line():
    source = "{% set n = 1 %}\n{# a\nb #}\nselect\n{%- for i in items %}\n  c{{ i }},\n{%- endfor %}"
    source += "\n  {{ 'm\\nn' }}\nfrom t"
    rendered = TEMPLATES.render(source, lookup)
    lines = {
        text.strip(): rendered.source_line(n) for n, text in enumerate(rendered.text.split("\n"), 1) if text
    }
    assert lines == {"select": 4, "c1,": 6, "c2,": 6, "m": 8, "n": 8, "from t": 9}


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("a\nb\n{{ nope.x }}", 3, "'nope' is undefined"),
        ("a\n{% if %}\n", 2, "Invalid Jinja"),
        ("{{ 'a' }}\n{% for i in items %}\n{{ 1 / 0 }}{% endfor %}", 3, "ZeroDivisionError"),
        ("{{ range(10 ** 9) | list }}", 1, "Range too big"),
        ("{{ 'a' * 10 ** 10 }}", 1, "too large"),
        ("{{ 9 ** (9 ** 9) }}", 1, "too large"),
        ("{{ x.__class__.__mro__ }}", 1, "unsafe"),
    ],
)
def test_errors_name_their_line(source, line, words):
    with pytest.raises(TemplateError) as raised:
        TEMPLATES.render(source, lookup)
    assert (raised.value.line, words in raised.value.message) == (line, True)


def test_deep_nesting_is_refused():
    with pytest.raises(TemplateError, match="Invalid Jinja"):
        TEMPLATES.render("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", lookup)


def test_blocks_in_comments_and_strings_are_not_blocks():
    source = "{# {% macro no() %} #}\n{% macro yes() %}{{ '{% endmacro %}' }}{% endmacro %}"
    source += "\nit's {% test t(m) %}{% endtest %}"
    assert [(b.kind, b.name, b.line) for b in find_blocks(source, "m.sql", ("macro", "test"))] == [
        ("macro", "yes", 2),
        ("test", "t", 3),
    ]


@pytest.mark.parametrize(
    ("sql", "kept"),
    [
        ("select 1;", "select 1"),
        ("select 1; -- done;\n;", "select 1 -- done;\n"),
        ("select 'a; -- b'", "select 'a; -- b'"),
        ("select 1 -- it's over;", "select 1 -- it's over;"),
    ],
)
def test_only_a_final_semicolon_is_dropped(sql, kept):
    assert without_final_semicolon(sql) == kept


def test_ctes_go_after_a_leading_with():
    assert "X".join(split_for_ctes("/* with */ WITH RECURSIVE a as")) == "/* with */ WITH RECURSIVE X, a as"
    assert "X".join(split_for_ctes("-- with\nselect 1")) == "with X -- with\nselect 1"
