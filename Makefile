PYTHON ?= python3
BIN := .venv/bin

# Each process has one thread. Bytecode is kept, since the tests start Python some hundred times.
PYTEST := OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --dist loadgroup

.PHONY: demo test quick faults lint pictures

demo: .venv/installed
	$(BIN)/chronotale demo

# Three, even on two cores, as a test often waits for a browser or a disk.
test: .venv/installed
	$(PYTEST) --numprocesses 3

quick: .venv/installed
	$(PYTEST) --numprocesses 2 -m "not slow"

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
