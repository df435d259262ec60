# Each target sets up .venv first, with the tested versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench reference

demo: .venv/installed
	$(BIN)/sparring run quickstart

test: .venv/installed
	$(BIN)/pytest -q -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/installed
	$(BIN)/python -m benchmarks

reference: .venv/installed
	$(BIN)/python docs/reference.py > docs/reference.md
	$(BIN)/python docs/api.py > docs/api.md

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sparring needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
