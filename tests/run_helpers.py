"""Small runs, and comparing them element by element."""

import csv
import json
import os
import subprocess
import sys
from collections import deque
from pathlib import Path

import numpy as np
import torch

from rlox import Trainer
from rlox.run.checkpoint import load_checkpoint

ROOT = Path(__file__).parent.parent
QUIET = ["log.progress=false", "wandb.mode=disabled"]
LOGS = ("episodes.csv", "metrics.csv", "events.csv")


def small(env="pendulum", *overrides, algo="avg", **arguments):
    width = ["algo.hidden=[16,16]"] if algo == "avg" else []
    return Trainer(algo, env, overrides=[*QUIET, *width, *overrides], **arguments)


def start_command(*arguments):
    path = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    return subprocess.Popen(
        [sys.executable, "-c", "import sys, rlox.cli; sys.exit(rlox.cli.main())", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def command(*arguments):
    """The exit code and output of `rlox-run`."""
    process = start_command(*arguments)
    output = process.communicate(timeout=300)[0]
    return process.returncode, output


def same(a, b):
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple | deque):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, torch.Tensor):
        return torch.equal(a, b)
    return np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def status(folder):
    return json.loads(Path(folder, "run.json").read_text())


def assert_same_run(one, other):
    for name in LOGS:
        assert Path(one, name).read_text() == Path(other, name).read_text(), name
    agents = (load_checkpoint(Path(folder, "checkpoint.pt"))["state"]["agent"] for folder in (one, other))
    assert same(*agents)
