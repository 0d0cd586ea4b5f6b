"""`docs generate`: catalog.json, and one page that holds all that it shows."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

from minidbt.artifacts.descriptions import Descriptions
from minidbt.artifacts.files import encode, metadata, write_file
from minidbt.context.workspace import Invocation
from minidbt.errors import DatabaseError
from minidbt.resources.dbt_shape import node_dict
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import (
    DataTest,
    Exposure,
    Function,
    Group,
    Json,
    Macro,
    Model,
    Node,
    RefableNode,
    SemanticNode,
    Source,
    UnitTest,
    is_generic_test,
)
from minidbt.resources.project import Project
from minidbt.resources.results import NodeResult
from minidbt.resources.secrets import Secrets
from minidbt.resources.signatures import signature_facts

_PAGE_PARTS = Path(__file__).parent / "page"
# The properties and configs that a node's page shows as they were written, in this order.
_SHOWN_KEYS = (
    "label", "type", "maturity", "url", "loader", "loaded_at_field", "deprecation_date", "unique_key",
    "incremental_strategy", "strategy", "where", "group", "type_params", "filter", "query_params",
    "entities", "dimensions", "measures", "given", "expect", "meta",
)  # fmt: skip
_SCRIPTS = ("elements.js", "lineage.js", "views.js", "main.js")


def generate_docs(
    project: Project,
    manifest: Manifest,
    catalog: Json,
    results: Iterable[NodeResult],
    invocation: Invocation,
    secrets: Secrets,
) -> Path:
    """Write catalog.json, from what `read_catalog` gave, and index.html. Gives the page's path.

    If the catalog lists errors, they are raised after both files are written.
    """
    catalog = {"metadata": metadata(project, "catalog/v1", invocation)} | catalog
    write_file(project.target_path / "catalog.json", encode(catalog))
    data = _page_data(project, manifest, catalog, results, secrets)
    page = write_file(project.target_path / "index.html", _page(project.name, data).encode())
    if errors := catalog["errors"]:
        raise DatabaseError(
            "\n".join(["Some schemas could not be read.", *errors]),
            hint="The catalog and the page were written without them.",
        )
    return page


def _page_data(
    project: Project, manifest: Manifest, catalog: Json, results: Iterable[NodeResult], secrets: Secrets
) -> Json:
    """All that the page's scripts show, with descriptions as HTML and secrets hidden."""
    compiled = {result.unique_id: result.compiled_sql for result in results}
    tables = catalog["nodes"] | catalog["sources"]
    descriptions = Descriptions(project)

    def html(text: object) -> str:
        return descriptions.html(secrets.mask_code(text))

    entries = [
        _entry(node, tables.get(key), compiled.get(key))
        for key, node in manifest.nodes.items()
        if node.kind not in ("operation", "group")
    ]
    entries += [_macro_entry(macro) for macro in manifest.macros.values()]
    for entry in entries:
        for described in (entry, *entry["columns"]):
            described["description"] = html(described["description"])
        if secrets:
            entry.update({key: secrets.mask_code(entry.get(key)) for key in ("facts", "compiled")})
    overview = manifest.docs.get(f"doc.{project.name}.__overview__")
    return {
        "project": project.name,
        "target": f"{project.target.name} ({manifest.adapter_type})",
        "generated": catalog["metadata"]["generated_at"],
        "overview": html(overview and overview.contents),
        "errors": catalog["errors"] or [],
        "entries": [{key: value for key, value in entry.items() if value} for entry in entries],
    }


