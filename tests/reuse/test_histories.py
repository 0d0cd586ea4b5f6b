"""After any history, a build with reuse leaves what a build from nothing does."""

import json
import os
import random
import shutil

import pytest

from minidbt.adapters.base.sql_effects import Reads
from minidbt.adapters.sqlite import reads as sqlite_reads
from minidbt.adapters.sqlite import writes as sqlite_writes
from minidbt.events import NodeFinished
from minidbt.resources.request import Request
from minidbt.runner.reuse import decisions, fingerprints, ledger
from minidbt.session import Session
from tests.reuse.spellings import spelt_query
from tests.support.databases import connect, execute_script
from tests.support.projects import DATABASE_FILES, write_project

SEEDS = int(os.environ.get("REUSE_SEEDS", "1"))  # more for a longer search
ROUNDS = 12
RAW = ("raw_a", "raw_b")
TERMS = ("{{ bump() }}", "{{ var('k') }}", "{{ env_var('REUSE_K') }}", "1", "2", "1 + 1")


class World:
    """A small project and its raw data, which can be written out afresh at any time."""

    def __init__(self, folder, engine, seed, patch):
        self.rng, self.folder, self.engine, self.patch = random.Random(seed), folder, engine, patch
        self.root = folder / "kept"
        self.database = self.root / DATABASE_FILES[engine]
        self.values = dict.fromkeys(("macro", "var", "seed", "file", "severity", "accepted", *RAW), 1)
        self.models, self.names, self.log, self.backup = {}, iter(range(1000)), [], None
        patch.setenv("REUSE_K", "1")
        for _ in range(6):
            self.add_model()
        self.write(self.root)
        self.load_raw(self.database)
        self.session = Session(self.root)

    def files(self):
        values = self.values
        severity = "warn" if values["severity"] < 4 else "error"
        settings = {"vars": {"k": values["var"]}, "data_tests": {"+severity": severity}}
        files = {
            "dbt_project.yml": json.dumps({"name": "shop", "profile": "shop", **settings}),
            "macros/m.sql": f"{{% macro bump() %}}{values['macro']}{{% endmacro %}}"
            "{% macro poke(sql) %}{% do run_query(sql) %}{% do adapter.commit() %}{% endmacro %}",
            "seeds/sown.csv": f"id,n\n1,{values['seed']}\n2,0\n",
            "data.csv": f"id,n\n1,{values['file']}\n2,0\n",
        }
        described = []
        for name, model in self.models.items():
            spelling = random.Random(model["spelling"])
            files[f"models/{name}.sql"] = spelt_query(spelling, self.engine, *model["inputs"], model["term"])
            accepted = {"accepted_values": {"arguments": {"values": [0, 1, 2, 3, values["accepted"]]}}}
            accepted["accepted_values"]["arguments"]["quote"] = False
            columns = [
                {"name": "id", "data_tests": ["unique"]},
                {"name": "n", "data_tests": ["not_null", accepted]},
            ]
            described.append({"name": name, "config": {"materialized": model["kind"]}, "columns": columns})
        return files | {"models/schema.yml": json.dumps({"models": described})}

    def write(self, root):
        shutil.rmtree(root / "models", ignore_errors=True)
        write_project(root, self.files(), self.engine)

    def load_raw(self, database):
        tables = (
            f"create table {t} as select 1 as id, {self.values[t]} as n union all select 2, 0;" for t in RAW
        )
        execute_script(
            database, f"begin; {''.join(tables)} create view raw_view as select * from raw_b; commit"
        )

    def input(self, before):
        models = list(self.models)[:before]
        others = [*RAW, "raw_view", "{{ ref('sown') }}", *["'data.csv'"] * (self.engine == "duckdb")]
        if models and self.rng.random() < 0.5:
            return f"{{{{ ref('{self.rng.choice(models)}') }}}}"
        return self.rng.choice(others)

    def kind(self):
        return self.rng.choice(["table", "table", "table", "view", "ephemeral"])

    def any_model(self):
        return self.rng.choice(list(self.models))

    # What can happen

    def add_model(self):
        inputs = [self.input(len(self.models)) for _ in range(2)]
        self.models[f"m{next(self.names)}"] = {
            "inputs": inputs,
            "term": self.rng.choice(TERMS),
            "kind": self.kind(),
            "spelling": self.rng.random(),
        }

    def edit_sql(self):
        self.models[self.any_model()]["term"] = self.rng.choice(TERMS)

    def respell(self):
        self.models[self.any_model()]["spelling"] = self.rng.random()

    def rewire(self):
        name = self.any_model()
        self.models[name]["inputs"][0] = self.input(list(self.models).index(name))

    def change_kind(self):
        self.models[self.any_model()]["kind"] = self.kind()

    def change_value(self):
        for name in self.rng.sample(["macro", "var", "seed", "file", "severity", "accepted"], 2):
            self.values[name] = self.rng.randrange(5)

    def change_environment(self):
        self.patch.setenv("REUSE_K", str(self.rng.randrange(5)))

    def rename(self):
        old, new = self.any_model(), f"m{next(self.names)}"
        self.models = {new if name == old else name: model for name, model in self.models.items()}
        self._redirect(old, f"{{{{ ref('{new}') }}}}")

    def delete(self):
        if len(self.models) > 4:
            del self.models[name := self.any_model()]
            self._redirect(name, "raw_b")

    def _redirect(self, name, to):
        for model in self.models.values():
            model["inputs"] = [to if f"'{name}'" in text else text for text in model["inputs"]]

    def run_part(self):
        self.write(self.root)
        self.session.run(self.rng.choice(["run", "build", "test", "seed"]), select=[self.any_model(), "sown"])

    def run_with_a_failure(self):
        model = self.models[self.any_model()]
        term, model["term"] = model["term"], "no_such_column"
        self.write(self.root)
        self.session.run("build")
        model["term"] = term

    def cancel_a_run(self):
        self.write(self.root)
        run, left = self.session.start(Request("build")), self.rng.randrange(12)
        for event in run:
            if isinstance(event, NodeFinished) and (left := left - 1) < 0:
                run.cancel()

    def _raw_update(self):
        table = self.rng.choice(RAW)
        self.values[table] = (self.values[table] + self.rng.randrange(1, 5)) % 5
        return f"update {table} set n = {self.values[table]} where id = 1"

    def write_from_outside(self):
        execute_script(self.database, self._raw_update())

    def write_in_an_operation(self):
        self.write(self.root)
        assert self.session.run("run-operation", macro="poke", macro_args={"sql": self._raw_update()}).success

    def damage_a_table(self):
        self.write(self.root)
        sql = f"update {self.any_model()} set n = n + 7"  # which fails if there is no such table
        self.session.run("run-operation", macro="poke", macro_args={"sql": sql})

    def swap_the_file(self):
        now = self.database.read_bytes(), {table: self.values[table] for table in RAW}
        if self.backup:
            self.database.write_bytes(self.backup[0])
            self.values |= self.backup[1]
        self.backup = now

    EVENTS = (
        add_model, edit_sql, edit_sql, rewire, change_kind, change_value, change_value, change_environment,
        respell, rename, delete, run_part, run_part, run_with_a_failure, cancel_a_run, write_from_outside,
        write_in_an_operation, damage_a_table, swap_the_file,
    )  # fmt: skip

    def check(self):
        """Build here and from nothing, and compare. Gives how many nodes were reused."""
        self.write(self.root)
        fresh = self.folder / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        self.write(fresh)
        self.load_raw(fresh / self.database.name)
        planned = {step.unique_id: step.action for step in self.session.plan()}
        results = self.session.run("build", write_json=False).results
        expected = Session(fresh).run("build", reuse=False, write_json=False).results
        assert results
        assert [result.message for result in expected if result.status == "error"] == []
        assert self._state(self.root, results) == self._state(fresh, expected), (
            f"differs from a fresh build after {self.log}"
        )
        for result in results:
            assert result.reused or result.status == "skipped" or planned[result.unique_id] != "reuse", (
                self.log
            )
        return sum(result.reused for result in results)

    def _state(self, root, results):
        state = {result.unique_id: (result.status, result.failures) for result in results}
        # Another client's reading must void nothing, so this looks at the file itself.
        with connect(root / self.database.name) as database:
            for result in results:
                if result.status == "success":
                    name = result.unique_id.split(".")[2]
                    state[name] = database.execute(f"select * from {name} order by 1").fetchall()
        return state


