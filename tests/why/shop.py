"""A few small seeds, and a way to put one test on each of many models."""

import re

import yaml

SEEDS = {
    "seeds/people.csv": (
        "id,name,town_code,born\n1,Ada,LU,1990-01-01\n2,Bo,PO,1991-02-03\n3,O'Cy,ZZ,\n4,Di,,1993-04-05\n"
    ),
    "seeds/towns.csv": "code,town,land\nLU,Lund,se\nPO,Porto,pt\nOS,,no\n",
    "seeds/pauses.csv": (
        "id,minutes,began,ended\n1,30,2024-01-01,2024-01-02\n2,3000,2024-01-01,2024-01-03\n"
        "3,45,2024-02-01,2024-01-04\n"
    ),
    "seeds/lands.csv": "land,title\nse,Sweden\npt,Portugal\n",
    "seeds/twice.csv": "code,town\nLU,Lund\nPO,Porto\nOS,Oslo\nLU,Lunda\n",
    "seeds/sales.csv": (
        "id,person_id,state,amount,note\n"
        '10,1,paid,5.5,"two\nlines"\n11,1,refunded,7,\n12,2,paid,3,\n13,2,Payed,-4,\n14,9,paid,1,\n'
    ),
}  # fmt: skip

TEST_MACROS = """
{% test unique_together(model, combination_of_columns) %}
with validation_errors as (
    select {{ combination_of_columns | join(', ') }} from {{ model }}
    group by {{ combination_of_columns | join(', ') }} having count(*) > 1
)
select * from validation_errors
{% endtest %}

{% test at_least(model, column_name, bound) %}
with chosen as (select * from {{ model }}),
wrong as (select * from chosen where 1 = 2 or not {{ column_name }} >= {{ bound }})
select * from wrong
{% endtest %}

{% test expect_column_values_to_be_in_set(model, column_name, value_set) %}
select * from {{ model }} where {{ column_name }} not in ('{{ value_set | join("', '") }}')
{% endtest %}

{% test expect(model, column_name, holds) %}
with judged as (select {{ column_name }} {{ holds }} as verdict from {{ model }})
select * from judged where not (verdict = true)
{% endtest %}
"""


def model(name, sql, column, test):
    """The files of a model with one test, named `check_<name>`. In `sql`, `@x` is short for a ref to x."""
    kind, arguments = (test, {}) if isinstance(test, str) else next(iter(test.items()))
    arguments = dict(arguments)
    entry = {kind: {"name": f"check_{name}", "config": arguments.pop("config", {})}}
    entry[kind]["arguments"] = arguments | ({"column_name": column} if column else {})
    return {
        f"models/{name}.sql": re.sub(r"@(\w+)", r"{{ ref('\1') }}", sql),
        f"models/{name}.yml": yaml.safe_dump({"models": [{"name": name, "data_tests": [entry]}]}),
    }


def build(session):
    for command in ("seed", "run"):
        session.run(command)
    assert [result.message for result in session.results.values() if result.status != "success"] == []
    return session
