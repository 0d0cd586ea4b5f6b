"""Random projects, each with one planted fault whose place is known.

Orders, customers and payments each flow through random harmless steps, which are packed at random into
subqueries, CTEs and models. The seeds also hold decoys: bad rows that a filter removes before the test.
"""

import random
from dataclasses import dataclass

import yaml

KINDS = ("grouping", "fan_out", "outer_join", "union_overlap", "filter", "expression", "input")
MARK = "/* planted */"
STATES = ["placed", "shipped", "returned"]


@dataclass
class Planted:
    files: dict
    cause: str
    origin: str
    file: str
    line: int


class Flow:
    """A relation on its way through the project. `names` maps what each column means to its name now."""

    def __init__(self, project, seed, key, names):
        self.project, self.random, self.key, self.names = project, project.random, key, dict(names)
        through_source = self.random.random() < 0.25
        self.table = f"{{{{ source('raw', '{seed}') }}}}" if through_source else f"{{{{ ref('{seed}') }}}}"
        self.ctes = []
        self.repeats = None  # "exact" or "differing", once a planted fault has repeated the key

    def __getitem__(self, meaning):
        return self.names[meaning]

    def columns(self, prefix="", **changed):
        return ", ".join(
            f"{changed[meaning]} as {name}" if meaning in changed else prefix + name
            for meaning, name in self.names.items()
        )

    def all(self, prefix=""):
        return self.random.choice([f"{prefix}*", self.columns(prefix)])

    def read(self, alias="t"):
        return f"{self.table} {self.random.choice(['as ', ''])}{alias}"

    def then(self, sql, how=None):
        project = self.project
        choices = ["cte", "cte", "model"] + ["subquery"] * (self.table.count("(") < 3)
        how = how or self.random.choice(choices)
        if how == "subquery":
            self.table = f"(\n{sql}\n)"
        elif how == "cte":
            self.table = project.name("step")
            self.ctes.append((self.table, sql))
        else:
            self.table = f"{{{{ ref('{project.add_model(self.ctes, sql)}') }}}}"
            self.ctes = []

    def named(self):
        """Make it safe to read twice."""
        if self.table.startswith("("):
            self.then(f"select {self.all()} from {self.read()}", self.random.choice(["cte", "model"]))

    def finish(self):
        name = self.project.add_model(self.ctes, f"select {self.all()} from {self.read()}", stored=True)
        self.table, self.ctes = f"{{{{ ref('{name}') }}}}", []
        return name

    def wander(self, most=3):
        for _ in range(self.random.randint(0, most)):
            steps = [self.rename, self.star, self.window, self.keep_all, self.cast, self.split, self.tidy]
            steps += [self.distinct, self.regroup] * (self.repeats != "exact")
            steps += [self.first_of_each] * (self.repeats is None)
            steps += [self.star_modifiers, self.qualify] * (self.project.engine == "duckdb")
            self.random.choice(steps)()

    def rename(self):
        new = {m: self.project.name(m) if self.random.random() < 0.6 else n for m, n in self.names.items()}
        order = self.random.sample(list(new), len(new)) if self.random.random() < 0.3 else list(new)
        items = ",\n    ".join(f"t.{self[meaning]} as {new[meaning]}" for meaning in order)
        self.names = {meaning: new[meaning] for meaning in order}
        self.then(f"select\n    {items}\nfrom {self.read()}")

    def star(self):
        self.then(f"select * from {self.read()}")

    def add(self, meaning, expression):
        name = self.project.name(meaning)
        sql = f"select {self.all('t.')}, {expression} as {name} from {self.read()}"
        self.names[name] = name
        self.then(sql)
        return name

    def window(self):
        some = self.random.choice(list(self.names.values()))
        call = self.random.choice(["count(*)", f"max({self[self.key]})", f"min({some})"])
        self.add("seen", f"{call} over (partition by {some})")

    def keep_all(self):
        self.then(f"select {self.all()} from {self.read()}\nwhere coalesce({self[self.key]}, 0) < 100000")

    def cast(self):
        key = self[self.key]
        self.then(f"select {self.columns(**{self.key: f'cast({key} as bigint)'})} from {self.read()}")

    def tidy(self):
        texts = [meaning for meaning in ("state", "region", "name") if meaning in self.names]
        forms = [
            "lower({0})",
            "trim({0})",
            "cast({0} as text)",
            "case when {0} = 'zz' then 'placed' else {0} end",
        ]
        changed = {meaning: self.random.choice(forms).format(self[meaning]) for meaning in texts}
        self.then(f"select {self.columns(**changed)} from {self.read()}")

    def split(self, overlap=False):
        self.named()
        key, edge = self[self.key], self.random.randint(3, 7)
        union = f"union all {MARK}" if overlap else self.random.choice(["union all", "union all", "union"])
        union = "union all" if self.repeats == "exact" else union
        self.then(
            f"select {self.all()} from {self.read()} where {key} <= {edge}\n{union}\n"
            f"select {self.all()} from {self.read()} where {key} {'>=' if overlap else '>'} {edge}"
        )
        self.repeats = "exact" if overlap else self.repeats

    def distinct(self):
        self.then(f"select distinct {self.all()} from {self.read()}")

    def regroup(self):
        numbers = ", ".join(str(n + 1) for n in range(len(self.names)))
        keys = self.random.choice([self.columns(), numbers, *["all"] * (self.project.engine == "duckdb")])
        self.then(f"select {self.columns()} from {self.read()}\ngroup by {keys}")

    def first_of_each(self):
        rank = f"row_number() over (partition by {self[self.key]} order by {self[self.key]})"
        if self.project.engine == "duckdb" and self.random.random() < 0.6:
            self.then(f"select {self.all()} from {self.read()}\nqualify {rank} = 1")
        else:
            name = self.add("nth", rank)
            del self.names[name]
            self.then(f"select {self.columns()} from {self.read()} where {name} = 1")

    def qualify(self):
        self.then(f"select * from {self.read()} qualify count(*) over (partition by {self[self.key]}) < 500")

    def star_modifiers(self):
        name = self.add("spare", "1")
        del self.names[name]
        key = self[self.key]
        self.then(f"select * exclude ({name}) replace ({key} + 0 as {key}) from {self.read()}")

    def join(self, other, mine, theirs, taken, kind=None, mark=""):
        """Add the columns `taken` of another flow."""
        kind = kind or self.random.choice(["join", "left join", "inner join", "left outer join"])
        condition = f"on o.{other[theirs]} = t.{self[mine]}"
        if self.random.random() < 0.4 and self[mine] not in set(other.names.values()) - {other[theirs]}:
            items = ", ".join(f"{n} as {self[mine]}" if m == theirs else n for m, n in other.names.items())
            other.names[theirs] = self[mine]
            other.then(f"select {items} from {other.read()}")
            condition = f"using ({self[mine]})"
        added = {meaning: self.project.name(meaning) for meaning in taken}
        items = "".join(f", o.{other[meaning]} as {name}" for meaning, name in added.items())
        tables = [self.read("t"), other.read("o")]
        if kind == "join" and not mark and self.random.random() < 0.4:
            tables.reverse()
        sql = f"select {self.all('t.')}{items}\nfrom {tables[0]}\n{kind} {mark} {tables[1]} {condition}"
        self.ctes += other.ctes
        self.names |= added
        self.repeats = self.repeats or other.repeats
        self.then(sql)


