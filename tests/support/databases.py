"""Read a DuckDB or SQLite file as another client would."""

import hashlib
import json
import math
import sqlite3
from contextlib import closing

import duckdb

DATABASE_ERRORS = (duckdb.Error, sqlite3.Error)
ROWS_KEPT = 200  # larger relations are compared by count and digest


def is_duckdb(path):
    if not path.exists():
        return path.suffix == ".duckdb"
    with path.open("rb") as file:
        return file.read(12).endswith(b"DUCK")


def connect(path):
    if not is_duckdb(path):
        return closing(sqlite3.connect(path, isolation_level=None))
    database = duckdb.connect(str(path), config={"autoinstall_known_extensions": False})
    database.execute("set TimeZone = 'UTC'")
    database.execute("set file_search_path = ?", [str(path.parent)])
    return closing(database)


def query(path, sql):
    with connect(path) as database:
        return database.execute(sql).fetchall()


def execute_script(path, sql):
    with connect(path) as database:
        (database.executescript if isinstance(database, sqlite3.Connection) else database.execute)(sql)


def plain(value):
    """A JSON value; floats keep nine digits, since parallel sums differ in the last few."""
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, bool | int | str) else str(value)


def relations(root, ignored_columns=()):
    """Every relation in a project's database files, with its kind, column types and rows."""
    found = {}
    for path in sorted([*root.rglob("*.duckdb"), *root.glob("*.db")]):
        listing = (
            "select table_schema, table_name, table_type from information_schema.tables"
            if is_duckdb(path)
            else "select 'main', name, type from sqlite_master where type in ('table', 'view')"
        )
        with connect(path) as database:
            for schema, name, kind in database.execute(listing).fetchall():
                try:
                    content = _describe(database, schema, name, ignored_columns)
                except DATABASE_ERRORS:
                    content = {"rows": "unreadable"}
                found[f"{path.stem}.{schema}.{name}"] = {"kind": kind.lower(), **content}
    return found


def _describe(database, schema, name, ignored):
    relation = _quote(schema, name)
    if isinstance(database, sqlite3.Connection):
        columns = [c[1:3] for c in database.execute(f"pragma table_info({_quote(name)})")]
        reads = [_quote(column) for column, _ in columns]
    else:
        columns = [c[:2] for c in database.execute(f"describe {relation}").fetchall()]
        reads = [_quote(column) + ("::varchar" if "TIME ZONE" in kind else "") for column, kind in columns]
    # Of an ignored column, only whether it is null is compared.
    select = [f"{r} is null" if c in ignored else r for (c, _), r in zip(columns, reads, strict=True)]
    fetched = database.execute(f"select {', '.join(select)} from {relation}").fetchall()
    rows = sorted(json.dumps([plain(value) for value in row], ensure_ascii=False) for row in fetched)
    digest = f"{len(rows)} rows, {hashlib.sha256(str(rows).encode()).hexdigest()[:16]}"
    return {"columns": [" ".join(c) for c in columns], "rows": rows if len(rows) <= ROWS_KEPT else digest}


def _quote(*parts):
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)
