"""A run folder or a checkpoint that someone else made runs none of their code."""

import os
import shutil
import sys
from pathlib import Path

import pytest
import torch
import yaml
from run_helpers import QUIET, ROOT

from rlox import RloxError, Trainer, cli
from rlox.analysis.cli import main as report
from rlox.studies.cli import main as tables
from rlox.sweep.sync import main as sync

FIXTURE = ROOT / "tests/fixtures/format1"
OVERRIDES = [*(FIXTURE / "overrides.txt").read_text().split(), *QUIET, "allow_code_change=true"]
THEIRS = {"_target_": "stranger.Thing"}
CALL = "x: !!python/object/apply:os.mkdir [ran]\n"


@pytest.fixture(autouse=True)
def nothing_runs(own_working_folder, monkeypatch):
    """Their folder is `run`, and their module could be imported."""
    shutil.copytree(FIXTURE, "run")
    Path("stranger.py").write_text("import os\nos.mkdir('ran')\n")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr("signal.signal", lambda *_: None)
    yield
    assert not Path("ran").exists()


class Call:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def edit_checkpoint(group, changes):
    content = torch.load("run/checkpoint.pt")
    content["config"][group] |= changes
    torch.save(content, "run/checkpoint.pt")


def resume():
    Trainer("avg", "hopper", run_dir="run", overrides=OVERRIDES).train(800)


@pytest.mark.parametrize(
    ("group", "changes"),
    [
        ("algo", THEIRS),
        ("env", {"id": "stranger:Thing-v0"}),
        ("env", {"id": b"stranger:Thing-v0"}),
        ("env", {"id": "GymV26Environment-v0", "kwargs": {"env_id": "stranger:Thing-v0"}}),
        ("regime", {"shift": None, "size": None, "targets": None, "regimes": {"B": [THEIRS]}}),
        ("adapt", {"trigger": THEIRS}),
        ("adapt", {"rules": [{"response": THEIRS}]}),
        ("algo", {"_target_": "rlox.sweep.preload.Thing"}),
    ],
)
def test_a_module_that_a_checkpoint_names_is_not_imported(group, changes):
    edit_checkpoint(group, changes)
    with pytest.raises(RloxError, match="trust=True"):
        Trainer.from_checkpoint("run")
    with pytest.raises(RloxError, match="does not belong"):
        resume()


@pytest.mark.parametrize("content", [{"format": 1, "state": Call()}, {"format": 1}, [1]])
def test_a_file_that_is_no_plain_checkpoint_is_refused(content):
    torch.save(content, "run/checkpoint.pt")
    for load in (resume, lambda: Trainer.from_checkpoint("run")):
        with pytest.raises(RloxError, match="no rlox checkpoint"):
            load()


@pytest.mark.parametrize("has_a_call", [False, True])
def test_no_command_acts_on_their_config(has_a_call, monkeypatch, capsys):
    config = yaml.safe_load(Path("run/config.yaml").read_text())
    config["algo"] |= THEIRS
    config["env"]["id"] = "stranger:Thing-v0"
    Path("run/config.yaml").write_text(yaml.safe_dump(config) + CALL * has_a_call)
    torch.save(Call(), "run/checkpoint.pt")
    assert report(["run"]) == 2 * has_a_call

    monkeypatch.setattr(sys, "argv", ["rlox-sync", "--dry-run", "run"])
    assert sync() == 0
    monkeypatch.setattr(sys, "argv", ["rlox-run", "env=hopper", "run_dir=run", *OVERRIDES])
    assert cli.main() == cli.EXIT_BAD_INPUT
    assert ("is damaged" if has_a_call else "stranger.Thing there") in capsys.readouterr().err


def test_nor_on_their_study(capsys):
    shutil.copytree(ROOT / "outputs/tables/q3", "study")
    with Path("study/study.yaml").open("a") as file:
        file.write(CALL)
    assert tables(["study"]) == 2
    assert "could not determine a constructor" in capsys.readouterr().err
