"""A run folder that a released version wrote opens, whole, in this one."""

import shutil

import numpy as np
import pytest
import torch
from run_helpers import ROOT, rows, status

from rlox import Trainer, load_runs

FOLDER = ROOT / "tests/fixtures/format1"
OVERRIDES = (FOLDER / "overrides.txt").read_text().split()


def test_its_policy_is_that_of_its_stored_weights_and_statistics():
    agent = torch.load(FOLDER / "checkpoint.pt", weights_only=True)["state"]["agent"]
    _, mean, variance = agent["parts"]["obs_stats"]["value"].split([1, 11, 11])
    obs = np.linspace(-1, 1, 11)
    x = ((torch.from_numpy(obs) - mean) / (variance + 1e-8).sqrt()).float()
    for layer in range(3):
        weight, bias = (agent["module"][f"actor_module.layers.{layer}.{kind}"] for kind in ("weight", "bias"))
        x = (
            weight @ (x / x.norm()) + bias
            if layer == 2
            else torch.nn.functional.leaky_relu(weight @ x + bias)
        )
    assert Trainer.from_checkpoint(FOLDER).predict(obs) == pytest.approx(x[:3].tanh().numpy(), abs=1e-5)


def test_it_resumes_and_reports():
    shutil.copytree(FOLDER, "run")
    Trainer("avg", "hopper", run_dir="run", overrides=OVERRIDES, allow_code_change=True).train(800)
    assert status("run")["inexact_resumes"] == []
    old = rows(FOLDER / "episodes.csv")
    assert rows("run/episodes.csv")[: len(old)] == old
    assert "restored A" in rows("run/events.csv")[-1]["detail"]
    assert len(load_runs(FOLDER).episodes) == len(old)
