PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint bench schemas

demo: .venv/run.stamp
	$(BIN)/assayd demo $(ARGS)

# More workers than cores, since the system tests mostly wait.
test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses 4 $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks.commands $(ARGS)

schemas: .venv/run.stamp
	$(BIN)/assayd schema --out docs/schemas

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

# The tests use only pysparkplug's decoder, and not the old paho that it asks for.
.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	$(PIP) --no-deps pysparkplug==0.6.1
	touch $@ .venv/run.stamp
