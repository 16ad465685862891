PYTHON ?= python3
VENV ?= .venv
PIP_ARGS ?=
PYTEST_ARGS ?=
BIN := $(VENV)/bin
# A file's tests share their fixtures, so each file stays in one process.
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile $(PYTEST_ARGS)

# Each stamp file stands for one set of extras, so that `make run` skips the test tools.
RUNNABLE := $(VENV)/.runnable
TESTABLE := $(VENV)/.testable
INSTALL := $(BIN)/python -m pip install --quiet $(PIP_ARGS) --constraint constraints.txt --editable

.PHONY: run test test-slow lint docs setup

run: $(RUNNABLE)  ## Train for about a minute, then score the agent beside the baselines.
	@set -e; out=runs/quick-$$(date +%Y%m%d-%H%M%S); set -x; \
	$(BIN)/python train.py experiment=quick out=$$out; \
	$(BIN)/python evaluate.py ckpt=$$out maps=testRuns/run1.json

test: lint  ## Run every check but the slow tests.
	$(PYTEST) -m "not slow"

test-slow: $(TESTABLE)  ## Run the slow tests, such as the notebooks.
	$(PYTEST) -m slow

docs: $(TESTABLE)  ## Build the manual into site/. A broken link is an error.
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

lint: $(TESTABLE)  ## Check style, types and import layers.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p battleship
	$(BIN)/lint-imports

setup: $(TESTABLE)  ## Install everything, and run nothing.

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
	{ echo "Python 3.11 to 3.13 is needed. Name one: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(RUNNABLE): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(INSTALL) .
	@touch $@

$(TESTABLE): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV), with the test tools. The first time takes a few minutes."
	$(INSTALL) '.[dev,ray]'
	@touch $@ $(RUNNABLE)
