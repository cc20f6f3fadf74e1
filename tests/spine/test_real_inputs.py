"""Environments, files and paths as users have them."""

import sys
from copy import deepcopy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete, Tuple
from run_helpers import assert_same_run, command, rows, same, small, status
from toy_envs import Counting, Sampled

from rlox import RloxError, Trainer
from rlox.analysis.cli import main as report
from rlox.config.compose import compose, resolve
from rlox.config.schema import RunConfig

TINY = {
    "avg": [],
    "stream_q": ["algo.hidden=[16,16]", "algo.schedule_steps=60"],
    "ppo": ["algo.hidden=8", "algo.n_envs=2", "algo.n_steps=8", "algo.n_epochs=1", "algo.schedule_steps=60"],
    "sac": ["algo.hidden=[8]", "algo.learning_starts=20", "algo.batch_size=4", "algo.buffer_size=32"],
}
VECTOR, FROM_MINUS_ONE = Box(-1, 1, (2,)), Discrete(3, start=-1)
LARGEST = np.finfo(np.float32).max


@pytest.fixture(autouse=True)
def quick_spreads(monkeypatch):
    monkeypatch.setattr("rlox.regimes.shift._SPREAD_STEPS", 50)


def sampled(observations, actions):
    return lambda: Sampled(deepcopy(observations), deepcopy(actions))


def tiny(algo, env, *overrides, **arguments):
    return small(env, *TINY[algo], "log.window_steps=20", *overrides, algo=algo, **arguments)


class ColumnReward(Counting):
    def step(self, action):
        obs, reward, *rest = super().step(action)
        return obs, reward[None], *rest


@pytest.mark.parametrize(
    ("algos", "env", "overrides"),
    [
        ("avg sac", sampled(Dict(b=VECTOR, a=Box(0, 1, (2, 2), np.float64)), VECTOR), "regime=sensor_offset"),
        ("stream_q ppo", sampled(Tuple([Box(0, 1, ()), VECTOR]), FROM_MINUS_ONE), "regime=sensor_noise"),
        ("stream_q ppo", sampled(Discrete(5, start=2), FROM_MINUS_ONE), "regime=reward_scale"),
        ("avg sac", sampled(Box(0, 9, (3,), np.int64), Box(2, 6, (2, 3))), "regime=actuator_flip"),
        ("avg ppo", sampled(VECTOR, Box(-np.inf, np.inf, (2,))), "regime=actuator_gain env.action_map=clip"),
        ("avg ppo sac", Counting, "regime=sensor_gain"),
        ("avg ppo", ColumnReward, "regime=reward_scale"),
    ],
)
def test_unusual_environments_train_through_a_shift_and_load_exactly(algos, env, overrides):
    for algo in algos.split():
        trainer = tiny(algo, env, *overrides.split(), "regime.first=20", "regime.ramp=4")
        trainer.train(30)
        trainer.save("agent.pt")
        loaded = Trainer.from_checkpoint("agent.pt", env)
        trainer.train(30), loaded.train(30)
        assert same(trainer.agent.get_state(), loaded.agent.get_state())
        assert trainer.env.action_space.contains(trainer.predict(trainer.env.reset()[0]))
        assert np.isfinite(trainer.evaluate(1, max_episode_steps=5)["mean_reward"])


@pytest.mark.parametrize(
    ("observations", "actions", "overrides", "message"),
    [
        (VECTOR, Box(-LARGEST, LARGEST, (2,)), [], "unbounded"),
        (VECTOR, Box(0, np.inf, (2,)), [], "unbounded"),
        (VECTOR, Box(0, 1, (0,)), [], "No algorithm handles"),
        (Box(0, 1, (0,)), VECTOR, [], "no entries"),
        (Discrete(10**12), VECTOR, [], "The limit is 1,000,000"),
        (Box(0, 9, (3,), np.int64), VECTOR, ["regime=sensor_offset"], "made of floats"),
        (VECTOR, Discrete(10**9), [], "The limit is 100,000"),
    ],
)
def test_others_are_refused_before_the_first_step(observations, actions, overrides, message):
    for algo in ("ppo", "stream_q" if isinstance(actions, Discrete) else "avg"):
        with pytest.raises(RloxError, match=message):
            tiny(algo, sampled(observations, actions), *overrides)


@pytest.mark.parametrize(("algo", "warns"), [("avg", False), ("ppo", False), ("sac", True)])
def test_an_agent_that_reads_a_huge_entry_unscaled_says_so_once(algo, warns, capsys):
    tiny(algo, Counting, "log.progress=true").train(30)
    assert capsys.readouterr().err.count("Entry 1 of the observation has the size 1e+06") == warns


