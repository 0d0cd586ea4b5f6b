# PYTHON picks the interpreter for the environments: make test PYTHON=python3.13
PYTHON ?= python3
BIN := .venv/bin
DBT ?= $(CURDIR)/.venv-dbt/bin/dbt
# A dbt named with DBT=... is used as it is.
REFERENCE := $(if $(filter file,$(origin DBT)),.venv-dbt/installed)
# An adapter in a package of its own, which the tests find by its entry point.
PLUGIN := tests/warehouses/plugin
PIP := -m pip install --quiet --disable-pip-version-check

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

test-reference: .venv/installed-dev $(REFERENCE)
	DBT="$(DBT)" $(BIN)/pytest -q -m reference $(ARGS)

test-warehouses: .venv/installed-dev
	PYTHON="$(CURDIR)/$(BIN)/python" tests/warehouses/run $(ARGS)

clean:
	rm -rf .venv .venv-dbt

# pip is the last thing that `venv` makes, so a half-made environment is made again.
.venv/bin/pip .venv-dbt/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit("minidbt needs Python 3.11 or newer: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(@:/bin/pip=)

.venv/installed: pyproject.toml | .venv/bin/pip
	$(BIN)/python $(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml $(PLUGIN)/pyproject.toml | .venv/bin/pip
	$(BIN)/python $(PIP) --editable '.[dev]'
	$(BIN)/python $(PIP) --no-deps --editable $(PLUGIN)
	@touch .venv/installed $@

.venv-dbt/installed: | .venv-dbt/bin/pip
	.venv-dbt/bin/python $(PIP) 'dbt-core==1.11.*' dbt-duckdb
	@touch $@
