"""`minidbt init`: a small DuckDB project that builds at once."""

from __future__ import annotations

import json
import re
from pathlib import Path

from minidbt.errors import UsageError

_PROJECT = """\
name: {name}
version: "1.0.0"
profile: {profile}

clean-targets: [target, dbt_packages]

models:
  {name}:
    staging:
      +materialized: view
    marts:
      +materialized: table
"""
_PROFILE = """\
{profile}:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: dev.duckdb
      threads: 4
"""
_FILES = {
    ".gitignore": ".env\ntarget/\ndbt_packages/\nlogs/\n*.duckdb\n*.duckdb.wal\n",
    "seeds/raw_orders.csv": """\
id,customer,ordered_on,status,cents
1,C-101,2024-03-01,shipped,1850
2,C-102,2024-03-01,shipped,4200
3,C-101,2024-03-04,returned,990
4,C-103,2024-03-05,placed,2575
5,C-101,2024-03-08,placed,1200
""",
    "models/staging/stg_orders.sql": """\
select
    id as order_id,
    customer as customer_id,
    ordered_on,
    status,
    cents * 0.01 as amount
from {{ ref('raw_orders') }}
""",
    "models/marts/customers.sql": """\
select
    customer_id,
    min(ordered_on) as first_ordered_on,
    count(*) as orders,
    sum(amount) as spent
from {{ ref('stg_orders') }}
where status != 'returned'
group by customer_id
""",
    "models/schema.yml": """\
version: 2

models:
  - name: stg_orders
    description: One row for each order.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [placed, shipped, returned]

  - name: customers
    description: One row for each customer, with what they bought and kept.
    columns:
      - name: customer_id
        data_tests: [unique, not_null]
""",
}


def check_name(parent: Path, name: str) -> None:
    """Raise unless it can name a project, and a new or empty folder in `parent`."""
    if name == "dbt":
        raise UsageError("'dbt' is the package of the built-in macros.", hint="Choose another name.")
    if not name.isidentifier():
        better = re.sub(r"\W+", "_", name).strip("_0123456789") or "my_project"
        hint = f"Use letters, digits and underscores, starting with a letter: {better}"
        raise UsageError(f"'{name}' cannot be a project's name.", hint=hint)
    root = parent / name
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise UsageError(f"'{name}' already exists, and was left as it is.", hint="Choose another name.")


def create_project(parent: Path, name: str, profile: str | None = None, with_profile: bool = True) -> Path:
    """In a new or empty folder `name`. With `profile`, the project uses that existing one."""
    check_name(parent, name)
    root = (parent / name).absolute()
    names = {"name": _scalar(name), "profile": _scalar(profile or name)}
    files = {"dbt_project.yml": _PROJECT.format(**names), **_FILES}
    if with_profile and not profile:
        files["profiles.yml"] = _PROFILE.format(**names)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("x", encoding="utf-8") as file:
            file.write(text)
    return root


def _scalar(text: str) -> str:
    plain = text.isidentifier() and text.lower() not in ("true", "false", "yes", "no", "on", "off", "null")
    return text if plain else json.dumps(text, ensure_ascii=False)