def play(folder, engine, seed, patch):
    world = World(folder / str(seed), engine, seed, patch)
    reused = world.check()
    for _ in range(ROUNDS):
        for event in world.rng.sample(World.EVENTS, 3):
            world.log.append(event.__name__)
            event(world)
        reused += world.check()
    return reused


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_any_history_ends_as_a_build_from_nothing(tmp_path, monkeypatch, engine, seed):
    assert play(tmp_path, engine, seed, monkeypatch) > ROUNDS


BROKEN_RULES = {
    "outside writes go unseen": (decisions.Reuse, "compare", lambda self, stamp: None),
    "updates go unseen": (sqlite_writes, "_table_write", lambda *arguments, **options: None),
    "a query's tables go unseen": (sqlite_reads, "_reads", lambda *arguments: Reads()),
    "a view hides what it reads": (ledger.Ledger, "_compute_state", None),
    "seed files go unseen": (fingerprints, "files_version", lambda paths: "same"),
    "all tables have the same rows": (decisions.Reuse, "_digest", lambda *arguments: "same"),
}


@pytest.mark.parametrize("rule", BROKEN_RULES)
def test_the_search_finds_a_broken_rule(tmp_path, monkeypatch, rule):
    owner, name, broken = BROKEN_RULES[rule]
    monkeypatch.setattr(owner, name, broken or _without_inputs(getattr(owner, name)))
    with pytest.raises(AssertionError, match="differs from"):
        for seed in range(10):
            play(tmp_path, "sqlite", seed, monkeypatch)


def _without_inputs(compute_state):
    def shallow(self, key, connection):
        state, source = compute_state(self, key, connection), self.record.objects.get(key)
        return state._replace(version=source.version) if source else state

    return shallow
