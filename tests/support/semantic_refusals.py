"""As in `refusals`, for semantic models, metrics and saved queries."""

import yaml

SPINE = {"models/metricflow_time_spine.sql": "select current_date as date_day"}
SOLD_ON = {"name": "sold_on", "type": "time", "type_params": {"time_granularity": "day"}}
AMOUNT = {"name": "amount", "agg": "sum"}
SALES = {
    "name": "sales",
    "model": "ref('a')",
    "defaults": {"agg_time_dimension": "sold_on"},
    "entities": [{"name": "sale", "type": "primary"}],
    "dimensions": [SOLD_ON],
    "measures": [AMOUNT],
}
SHOPS = {"name": "shops", "model": "ref('a')", "entities": [{"name": "shop", "type": "primary"}]}
REVENUE = {"name": "revenue", "label": "Revenue", "type": "simple", "type_params": {"measure": "amount"}}
DISABLED = {"config": {"enabled": False}}
MODELS = "models/s.yml"
METRICS = "models/m.yml"


def layer(models=(SALES,), metrics=(REVENUE,), spine=SPINE, queries=()):
    """Each entry is on a line of its own, the first on line 2."""

    def listed(section, entries):
        lines = [yaml.safe_dump(entry, default_flow_style=True, width=1000) for entry in entries]
        return "- ".join([f"{section}:\n", *lines]) if lines else f"{section}: []"

    return spine | {
        "models/a.sql": "select 1 as id",
        MODELS: listed("semantic_models", models),
        METRICS: listed("metrics", metrics),
        "models/q.yml": listed("saved_queries", queries),
    }


def sales(**changes):
    return layer(models=[SALES | changes])


def shops(**changes):
    return layer(models=[SALES, SHOPS | changes])


def revenue(**changes):
    return layer(metrics=[REVENUE | changes])


def second(kind, spine=SPINE, **params):
    metric = {"name": "second_one", "label": "Second", "type": kind, "type_params": params}
    return layer(metrics=[REVENUE, metric], spine=spine)


def cumulative(**params):
    return second("cumulative", measure="amount", cumulative_type_params=params)


def spine_of(granularity):
    entry = {
        "name": "days",
        "time_spine": {"standard_granularity_column": "d", "custom_granularities": [{"name": "term"}]},
        "columns": [{"name": "d", "granularity": granularity}, {"name": "term"}],
    }
    return {"models/days.sql": "select 1", "models/days.yml": yaml.safe_dump({"models": [entry]})}


def offset(spine=SPINE, **offsets):
    return second("derived", spine, expr="revenue", metrics=[{"name": "revenue", **offsets}])


