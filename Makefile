# h5py and scikit-image have no wheels for a later Python yet.
PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
STUDY ?= demo
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint envs/constraints.txt --editable
PYTEST = $(BIN)/pytest --numprocesses 2 --dist loadfile
STUDY_TESTS ?= studies

.PHONY: figures test test-studies lint bench schema pins

figures: .venv/installed
	$(BIN)/rsaflow run "$(STUDY)"
	@ls -t results/*/report.html | sed "s/^/Report: /"

test: .venv/installed-dev
	$(PYTEST) -m "not studies"

# Long studies: against planted truth, the public data and their reference values.
test-studies: .venv/installed-dev
	$(PYTEST) -m "$(STUDY_TESTS)"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --disable-error-code name-defined scripts
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint

bench: .venv/installed-dev
	$(INSTALL) ".[bench]"
	missed=0; for benchmark in benchmarks/bench_*.py benchmarks/scale.py; do \
		$(BIN)/python $$benchmark || missed=1; done; exit $$missed

schema: .venv/installed
	$(BIN)/python -m rsaflow.workflow.schema > workflow/schemas/study.schema.json

# With uv installed. To take newer releases too: make pins UPGRADE=--upgrade
pins:
	uv pip compile --quiet pyproject.toml --extra dev --universal --python-version $(PYTHON_VERSION) \
		--custom-compile-command "make pins" --no-annotate --output-file envs/constraints.txt $(UPGRADE)
	.ci/check-wheels

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo "rsaflow needs Python $(PYTHON_VERSION). Name yours: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml envs/constraints.txt | $(BIN)/python
	@echo "Installing rsaflow in .venv"
	$(INSTALL) .
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv/installed-dev: pyproject.toml envs/constraints.txt | $(BIN)/python
	@echo "Installing rsaflow and its test tools in .venv"
	$(INSTALL) ".[dev]"
	@$(BIN)/python -m compileall -q src
	@touch $@ .venv/installed
