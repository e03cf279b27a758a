# Each target makes the environment that it needs.
# For another Python: make PYTHON=python3.13 VENV=.venv313 test
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo serve test lint benchmark wheel schema

demo: $(VENV)/core
	$(BIN)/tactics tournament

serve: $(VENV)/viz
	$(BIN)/tactics serve

test: $(VENV)/dev
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(VENV)/dev
	$(BIN)/python -m benchmarks

wheel:
	$(PYTHON) .ci/check_wheel.py

schema: $(VENV)/core
	$(BIN)/python -m tactics._scenario.schema > docs/scenario.schema.json

$(VENV)/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) -e .
	touch $@

$(VENV)/viz: $(VENV)/core
	$(INSTALL) -e ".[viz]"
	touch $@

$(VENV)/dev: $(VENV)/core
	$(INSTALL) -e ".[viz,cluster,dev]"
	touch $@
