"""Walks everything that a template can reach from its context, and finds nothing of the engine's."""

import types

import pytest
from jinja2 import Undefined

from minidbt.compile.inspector import Inspector
from minidbt.context.names import NAMES
from minidbt.errors import MinidbtError
from minidbt.session import Session
from minidbt.templating.functions import FUNCTIONS

FORBIDDEN = (
    "NodeContext",
    "Workspace",
    "Invocation",
    "Adapter",
    "Connection",
    "Environment",
    "Context",
    "PurePath",
)


def test_no_attribute_leads_to_the_engine(make_project):
    root = make_project({"models/a.sql": "select 1", "macros/m.sql": "{% macro m() %}{% endmacro %}"})
    workspace = Session(root)._loaded
    inspector = Inspector(workspace)
    context, sandbox = inspector.context(workspace.manifest.find("a")), workspace.templates.environment
    macro = context.lookup("m")
    reached = [(name, context.lookup(name)) for name in (*NAMES.run_time, *FUNCTIONS, "dbt", "shop")]
    reached += [("table", context.call("run_query", "select 1 as n")), ("get_macro", macro.get_macro())]
    seen = set()
    for path, value in reached:
        classes = {cls.__name__ for cls in type(value).__mro__}
        assert not isinstance(value, types.ModuleType | types.FrameType | types.CodeType), path
        assert not classes.intersection(FORBIDDEN), path
        if id(value) in seen or path.count(".") > 2 or isinstance(value, str | int | float | Undefined):
            continue
        seen.add(id(value))
        keys = list(value)[:40] if hasattr(type(value), "keys") else []
        names = [name for name in dir(value) if not name.startswith("_")]
        reached += [(f"{path}.{name}", sandbox.getattr(value, name)) for name in (*names, *map(str, keys))]
    inspector.close()
    assert len(seen) > 300


@pytest.mark.parametrize(
    "template",
    [
        "{{ run_query('select 1').to_csv('out.csv') }}",
        "{{ run_query('select 1').from_csv('profiles.yml') }}",
        "{{ run_query('select 1').print_csv(path='out.csv').x.y }}",
        "{{ modules.re.enum.sys.modules }}",
        "{{ ref._context.workspace }}",
        "{{ '{0._context.workspace}'.format(ref) }}",
        "{{ run_query('create table t as select 1') }}",
        "{{ run_query(\"copy (select 1) to 'out.csv'\") }}",
        "{{ adapter.create_schema(api.Relation.create(schema='s')) }}",
        "select 1; create table t as select 1",
    ],
)
def test_a_scratch_query_reaches_no_file_and_writes_nothing(make_project, monkeypatch, template):
    root = make_project({})
    monkeypatch.chdir(root)
    before = set(root.iterdir())
    with pytest.raises(MinidbtError):
        Session(root).query(template)
    assert set(root.iterdir()) == before


def test_show_cannot_write_through_a_template(make_project):
    root = make_project({"models/a.sql": "{% do run_query('create table t as select 1') %} select 1"})
    assert not Session(root).run("show", select="a").success
    assert not (root / "shop.duckdb").exists()
