"""External models: rows in files, and a view that reads them."""

from __future__ import annotations

from contextlib import ExitStack

from minidbt.adapters.base.external_files import ExternalFiles
from minidbt.adapters.base.relation import Relation
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing, while_parsing
from minidbt.errors import ProjectError
from minidbt.materialize.contracts import run_sql_header
from minidbt.materialize.lifecycle import rebuilding, replace_relation, run_main
from minidbt.materialize.preconditions import sources_behind
from minidbt.materialize.staging import own_query
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


@fails_while_parsing
def materialization_external_default(context: RunContext) -> Json:
    adapter = context.adapter
    files = _files(context)
    for source in sources_behind(context):
        if (read := adapter.relation_of(source).external) and files.is_read_by(read):
            raise ProjectError(
                f"The model would write {files.location}, which is in the source {source.label} that it is "
                "made from.",
                hint="Give it another location.",
            )
    if context.node.language == "sql" and files.is_read_in(context.connection, context.lookup("sql")):
        message = f"The model would write {files.location}, which it is made from."
        raise ProjectError(message, hint="Give it another location. To read its own rows, use {{ this }}.")
    target = context.this.incorporate(type="view")
    # The old file comes back if the transaction does not commit.
    with ExitStack() as until_committed, rebuilding(context, target, until_committed.close):
        with own_query(context) as sql:
            if context.node.has_contract:
                context.call("get_assert_columns_equivalent", sql)
            else:
                run_sql_header(context)
            reading = until_committed.enter_context(files.replaced(context.connection, sql))

        def create(relation: Relation) -> None:
            run_main(context, adapter.create_view_sql(relation, reading, {}))

        replace_relation(context, target, create, one_statement=True)
    return {"relations": [target]}


@while_parsing(gives="")
def register_upstream_external_models(context: RunContext) -> str:
    """Views for the unselected external models that this run reads: a database in memory has lost them."""
    adapter = context.adapter
    nodes = context.workspace.manifest.nodes
    selected = context.invocation.selected
    waiting = [nodes[unique_id] for unique_id in selected]
    seen = set(selected)
    while waiting:
        for node in [nodes[parent] for parent in waiting.pop().parents if parent not in seen]:
            seen.add(node.unique_id)
            if node.is_ephemeral:
                waiting.append(node)
            elif node.materialized == "external":
                view = adapter.relation_of(node).incorporate(type="view")
                reading = _files(context.for_node(node)).existing_sql(context.connection)
                context.call("create_schema", view.without_identifier())
                context.send(adapter.create_view_sql(view, reading, {}))
                context.invocation.relations.add(adapter, view)
    context.connection.commit()
    return ""


def _files(context: RunContext) -> ExternalFiles:
    def render(text: str) -> str:
        return context.render(text).text if "{" in text else text

    return context.adapter.external_files(context.node, render)


MACROS = builtins(materialization_external_default, register_upstream_external_models, dispatched=False)
