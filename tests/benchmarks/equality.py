"""Whether two tools left the same results in their copies of a project."""

import json
import re

import duckdb


def difference(ours, theirs, command):
    """The first one, or None."""
    for look in {"parse": [graph], "compile": [graph, compiled], "build": [statuses, contents]}[command]:
        mine, other = look(ours), look(theirs)
        if not other:
            return f"{look.__name__}: there is nothing to compare"
        for key in sorted(mine.keys() | other.keys()):
            if mine.get(key) != other.get(key):
                return f"{look.__name__} of {key}: {mine.get(key)} against {other.get(key)}"
    return None


def _artifact(root, name):
    return json.loads((root / "target" / name).read_text())


def graph(root):
    return {
        key: (sorted(node["depends_on"]["nodes"]), node["config"]["materialized"], node["relation_name"])
        for key, node in _artifact(root, "manifest.json")["nodes"].items()
    }


def compiled(root):
    """Of the models, but for white space. The built-in tests are worded differently."""
    nodes = _artifact(root, "manifest.json")["nodes"]
    return {key: re.sub(r"\s", "", nodes[key]["compiled_code"]) for key in nodes if key.startswith("model.")}


def statuses(root):
    results = _artifact(root, "run_results.json")["results"]
    return {result["unique_id"]: (result["status"], result["failures"] or 0) for result in results}


def contents(root):
    (path,) = root.glob("*.duckdb")
    found = {}
    with duckdb.connect(str(path), read_only=True) as database:
        listing = "select table_schema || '.' || table_name, table_type from information_schema.tables"
        for name, kind in database.execute(listing).fetchall():
            columns = [column[:2] for column in database.execute(f"describe {name}").fetchall()]
            rows = f"select count(*), sum(md5_number_lower(t::varchar)) from {name} t"
            found[name] = (kind, columns, database.execute(rows).fetchall())
    return found
