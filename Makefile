PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint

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

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch $@ .venv/run.stamp
