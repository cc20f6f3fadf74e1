"""Each page's commands and programs, in its order, in this process and at a tiny size."""

import importlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import pytest
from manual import PAGES, examples_in, name_of
from run_helpers import ROOT

from rlox import Trainer
from rlox.sweep.train import train

SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
STEPS = 200
TINY = {
    "steps": STEPS,
    "regime.first": 80,
    "regime.every": 40,
    "log.window_steps": 20,
    "++env.kwargs.max_episode_steps": 20,
    "wandb.mode": "disabled",
}
# These replace only what a command gives.
TINY_IF_GIVEN = {"regime.ramp": 10, "regime.jitter": 5, "search.draws": 2}
# What the manual supposes that its reader has.
MY_PACKAGE = """
import gymnasium as gym
from gymnasium.envs.classic_control import PendulumEnv

gym.register("MyRobot-v0", lambda level=1: PendulumEnv(g=level), max_episode_steps=200)
"""


def call(program, *arguments):
    module, _, function = SCRIPTS[program].partition(":")
    with patch.object(sys, "argv", [program, *arguments]):
        assert getattr(importlib.import_module(module), function)() == 0, shlex.join(sys.argv)


class ComposedError(BaseException):
    """Ends a command where it would start to train. Its arguments are the runs' configs and the cluster."""


def composed(arguments):
    """Check a command at its own size, and start nothing."""

    def stop_run(config):
        raise ComposedError([config], None)

    def stop_sweep(context, config, plan):
        raise ComposedError([job.config for job in plan.jobs], config.cluster.name)

    try:
        with (
            patch("rlox.run.experiment.Experiment", stop_run),
            patch("rlox.sweep.sweeper.run_plan", stop_sweep),
        ):
            call("rlox-run", *arguments)
    except ComposedError as stop:
        return stop.args
    return [], None


def tiny(arguments):
    given = {word.partition("=")[0] for word in arguments}
    values = TINY | {key: value for key, value in TINY_IF_GIVEN.items() if key in given}
    return [
        *(word for word in arguments if word.partition("=")[0] not in values),
        *(f"{key}={value}" for key, value in values.items()),
    ]


def rlox_run(arguments):
    study = next((word.removeprefix("study=") for word in arguments if word.startswith("study=")), None)
    own_file = Path(f"my_conf/study/{study}.yaml")
    is_plain_sweep = own_file.exists() and not re.search("defaults:|contrasts:", own_file.read_text())
    if study and not is_plain_sweep:
        # A study with tables has a tiny size of its own, at which `make test` runs the packaged ones.
        is_run = own_file.exists() and "cluster=slurm" not in arguments
        smoke = ["study.scale=smoke", "study.seeds=1", f"study.dry_run={not is_run}"]
        keys = tuple(word.partition("=")[0] + "=" for word in smoke)
        return call("rlox-run", *(word for word in arguments if not word.startswith(keys)), *smoke)
    configs, cluster = composed(arguments)
    is_remote = cluster == "slurm" or any(config.wandb.mode == "online" for config in configs)
    if configs and not is_remote:
        has_seeds = len({config.seed for config in configs}) > 1
        one_seed = [word for word in arguments if not word.startswith("seed=")] + ["seed=0"]
        call("rlox-run", *tiny(one_seed if has_seeds else arguments))


def make(arguments):
    """Make only says what it would do, and its studies are then taken as commands."""
    recipe = subprocess.run(
        ["make", "--dry-run", "--no-print-directory", *arguments], cwd=ROOT, capture_output=True, text=True
    )
    assert recipe.returncode == 0, recipe.stderr
    for line in re.findall(r"^\.venv/bin/rlox-run (study=.*)", recipe.stdout, re.MULTILINE):
        # Planning them all is slow, and `make test` does it.
        if not line.startswith("study=all"):
            rlox_run(shlex.split(line))


def follow(program, *arguments):
    match program:
        case "rlox-run":
            rlox_run(arguments)
        case "rlox-sync":
            call(program, "--dry-run", *arguments)
        case "make":
            make(arguments)
        case "cd":
            os.chdir(*arguments)
        case "python" if arguments[0].endswith(".py"):
            assert (ROOT / arguments[0]).exists()
        case _ if program.startswith("rlox"):
            call(program, *arguments)


def run_here(context, config, cluster, folder, jobs):
    for job in jobs:
        folder.write_note(job, train(job))


@pytest.fixture
def reader(monkeypatch):
    """The namespace of a reader's programs, in a working folder that has what a clone has."""
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    shutil.copytree(ROOT / "outputs/tables", "outputs/tables")
    Path("my_package.py").write_text(MY_PACKAGE)
    Path("my_program.py").touch()
    home, full_train = Path.cwd(), Trainer.train
    monkeypatch.syspath_prepend(home)
    monkeypatch.setenv("WANDB_MODE", "disabled")
    monkeypatch.setattr(Trainer, "train", lambda self, total_timesteps: full_train(self, STEPS))
    monkeypatch.setattr("rlox.sweep.sweeper.run_locally", run_here)
    modules, env_ids, on_sigterm = set(sys.modules), set(gym.registry), signal.getsignal(signal.SIGTERM)
    yield vars(importlib.import_module("my_program"))
    signal.signal(signal.SIGTERM, on_sigterm)
    for name in sys.modules.keys() - modules:
        if Path(vars(sys.modules[name]).get("__file__") or "/").is_relative_to(home):
            del sys.modules[name]
    for env_id in {"MyRobot-v0", "Puck-v0"} - env_ids:
        gym.registry.pop(env_id, None)


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page).steps], ids=name_of)
def test_a_pages_examples_run(page, reader):
    files, steps = examples_in(page)
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    importlib.invalidate_caches()
    for step in steps:
        if isinstance(step, str):
            exec(compile(step, name_of(page), "exec"), reader)
        else:
            follow(*step)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_command_hides_in_a_block_of_another_language(page):
    taken = [step for step in examples_in(page).steps if not isinstance(step, str)]
    written = re.findall(r"^rlox-\w+ ", page.read_text(encoding="utf-8"), re.MULTILINE)
    assert sum(words[0].startswith("rlox-") for words in taken) >= len(written)
