"""What a sweep will cost, roughly, before it starts. The times are assumed, not measured here."""

from collections.abc import Sequence
from typing import Any

from rlox.sweep.job import Job

# Microseconds per step. An agent or a task that is not listed counts as the first.
_AGENTS = {"avg": 40, "sac1": 80, "ppo": 60, "sac": 1500, "td3": 1000}
_ENVS = {"halfcheetah": 30, "pendulum": 10, "hopper": 80, "walker2d": 90, "ant": 170, "humanoid": 300}
_OBS_ENTRIES = {"halfcheetah": 17, "pendulum": 3, "ant": 105, "humanoid": 348}
_JOB_SECONDS = 0.6
# Bytes: a number in metrics.csv, and what a folder holds whatever its length (the checkpoint and the curve).
_NUMBER, _FOLDER = 10, 1.4e6
_COLUMNS = 25


def describe_cost(jobs: Sequence[Job]) -> str:
    """`jobs` are those left to run, trunks included, each from its `first_step`."""
    hours, trunks = sum(map(core_seconds, jobs)) / 3600, sum(job.is_trunk for job in jobs)
    time = f"{hours:,.1f} core-hours" if hours >= 1 else f"{60 * hours:.1f} core-minutes"
    return (
        f"Estimate: {len(jobs):,} jobs to run, of which {trunks:,} are trunks; "
        f"about {time} and {sum(map(disk_bytes, jobs)) / 1e9:,.1f} GB of disk."
    )


def core_seconds(job: Job) -> float:
    algo: dict[str, Any] = job.config.algo
    agent = _look_up(_AGENTS, algo["name"])
    if "buffer_size" in algo:
        # A tenth of an update's time does not depend on its batch.
        agent *= 0.1 + 0.9 * algo.get("batch_size", 256) / 256
    elif "n_epochs" in algo:
        agent *= 0.5 + 0.5 * 64 / algo.get("batch_size", 64)
    microseconds = agent + _look_up(_ENVS, job.config.env.name)
    return _JOB_SECONDS + (job.config.steps - job.first_step) * microseconds / 1e6


def disk_bytes(job: Job) -> float:
    config, entries = job.config, _look_up(_OBS_ENTRIES, job.config.env.name)
    algo: dict[str, Any] = config.algo
    columns = _COLUMNS + 4 * entries * ("obs_entries" in config.log.probes)
    # Two float32 observations in each transition.
    replay = min(algo.get("buffer_size", 0), config.steps) * 8 * entries
    # A fork copies its trunk's logs.
    return _FOLDER + replay + config.steps / config.log.window_steps * columns * _NUMBER


def _look_up(table: dict[str, int], name: str) -> float:
    return table.get(name, next(iter(table.values())))
