PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint oldest

demo: .venv/.base
	$(BIN)/python -m offenseval.ablate --task A

test: .venv/.dev
	$(BIN)/pytest
	$(MAKE) lint

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests, with each library at its lower bound. Those releases are built for Python 3.11.
oldest: .venv-oldest/.dev
	PYTHONPATH=$(CURDIR):$(CURDIR)/features NUMBA_CACHE_DIR=$(CURDIR)/.venv-oldest/numba \
		.venv-oldest/bin/pytest $(TESTS)

.venv-oldest/.dev: pyproject.toml constraints.txt packaging/oldest.py
	test -d .venv-oldest || $(PYTHON) -m venv .venv-oldest
	$(PYTHON) packaging/oldest.py > .venv-oldest/bounds.txt
	.venv-oldest/bin/python -m pip install --quiet --no-compile --constraint constraints.txt \
		--constraint .venv-oldest/bounds.txt '.[neural,dask,dev]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[neural,dask,dev]'
	touch $@