def test_a_run_whose_episode_never_ends_can_be_reported(capsys):
    tiny("avg", sampled(VECTOR, VECTOR), "regime=reward_scale", "regime.first=20", run_dir="run").train(60)
    assert rows("run/episodes.csv") == []
    assert report(["run"]) == 0
    assert "reward_per_step" in capsys.readouterr().out


class Flaky(gym.Wrapper):
    def step(self, action):
        if self.unwrapped.total == 45 and Path("fault").exists():
            if Path("fault").read_text() == "exit":
                sys.exit("the licence has run out")
            raise RuntimeError("the motor burnt out")
        return super().step(action)


@pytest.mark.parametrize(("algo", "fault", "error"), [("ppo", "", RuntimeError), ("avg", "exit", SystemExit)])
def test_after_an_exception_in_mid_run_the_same_trainer_goes_on_exactly(algo, fault, error):
    Path("fault").write_text(fault)
    trainer = tiny(algo, lambda: Flaky(Counting()), run_dir="run")
    trainer.train(30)
    with pytest.raises(error):
        trainer.train(90)
    assert status("run")["status"] == "failed"
    Path("fault").unlink()
    trainer.train(120 - trainer.step)
    tiny(algo, Counting, run_dir="whole").train(120)
    assert_same_run("run", "whole")


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(("algo", "overrides"), [("avg", ["algo.engine=autograd"]), ("sac", [])])
def test_a_caller_without_gradients_gets_the_same_agent(mode, algo, overrides):
    plain = tiny(algo, "pendulum", *overrides)
    plain.train(30)
    with mode():
        trainer = tiny(algo, "pendulum", *overrides)
        trainer.train(30)
        assert not torch.is_grad_enabled()
    assert same(trainer.agent.get_state(), plain.agent.get_state())


def test_a_file_may_start_with_a_document_marker_and_spell_whole_numbers_with_exponents():
    Path("conf/mine").mkdir(parents=True)
    text = "\ufeff---\n# @package _global_\nsteps: 1e6\nalgo: {pnorm: False}\nenv: {kwargs: {max_episode_steps: 1e1}}\n"
    Path("conf/mine/x.yaml").write_text(text, encoding="utf-8", newline="\r\n")
    trainer = small("pendulum", "+mine=x", config_dir="conf")
    assert (trainer.config["steps"], trainer.config["algo"]["pnorm"]) == (1_000_000, False)
    assert trainer.train(30)["episodes"] == 3


@pytest.mark.parametrize(
    "path", ["my runs/é=1", "007", "2027_01_02", "1e6", "true", "it's (new), [2]", "a#b"]
)
def test_a_folder_is_taken_as_it_is_typed(path):
    config = RunConfig.from_values(resolve(compose([f"run_dir={path}", f"cache_dir={path}"])))
    assert config.run_dir == config.cache_dir == path


def test_quotes_null_and_interpolations_keep_their_meaning_in_a_path():
    overrides = ["run_dir=runs/${seed}", "cache_dir=null", "+env.kwargs.a=/é/b=1.xml", "+env.kwargs.b='é'"]
    values = resolve(compose(overrides))
    assert (values["run_dir"], values["cache_dir"]) == ("runs/0", None)
    assert values["env"]["kwargs"] == {"a": "/é/b=1.xml", "b": "é"}


def test_a_sweep_and_its_report_work_in_folders_with_awkward_names(monkeypatch):
    Path("my wörk=1/cönf a=b/env").mkdir(parents=True)
    monkeypatch.chdir("my wörk=1")
    Path("cönf a=b/env/mine.yaml").write_text("defaults: [gym, _self_]\nid: toy_envs:Counting-v0\n")
    shifted = ["regime=reward_scale", "regime.size=2,3", "regime.first=30", "steps=60", "log.window_steps=10"]
    folders = ["--config-dir=cönf a=b", "hydra.sweep.dir=é s=1", "cache_dir=缓存 c=1", "cluster=serial"]
    code, output = command("-m", "env=mine", "algo.hidden=[16,16]", "wandb.mode=disabled", *shifted, *folders)
    assert code == 0, output
    (trunk,) = Path("缓存 c=1/trunks").iterdir()
    assert [status(path.parent)["trunk"] for path in Path("é s=1").glob("*/run.json")] == [trunk.name] * 2
    assert report(["é s=1"]) == 0