def _page(title: str, data: Json) -> str:
    def part(name: str) -> str:
        return (_PAGE_PARTS / name).read_text(encoding="utf-8")

    script = "\n".join(map(part, _SCRIPTS))
    return Template(part("page.html")).substitute(
        title=escape(title),
        style=part("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        # Escaped, so that a `</script>` in the project's text cannot end the element that holds the data.
        data=encode(data).decode().replace("<", "\\u003c"),
    )


def _entry(node: Node, table: Json | None, compiled: str | None) -> Json:
    """A node as the page's scripts read it. `table` is its part of the catalog."""
    entry = {
        "id": node.unique_id,
        "kind": node.kind,
        "name": node.label,
        "package": node.package,
        "folder": _folder(node),
        "hidden": not node.config.docs.show,
        "description": node.description,
        "tags": node.tags,
        "parents": node.parents,
        "macros": node.macros,
        "facts": _facts(node),
        "columns": _columns(node, table),
        "code": None if is_generic_test(node) else node.raw_code,
        "compiled": compiled,
    }
    if isinstance(node, DataTest) and node.test:
        owner = node.attached_node
        if not owner and node.parents:
            owner = node.parents[-1]
        entry["test"] = {"name": node.test.name, "column": node.test.column_name, "on": owner}
    return entry


def _folder(node: Node) -> list[str]:
    """Where the page's tree shows a node: a source under its source's name, any other under its folders."""
    if isinstance(node, Source):
        return [node.source_name]
    return node.original_file_path.split("/")[1:-1]


def _facts(node: Node) -> Json:
    """What heads a node's page. A value that is not text is shown as JSON."""
    facts: Json = {"Relation": node.relation_name}
    if isinstance(node, Model):
        facts["Materialized"] = node.materialized
        facts["Access"] = node.config.access
        facts["Contract"] = "enforced" if node.has_contract else None
        facts["Latest version"] = node.latest_version
    elif isinstance(node, DataTest):
        facts["Severity"] = node.config.severity
        if node.test:
            facts["Arguments"] = {key: value for key, value in node.test.kwargs.items() if key != "model"}
    elif isinstance(node, Function):
        facts |= {_title(key): text for key, text in signature_facts(node).items()}
    elif isinstance(node, Source):
        freshness = node.config.freshness
        for title, limit in (("Warn after", freshness.warn_after), ("Error after", freshness.error_after)):
            if limit and limit.count:
                facts[title] = f"{limit.count} × {limit.period}"
    properties = {"group": node.group} | _properties(node)
    for key in _SHOWN_KEYS:
        facts[_title(key)] = properties.get(key) or node.raw_config.get(key)
    owner = properties.get("owner")
    if isinstance(owner, dict):
        facts["Owner"] = ", ".join(str(value) for value in owner.values() if value)
    facts["File"] = node.file
    return {label: value for label, value in facts.items() if value}


def _properties(node: Node) -> Json:
    """The properties that only this kind of node has, under their names in YAML."""
    match node:
        case RefableNode():
            return {"deprecation_date": node.deprecation_date}
        case Source():
            return {"loader": node.loader}
        case Exposure():
            # `node.owner` has the name and the email in the order in which the user wrote them.
            return node_dict(node) | {"owner": node.owner}
        case Group():
            return {"owner": node.owner}
        case UnitTest():
            return node_dict(node)
        case SemanticNode():
            return node.definition
    return {}


def _title(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _columns(node: Node, table: Json | None) -> list[Json]:
    """The warehouse's columns in its order, and then those that are only documented."""
    documented = {name.lower(): column for name, column in node.columns.items()}
    columns = []
    in_warehouse = table["columns"] if table else {}
    for name, found in in_warehouse.items():
        column = documented.pop(name.lower(), None)
        description = (column and column.description) or found["comment"]
        columns.append({"name": name, "type": found["type"], "description": description})
    for column in documented.values():
        declared = {"name": column.name, "type": column.data_type, "description": column.description}
        columns.append(declared | {"missing": bool(table)})
    return columns


def _macro_entry(macro: Macro) -> Json:
    return {
        "id": macro.unique_id,
        "kind": "macro",
        "name": macro.name,
        "package": macro.package,
        "description": macro.description,
        "facts": {"File": macro.file},
        "columns": [
            {"name": str(item.get("name")), "type": item.get("type"), "description": item.get("description")}
            for item in macro.arguments
        ],
        "code": macro.source,
    }
