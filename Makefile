PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
BENCHMARKS := $(addprefix bench-,streaming inputs regimes batch trainer process sweep report)

.PHONY: help run test test-kills test-slurm sync bench bench-long $(BENCHMARKS)
.PHONY: detector-table streaming-returns batch-returns

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-17s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

run: .venv/.run ## train AVG on HalfCheetah for about a minute
	$(BIN)/rlox-run algo=avg env=halfcheetah $(OVERRIDES)

test: .venv/.test ## lint, types, import directions, tests, and every study at smoke scale
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal
	$(MAKE) --no-print-directory tables SCALE=smoke

test-kills: .venv/.test ## kill a sweep at 50 random moments, and compare it with an unbroken one
	RLOX_TEST_KILLS=50 $(BIN)/pytest --quiet --capture no tests/sweep/test_sweep_kills.py

test-slurm: .venv/.test ## sweeps on a one-node SLURM on loopback; see docs/sweeps.md
	$(BIN)/python scripts/local_slurm.py $(BIN)/pytest --quiet tests/sweep/test_sweep_slurm.py

sync: .venv/.run ## upload the offline W&B runs under DIR (outputs)
	$(BIN)/rlox-sync "$${DIR:-outputs}"

bench: $(BENCHMARKS) ## every benchmark; use a quiet machine

bench-streaming: .venv/.run ## the streaming agents, in bare Gymnasium steps; CASES=avg picks some
	$(BIN)/python scripts/bench.py $(CASES)

bench-inputs: .venv/.dmc ## a training step on small and large inputs that nothing was tuned to
	$(BIN)/python scripts/bench_inputs.py $(CASES)

bench-trainer: .venv/.dmc ## making a Trainer, checkpoints, forks, predict and evaluate
	$(BIN)/python scripts/bench_trainer.py $(CASES)

bench-regimes: .venv/.run ## what regimes, the detector and the diagnostics add to a step
	$(BIN)/python scripts/bench_regimes.py

bench-long: .venv/.run ## speed and memory over 10M steps; takes ten minutes, so `bench` leaves it out
	$(BIN)/python scripts/bench_long.py

bench-process: .venv/.dmc ## start-up time and memory of the commands
	$(BIN)/python scripts/bench_process.py

bench-batch: .venv/.bench ## the batch agents beside Stable-Baselines3 and SBX
	$(BIN)/python scripts/bench_batch.py

bench-sweep: .venv/.run ## a sweep on all cores against one in series, short jobs and their overhead
	$(BIN)/python scripts/bench_sweep.py

bench-report: .venv/.run ## reports on 20 to 1,000 runs
	$(BIN)/python scripts/bench_report.py

include studies.mk

detector-table: .venv/.run ## the detector's delays and false alarms; about 16 core-minutes
	$(BIN)/python -m scripts.detector_table

streaming-returns: .venv/.run ## the streaming agents' returns; about 17 core-minutes
	$(BIN)/python scripts/streaming_returns.py

batch-returns: .venv/.bench ## the batch agents' returns; about 30 core-minutes
	$(BIN)/python scripts/batch_returns.py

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
