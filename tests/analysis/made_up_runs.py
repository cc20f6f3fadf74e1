"""Run folders with known contents."""

import json
from itertools import count

import yaml

from rlox.analysis.arms import make_arms
from rlox.analysis.comparison import Comparison
from rlox.analysis.runs import read_runs

_numbers = count()


def regime(name="mass", pattern="AB", first=10_000, every=5_000, size=2):
    shifts = {"B": [{"shift": name, "size": size, "targets": None}]}
    return {"name": name, "pattern": pattern, "first": first, "every": every, "size": size, "regimes": shifts}


def write_run(root, returns=100.0, *, episodes=None, shifts=None, record=(), folder=None, **config):
    """`returns` is a number or a function of the step. `episodes` lists (step, return, length) instead."""
    config = {"seed": 0, "steps": 20_000, "regime": {"name": "stationary", "pattern": "A"}} | config
    for group, plain in {"algo": "avg", "env": "halfcheetah", "adapt": "none"}.items():
        config[group] = {"name": plain} | config.get(group, {})
    record = {"format": 1, "status": "finished", "steps": config["steps"], "code": "abc123"} | {
        "random_return": {"A": 0.0, "B": 0.0},
        **dict(record),
    }
    schedule, reached = config["regime"], record["steps"]
    pattern = schedule["pattern"]
    if schedule.get("cycle"):
        pattern *= config["steps"] // schedule["every"]
    if shifts is None:
        shifts = [schedule["first"] + index * schedule["every"] for index in range(len(pattern) - 1)]
    shifts = [step for step in shifts if step < reached]
    windows = sorted({*range(1000, reached + 1, 1000), *shifts})
    if episodes is None:
        level = returns if callable(returns) else lambda step: returns
        episodes = [(step, level(step), 1000) for step in range(1000, reached + 1, 1000)]

    def label(step):
        return pattern[sum(shift < step for shift in shifts)]

    path = root / (folder or f"run{next(_numbers)}")
    path.mkdir(parents=True)
    files = {
        "config.yaml": [yaml.safe_dump(config | {"run_dir": str(path)}, sort_keys=False)],
        "run.json": [json.dumps(record)],
        "episodes.csv": ["step,return,length,regime", *(f"{s},{r},{n},{label(s)}" for s, r, n in episodes)],
        "metrics.csv": [
            "step,regime,reward_per_step,terminations,entropy,unused",
            *(f"{step},{label(step)},{step / 1000},2,0.5," for step in windows),
        ],
        "events.csv": [
            "step,event,detail",
            *(f"{s},shift,{label(s)}->{label(s + 1)}" for s in shifts if label(s) != label(s + 1)),
        ],
    }
    for name, lines in files.items():
        (path / name).write_text("\n".join(lines) + "\n")
    return path


def read_run(path, **options):
    (run,), _ = read_runs([path], **options)
    return run


def arms_of(root, **options):
    return make_arms(read_runs([root], **options)[0])


def compare(root, until=None, **options):
    arms = arms_of(root, until=until)
    return Comparison(arms, arms, **options)
