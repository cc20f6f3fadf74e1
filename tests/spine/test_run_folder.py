import gc
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from run_helpers import assert_same_run, rows, same, small, status
from toy_envs import Counting, GloballyNoisy, Opaque

from rlox import Callback, DivergedError, RloxError, Trainer
from rlox.run.folder import RunFolder
from rlox.sweep.folder import SweepFolder


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != ".lock"}


@pytest.mark.parametrize(
    "env",
    [
        "halfcheetah",
        "hopper",
        "walker2d",
        "humanoid",
        "pendulum",
        "reacher_hard",
        "finger_spin",
        Counting,
        GloballyNoisy,
    ],
)
def test_a_run_that_is_extended_in_mid_episode_equals_one_that_never_stopped(env):
    small(env, "log.window_steps=100", run_dir="whole").train(1100)
    for steps in (437, 1100):
        small(env, "log.window_steps=100", run_dir="in parts=é").train(steps)
    assert_same_run("whole", "in parts=é")
    assert status("in parts=é")["inexact_resumes"] == []


def test_the_dog_resumes_exactly():
    whole = small("dog_walk")
    whole.train(15)
    whole.save("dog.pt")
    resumed = Trainer.from_checkpoint("dog.pt")
    for trainer in (whole, resumed):
        trainer.train(15)
    assert same(whole.agent.get_state(), resumed.agent.get_state())


def test_an_environment_that_cannot_be_saved_resumes_at_a_fresh_episode_and_says_so():
    for steps in (70, 150):
        small(Opaque, run_dir="run").train(steps)
    assert [row["step"] for row in rows("run/episodes.csv")] == ["50", "120"]
    assert status("run")["inexact_resumes"] == [70]


def test_other_settings_are_refused_with_their_keys_and_logging_is_no_setting():
    small(run_dir="run").train(1500)
    before = contents("run")
    with pytest.raises(RloxError, match=r"(?s)algo.gamma: 0.95 there, 0.9 here.*seed: 0 there, 1 here"):
        small("pendulum", "algo.gamma=0.9", seed=1, run_dir="run")
    with pytest.warns(UserWarning, match="1500 steps are in run_dir"):
        small(run_dir="run").train(1000)
    assert contents("run") == before
    small("pendulum", "log.diagnostics=false", run_dir="run").train(2000)
    assert [row["td_error"] != "" for row in rows("run/metrics.csv")] == [True, False]


def test_columns_that_come_later_widen_the_file():
    small("pendulum", "log.diagnostics=false", run_dir="run").train(1000)
    small(run_dir="run").train(2000)
    assert [(row["step"], row["td_error"] != "") for row in rows("run/metrics.csv")] == [
        ("1000", False),
        ("2000", True),
    ]


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty"])
def test_a_damaged_checkpoint_is_refused_and_nothing_is_touched(damage):
    small(run_dir="run").train(300)
    path = Path("run/checkpoint.pt")
    data = bytearray(path.read_bytes())
    weights = torch.load(path)["state"]["agent"]["module"]["actor_module.layers.1.weight"]
    data[data.index(weights.numpy().tobytes()) + 5] ^= 1
    path.write_bytes({"cut": data[:-200], "flipped": data, "empty": b""}[damage])
    before = contents("run")
    for load in (lambda: small(run_dir="run"), lambda: Trainer.from_checkpoint("run")):
        with pytest.raises(RloxError, match="damaged"):
            load()
    assert contents("run") == before


@pytest.mark.parametrize("lost", ["checkpoint.pt", "episodes.csv", "run.json"])
def test_a_folder_that_has_lost_a_file_is_not_overwritten(lost):
    small(run_dir="run").train(300)
    Path("run", lost).unlink()
    before = contents("run")
    with pytest.raises(RloxError, match=lost.removesuffix(".pt")):
        small(run_dir="run").train(600)
    assert contents("run") == before


def test_a_folder_has_one_writer():
    with RunFolder("run").claimed(), pytest.raises(RloxError, match="Another process"):
        small(run_dir="run").train(10)


def test_a_run_is_kept_out_of_a_sweeps_folder_and_a_sweep_out_of_a_runs():
    with SweepFolder("sweep").claimed(), pytest.raises(RloxError, match="folder of a sweep"):
        small(run_dir="sweep").train(10)
    small(run_dir="run").train(10)
    with pytest.raises(RloxError, match="folder of one run"), SweepFolder("run").claimed():
        pass


@contextmanager
def files_of_at_most(size):
    """Writes past it fail halfway, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


class NotesTheEnd(Callback):
    def on_end(self, outcome):
        self.status = outcome.status


# In turn, `run.json`, a row of a log and the checkpoint are the first not to fit.
@pytest.mark.parametrize("size", [100, 5000, 20_000])
def test_a_full_disk_leaves_the_last_checkpoint_whole_and_the_run_able_to_go_on(size):
    settings, end = (Counting, "log.window_steps=10"), NotesTheEnd()
    trainer = small(*settings, run_dir="run", callbacks=[end])
    trainer.train(100)
    saved = Path("run/checkpoint.pt").read_bytes()
    with files_of_at_most(size), pytest.raises(OSError, match="too large") as error:
        trainer.train(500)
    assert Path("run/checkpoint.pt").read_bytes() == saved
    assert not list(Path("run").glob(".*.new"))
    assert status("run")["status"] == end.status == ("finished" if size == 100 else "failed")
    trainer.train(700 - trainer.step)
    # A file that the failed launch had left open would be flushed now.
    del error
    gc.collect()
    small(*settings, run_dir="whole").train(700)
    assert_same_run("run", "whole")


class Poison(Callback):
    def __init__(self, change):
        self.change = change

    def on_window(self, row):
        if row["step"] == 200:
            self.change()


@pytest.mark.parametrize("source", ["reward", "critic", "actor", "simulation"])
def test_divergence_names_its_step_and_source_and_keeps_a_good_checkpoint(source):
    env = (lambda: Counting(fault="reward", fault_step=201)) if source == "reward" else "halfcheetah"
    trainer = small(env, "log.window_steps=100", run_dir="run")
    trainer.train(150)
    change, cause = {
        "reward": (lambda: None, "the environment's reward"),
        "critic": (
            lambda: trainer.agent.parts["critic"].tensors[0].data.fill_(torch.nan),
            "the learner's td_error",
        ),
        "actor": (
            lambda: trainer.agent.parts["actor"].tensors[0].data.fill_(torch.nan),
            "the learner's action",
        ),
        "simulation": (
            lambda: trainer.env.unwrapped.data.qvel.fill(1e11),
            "the environment's MuJoCo simulation",
        ),
    }[source]
    trainer.callbacks.append(Poison(change))
    with pytest.raises(DivergedError, match=f"at step 201, {cause}"):
        trainer.train(500)
    assert (status("run")["status"], status("run")["steps"]) == ("diverged", 201)
    assert len(rows("run/metrics.csv")) == 2
    kept = Trainer.from_checkpoint("run", env if callable(env) else None)
    assert kept.step == 150
    assert all(weight.isfinite().all() for weight in kept.agent.parameters())
    assert not Path("MUJOCO_LOG.TXT").exists()
    with pytest.raises(DivergedError, match="at step 201"):
        small(env, "log.window_steps=100", run_dir="run").train(500)
