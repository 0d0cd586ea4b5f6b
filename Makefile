# PYTHON picks the interpreter for the environments: make test PYTHON=python3.13
PYTHON ?= python3
BIN := .venv/bin
DBT ?= $(CURDIR)/.venv-dbt/bin/dbt
# A dbt named with DBT=... is used as it is.
REFERENCE := $(if $(filter file,$(origin DBT)),.venv-dbt/installed)
# The same for the interpreters that have Dagster, and Airflow with Cosmos.
DAGSTER_PYTHON ?= $(CURDIR)/.venv-dagster/bin/python
COSMOS_PYTHON ?= $(CURDIR)/.venv-cosmos/bin/python
ORCHESTRATORS := $(if $(filter file,$(origin DAGSTER_PYTHON)),.venv-dagster/installed) \
	$(if $(filter file,$(origin COSMOS_PYTHON)),.venv-cosmos/installed)
# An adapter in a package of its own, which the tests find by its entry point.
PLUGIN := tests/warehouses/plugin
PIP := -m pip install --quiet --disable-pip-version-check
# pip cannot leave out a package's dependency, which dbt-core needs here: see the file of overrides.
OVERRIDES := tests/reference-overrides.txt
UV_INSTALL = $(@D)/bin/python $(PIP) uv && UV_NATIVE_TLS=1 $(@D)/bin/uv pip install --quiet --compile-bytecode \
	--python $(@D)/bin/python --override $(OVERRIDES)

.PHONY: run test lint bench test-reference test-warehouses clean

run: .venv/installed
	$(BIN)/minidbt-tui sample_project

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev $(REFERENCE)
	DBT="$(DBT)" $(BIN)/python -m tests.benchmarks.bench $(ARGS)

test-reference: .venv/installed-dev $(REFERENCE) $(ORCHESTRATORS)
	DBT="$(DBT)" DAGSTER_PYTHON="$(DAGSTER_PYTHON)" COSMOS_PYTHON="$(COSMOS_PYTHON)" \
		$(BIN)/pytest -q -m reference $(ARGS)

test-warehouses: .venv/installed-dev
	PYTHON="$(CURDIR)/$(BIN)/python" tests/warehouses/run $(ARGS)

clean:
	rm -rf .venv .venv-dbt .venv-dagster .venv-cosmos

# pip is the last thing that `venv` makes, so a half-made environment is made again.
.venv/bin/pip .venv-dbt/bin/pip .venv-dagster/bin/pip .venv-cosmos/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit("minidbt needs Python 3.11 or newer: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(@:/bin/pip=)

.venv/installed: pyproject.toml | .venv/bin/pip
	$(BIN)/python $(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml $(PLUGIN)/pyproject.toml | .venv/bin/pip
	$(BIN)/python $(PIP) --editable '.[dev]'
	$(BIN)/python $(PIP) --no-deps --editable $(PLUGIN)
	@touch .venv/installed $@

.venv-dbt/installed: $(OVERRIDES) | .venv-dbt/bin/pip
	$(UV_INSTALL) 'dbt-core==1.12.*' dbt-duckdb dbt-postgres
	@touch $@

# Dagster reads row counts and columns through dbt's adapter, in its own process.
.venv-dagster/installed: $(OVERRIDES) | .venv-dagster/bin/pip
	$(UV_INSTALL) 'dagster-dbt==0.29.*' 'dbt-core==1.12.*' dbt-duckdb
	@touch $@

.venv-cosmos/installed: $(OVERRIDES) | .venv-cosmos/bin/pip
	$(UV_INSTALL) 'astronomer-cosmos==1.15.*' 'apache-airflow==3.4.*'
	@touch $@
