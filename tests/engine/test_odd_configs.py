"""A config of the wrong shape gives an error with a file, and never ends the run as a fault of ours."""

import random

from minidbt.parse.configs import KNOWN_KEYS
from minidbt.session import Session

ROUNDS = 20
KEYS = sorted(KNOWN_KEYS | {"merge_update_set_expressions", "merge_update_condition", "plugin"})
VALUES = [
    "7",
    "true",
    "none",
    "''",
    "'x'",
    "[]",
    "['id']",
    "[[1]]",
    "[{'a': 1}]",
    "{'a': 1}",
    "{'a': [none]}",
]
KINDS = [
    "materialized='table'",
    "materialized='external'",
    "materialized='incremental', unique_key='id'",
    "materialized='incremental', unique_key='id', incremental_strategy='merge'",
    "materialized='incremental', incremental_strategy='microbatch', event_time='day', batch_size='year',"
    " begin='2025-01-01'",
]
QUERY = "select 1 as id, date '2025-06-01' as day"


def test_any_value_of_any_config_is_built_or_refused(make_project):
    chance, outcomes = random.Random(1), set()
    for _ in range(ROUNDS):
        odd = f"{{{{ config({{{chance.choice(KEYS)!r}: {chance.choice(VALUES)}}}) }}}}"
        snapshot = f"{{{{ config(strategy='check', check_cols='all', unique_key='id') }}}}{odd} {QUERY}"
        root = make_project({
            **{f"models/m{n}.sql": f"{{{{ config({kind}) }}}}{odd} {QUERY}" for n, kind in enumerate(KINDS)},
            "snapshots/s.sql": f"{{% snapshot s %}}{snapshot}{{% endsnapshot %}}",
            "tests/t.sql": f"{odd} {QUERY} where false",
        })  # fmt: skip
        session = Session(root)
        for _ in range(2):
            try:
                finished = session.run("build")
            except Exception as error:
                raise AssertionError(odd) from error
            problems = [finished.error, *(result.error for result in finished.results)]
            assert all(problem.path for problem in problems if problem), odd
            assert not any("failed unexpectedly" in problem.message for problem in problems if problem), odd
            outcomes.add(finished.success)
    assert outcomes == {True, False}
