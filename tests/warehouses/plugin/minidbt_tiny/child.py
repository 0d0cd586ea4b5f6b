"""An adapter that extends another, as Redshift's would extend PostgreSQL's."""

from minidbt.adapters.duckdb.adapter import DuckDB


class DuckChild(DuckDB):
    type = "duck_child"
    own_materializations = ("view",)