class RandomProject:
    def __init__(self, seed, engine):
        self.random, self.engine, self.kind = random.Random(seed), engine, KINDS[seed % len(KINDS)]
        self.files, self.count, self.place = {}, 0, None

    def name(self, stem):
        self.count += 1
        return f"{stem}_{self.count}"

    def add_model(self, ctes, sql, stored=False):
        name = self.name("model")
        how = self.random.choice(["table", "view"] + ["ephemeral"] * (not stored))
        definitions = ",\n\n".join(f"{cte} as (\n{body}\n)" for cte, body in ctes)
        text = f"{{{{ config(materialized='{how}') }}}}\n{{# {name} #}}\n"
        text += f"with {definitions}\n\n{sql}\n" if ctes else f"{sql}\n"
        self.files[f"models/{name}.sql"] = text
        if MARK in text:
            origin = next((f"{name}.{cte}" for cte, body in ctes if MARK in body), name)
            self.place = origin, f"models/{name}.sql", text[: text.index(MARK)].count("\n") + 1
        return name

    def write_seed(self, name, header, rows, bad=None):
        if bad:
            at = self.random.randint(0, len(rows)) if bad[0] not in [row[0] for row in rows] else len(rows)
            rows = [*rows[:at], bad, *rows[at:]]
            self.place = name, f"seeds/{name}.csv", at + 2
        self.files[f"seeds/{name}.csv"] = "".join(",".join(map(str, row)) + "\n" for row in [header, *rows])

    def write_seeds(self, variant):
        pick = self.random.choice
        customers = [[n, f"name{n}", "abc"[n % 3], n % 2] for n in range(1, 13)]
        orders = [[n, n % 12 + 1, STATES[n % 3], pick([5, 7.5, 20]), 0] for n in range(1, 31)]
        decoys = [[1, 1, "placed", 1, 1], [91, 77, "payed", 1, 1], [92, 2, "", 1, 1]]
        bad = {
            "order twice": [4, 2, "placed", 9, 0],
            "no state": [40, 2, "", 9, 0],
            "odd state": [40, 2, "payed", 9, 0],
            "orphan": [40, 77, "placed", 9, 0],
        }
        header = ["id", "customer_id", "state", "amount", "is_test"]
        self.write_seed("orders", header, decoys + orders, bad.get(variant))
        twice = [5, "other", "a", 1] if variant == "customer twice" else None
        self.write_seed("customers", ["id", "name", "region_code", "tier"], customers, twice)
        paid = [(n, method) for n in range(1, 31) for method in ["card", "cash"][: 1 + (n % 4 == 0)]]
        payments = [[at, n, method, at % 7 + 1] for at, (n, method) in enumerate(paid, 1)]
        self.write_seed("payments", ["id", "order_id", "method", "amount"], payments)
        regions = [["a", "north"], ["b", "south"], ["c", "west"], ["d", ""]]
        self.write_seed("regions", ["code", "region"], regions[self.kind == "outer_join" :])
        phones = [[at, at // 2 + 1, f"tel{at}"] for at in range(24)]
        self.write_seed("phones", ["id", "customer_id", "phone"], phones)
        self.write_seed("members", ["id"], [[n] for n in range(1, 11)])

    def flow(self, seed, key, **names):
        return Flow(self, seed, key, names)

    def payments(self):
        flow = self.flow(
            "payments", "payment", payment="id", order="order_id", method="method", paid="amount"
        )
        flow.wander(2)
        return flow

    def totals(self):
        flow, planted = self.payments(), self.kind == "grouping"
        keys = [flow["order"], flow["method"]][: 1 + planted]
        shown = keys[: self.random.randint(1, len(keys))]
        grouping = (
            ", ".join(keys) if shown != keys or self.random.random() < 0.5 else "1, 2"[: 3 * len(keys) - 2]
        )
        sql = f"select {', '.join(shown)}, sum({flow['paid']}) as total from {flow.read()}\n"
        flow.names = dict(zip(["order", "method"], shown, strict=False)) | {"total": "total"}
        flow.key, flow.repeats = "order", "exact" if planted else None
        flow.then(f"{sql}group by {grouping} {MARK * planted}")
        flow.wander(2)
        return flow

    def plant(self, flow, variant):
        pick, key = self.random.choice, flow[flow.key]
        if self.kind == "union_overlap":
            flow.split(overlap=True)
        elif variant == "payments":
            flow.join(self.payments(), "order", "order", ["method"], mark=MARK)
            flow.repeats = "differing"
        elif variant == "phones":
            phones = self.flow("phones", "row", row="id", customer="customer_id", phone="phone")
            phones.wander(2)
            taken = pick([[], ["phone"]])
            flow.join(phones, "customer", "customer", taken, mark=MARK)
            flow.repeats = "differing" if taken and flow.key == "order" else "exact"
        elif variant == "inner join":
            flow.join(self.flow("members", "member", member="id"), "customer", "member", [], "join", MARK)
        elif self.kind == "filter":
            clauses = [f"where {flow['tier']} = 1", f"where {key} < 1000\n  and {key} <> 3"]
            clauses += [f"qualify row_number() over (order by {key}) > 2"] * (self.engine == "duckdb")
            clauses += [f"group by {flow.columns()}\nhaving min({key}) > 1", f"order by {key} limit 9"]
            flow.then(f"select {flow.columns()} from {flow.read()}\n{pick(clauses)} {MARK}")
        else:
            meaning, forms = {
                "odd state": ("state", ["case when {0} = 'placed' then 'plcaed' else {0} end", "upper({0})",
                                        "replace({0}, 'pp', 'p')", "{0} || '!'"]),
                "no state": ("state", ["nullif({0}, 'returned')", "case when {0} <> 'placed' then {0} end"]),
                "order twice": ("order", ["{0} % 20", "case when {0} = 8 then 9 else {0} end"]),
                "orphan": ("customer", ["{0} + 3", "case {0} when 2 then 200 else {0} end"]),
            }[variant]  # fmt: skip
            wrong = f"\n{pick(forms).format(flow[meaning])} {MARK}"
            flow.repeats = "exact" if variant == "order twice" else None
            flow.then(f"select {flow.columns(**{meaning: wrong})}\nfrom {flow.read()}")

    def build(self):
        pick, kind = self.random.choice, self.kind
        values = ["order twice", "no state", "odd state", "orphan"]
        variant = pick({
            "fan_out": ["payments", "phones"], "filter": ["clause", "clause", "inner join"],
            "expression": values, "input": [*values, "customer twice"],
        }.get(kind, [kind]))  # fmt: skip
        self.write_seeds(variant if kind == "input" else None)
        either = kind == "union_overlap" or variant == "phones"
        in_customers = kind == "filter" or (either and self.random.random() < 0.5)

        customers = self.flow(
            "customers", "customer", customer="id", name="name", code="region_code", tier="tier"
        )
        customers.repeats = "exact" if variant == "customer twice" else None
        customers.wander(2)
        if in_customers:
            self.plant(customers, variant)
        regions = self.flow("regions", "code", code="code", region="region")
        planted = ("left join", MARK) if kind == "outer_join" else ()
        customers.join(regions, "code", "code", ["region"], *planted)
        customers.wander(2)
        parent, parent_key = customers.finish(), customers["customer"]

        orders = self.flow(
            "orders",
            "order",
            order="id",
            customer="customer_id",
            state="state",
            amount="amount",
            test="is_test",
        )
        orders.repeats = "exact"  # by a decoy
        orders.wander(1)
        orders.then(f"select {orders.all()} from {orders.read()} where {orders['test']} = 0")
        orders.repeats = "exact" if (kind, variant) == ("input", "order twice") else None
        orphans = kind == "filter" or variant == "orphan"
        keeping = "left join" if orphans or kind in ("input", "expression") else None
        steps = [
            lambda: orders.join(customers, "customer", "customer", ["region"], keeping),
            lambda: orders.join(self.totals(), "order", "order", ["total"], keeping),
        ]
        if not in_customers and kind in ("fan_out", "union_overlap", "expression"):
            steps.append(lambda: self.plant(orders, variant))
        for step in self.random.sample(steps, len(steps)):
            orders.wander(2)
            step()
        orders.wander(2)
        tested = orders.finish()

        if orphans:
            column, test = "customer", {"relationships": {"to": f"ref('{parent}')", "field": parent_key}}
        elif variant == "odd state":
            column, test = "state", {"accepted_values": {"values": STATES}}
        elif variant in ("no state", "outer_join"):
            column, test = "state" if variant == "no state" else "region", {"not_null": {}}
        else:
            column, test = "order", {"unique": {}}
        test = {name: {"name": "planted", "arguments": arguments} for name, arguments in test.items()}
        seeds = ["orders", "customers", "payments", "regions", "phones", "members"]
        tables = [{"name": seed} for seed in seeds]
        self.files["models/schema.yml"] = yaml.safe_dump({
            "models": [{"name": tested, "columns": [{"name": orders[column], "data_tests": [test]}]}],
            "sources": [{"name": "raw", "schema": "{{ target.schema }}", "tables": tables}],
        })  # fmt: skip
        return Planted(self.files, kind, *self.place)


def random_project(seed, engine):
    return RandomProject(seed, engine).build()
