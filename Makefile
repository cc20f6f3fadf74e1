PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: help run test bench bench-streaming

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-17s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: .venv/.run ## train AVG on HalfCheetah for about a minute
	$(BIN)/rlox-run algo=avg env=halfcheetah $(OVERRIDES)

test: .venv/.test ## lint, types, import directions and tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal

bench: bench-streaming ## every benchmark; use a quiet machine

bench-streaming: .venv/.run ## the streaming agents, in bare Gymnasium steps; CASES=avg picks some
	$(BIN)/python scripts/bench.py $(CASES)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing rlox into .venv"
	$(INSTALL) .
	@touch $@

# One stamp for each extra of pyproject.toml.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing rlox with its $* extra into .venv"
	$(INSTALL) '.[$*]'
	@touch $@ .venv/.run