REFUSED = {
    "metric name with a space": (revenue(name="net revenue"), f"{METRICS}:2", "cannot be named"),
    "metric name from a digit": (revenue(name="1st"), f"{METRICS}:2", "cannot be named"),
    "long metric name": (revenue(name="a" * 251), f"{METRICS}:2", "up to 250"),
    "metric name in capitals": (revenue(name="Revenue"), f"{METRICS}:2", "snake_case"),
    "metric of dbt 1.5": (
        layer(metrics=[{"name": "revenue", "calculation_method": "sum"}]),
        f"{METRICS}:2",
        "cannot have the key 'calculation_method'",
    ),
    "simple metric outside a model": (
        layer(metrics=[{"name": "revenue", "type": "simple", "agg": "sum"}]),
        f"{METRICS}:2",
        "has no measure",
    ),
    "metric without a label": (revenue(label=None), f"{METRICS}:2", "needs 'label'"),
    "type of a metric": (revenue(type="simpel"), f"{METRICS}:2", "Did you mean 'simple'?"),
    "disabled metric with a wrong key": (revenue(lable="R", **DISABLED), f"{METRICS}:2", "'label'?"),
    "simple metric without a measure": (revenue(type_params={}), f"{METRICS}:2", "needs 'measure'"),
    "ratio without a denominator": (second("ratio", numerator="revenue"), f"{METRICS}:3", "'denominator'"),
    "derived from nothing": (second("derived", expr="1"), f"{METRICS}:3", "needs 'metrics'"),
    "unknown measure": (revenue(type_params={"measure": "amont"}), f"{METRICS}:2", "'amount'?"),
    "measure of a disabled model": (sales(**DISABLED), f"{METRICS}:2", "no enabled semantic model"),
    "window without a count": (cumulative(window="week"), f"{METRICS}:3", "like '7 days'"),
    "window of an unknown unit": (cumulative(window="2 moons"), f"{METRICS}:3", "unit is unknown"),
    "window and grain": (cumulative(window="2 days", grain_to_date="month"), f"{METRICS}:3", "both"),
    "two offsets": (offset(offset_window="1 day", offset_to_grain="month"), f"{METRICS}:3", "both"),
    "one label twice": (layer(metrics=[REVENUE, REVENUE | {"name": "net"}]), f"{METRICS}:3", "'Revenue'"),
    "group of a metric": (revenue(config={"group": "money"}), METRICS, "no group 'money'"),
    "semantic model without a model": (sales(model=None), f"{MODELS}:2", "needs 'model'"),
    "aggregation": (sales(measures=[AMOUNT | {"agg": "avg"}]), f"{MODELS}:2", "the agg 'avg'"),
    "key of a measure": (sales(measures=[AMOUNT | {"filter": "a"}]), f"{MODELS}:2", "key 'filter'"),
    "one measure twice": (sales(measures=[AMOUNT, AMOUNT]), f"{MODELS}:2", "'amount' twice"),
    "count without expr": (sales(measures=[AMOUNT | {"agg": "count"}]), f"{MODELS}:2", "'expr'"),
    "no agg_time_dimension": (sales(defaults=None), f"{MODELS}:2", "no agg_time_dimension"),
    "unknown agg_time_dimension": (sales(defaults={"agg_time_dimension": "sold"}), f"{MODELS}:2", "'sold'"),
    "no primary entity": (sales(entities=[]), f"{MODELS}:2", "needs a primary entity"),
    "two primary entities": (
        sales(entities=[*SALES["entities"], *SHOPS["entities"]]),
        f"{MODELS}:2",
        "sale, shop",
    ),
    "reserved dimension": (shops(dimensions=[SOLD_ON | {"name": "day"}]), f"{MODELS}:3", "is reserved"),
    "dimension of two types": (
        shops(dimensions=[{"name": "sold_on", "type": "categorical"}]),
        f"{MODELS}:3",
        "conflicts with the dimension",
    ),
    "measure and dimension of one name": (
        shops(dimensions=[{"name": "amount", "type": "categorical"}]),
        f"{MODELS}:3",
        "conflicts with the measure",
    ),
    "no time spine": (layer(spine={}), f"{MODELS}:2", "needs a time spine"),
    "no time spine nor metric": (layer(metrics=[], spine={}), f"{MODELS}:2", "needs a time spine"),
    "time spine of months": (layer(spine=spine_of("month")), f"{MODELS}:2", "of days or finer"),
    "saved query without parameters": (layer(queries=[{"name": "q"}]), "models/q.yml:2", "'query_params'"),
}

PARSED = {
    "a whole layer": layer(queries=[{"name": "daily", "query_params": {"metrics": ["revenue"]}}]),
    "choices in capitals": layer(
        models=[SALES | {"measures": [AMOUNT | {"agg": "SUM"}]}], metrics=[REVENUE | {"type": "SIMPLE"}]
    ),
    "a choice from Jinja": sales(measures=[AMOUNT | {"agg": "{{ var('agg', 'sum') }}"}]),
    "time spine of hours": layer(spine=spine_of("hour")),
    "offset by a custom granularity": offset(spine_of("day"), offset_window="2 terms"),
    "window in capitals": cumulative(window="7 Days"),
    "shared entities and dimensions": shops(
        entities=[*SHOPS["entities"], {"name": "sale", "type": "foreign"}], dimensions=[SOLD_ON]
    ),
    "a named primary entity": sales(entities=[], primary_entity="sale"),
    "faults without any metric": layer(models=[SALES | {"defaults": None, "entities": []}], metrics=[]),
    "all disabled": layer(models=[SALES | DISABLED], metrics=[REVENUE | DISABLED], spine={}),
    "a disabled model's own metric": layer(
        models=[SALES | DISABLED | {"measures": [AMOUNT | {"create_metric": True}]}], metrics=[]
    ),
}
