PYTHON ?= python3
BIN := .venv/bin

# One process for each core, with one thread each.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: demo test quick faults lint pictures

demo: .venv/installed
	$(BIN)/chronotale demo

test: .venv/installed
	$(PYTEST)

quick: .venv/installed
	$(PYTEST) -m "not slow"

faults: .venv/installed
	$(BIN)/python -m pytest tests/test_faults.py --full

lint: .venv/installed node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	npm run --silent lint

pictures: .venv/installed
	$(BIN)/python docs/make_pictures.py

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@

node_modules: package-lock.json
	npm ci
	touch $@
