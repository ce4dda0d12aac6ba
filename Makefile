PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test faults lint

demo: .venv/installed
	$(BIN)/chronotale demo

test: .venv/installed
	$(BIN)/python -m pytest

faults: .venv/installed
	$(BIN)/python -m pytest tests/test_faults.py --full

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@
