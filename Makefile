PYTHON ?= python3
BIN := .venv/bin
# pip compiles what it copies, but not an editable install.
COMPILE := $(BIN)/python -m compileall -q domain eventstore hoofprint migrations projections

.PHONY: demo test test-slow lint

demo: .venv/.installed
	rm -f demo.db demo.db-wal demo.db-shm
	$(BIN)/hoofprint demo --db demo.db

test: .venv/.installed-dev
	$(BIN)/pytest -n auto -q -m "not slow"

test-slow: .venv/.installed-dev
	$(BIN)/pytest -n auto -q -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	$(COMPILE)
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(COMPILE)
	touch $@ .venv/.installed
