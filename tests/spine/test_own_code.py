"""Users' own classes and files give right numbers, or say why they cannot."""

import enum
import importlib
import os
import sys
from collections import defaultdict, namedtuple
from pathlib import Path
from types import ModuleType

import gymnasium as gym
import numpy as np
import pytest
import torch
from run_helpers import assert_same_run, rows, small, status
from toy_envs import Counting, GloballyNoisy

from rlox import Response, RloxError, Shift, StreamingAgent, Trainer, with_regime
from rlox.config.code_hash import code_hash
from rlox.run.checkpoint import load_checkpoint

Phase = enum.Enum("Phase", "day night")
Pair = namedtuple("Pair", "low high")


class Helper:
    def __init__(self, owner):
        self.owner, self.total = owner, 0.0


class Intricate(Counting):
    def __init__(self):
        super().__init__(length=70)
        self._task, self.clock, self.phase, self.helper = 0, 0, Phase.day, Helper(self)
        self.x = self.same_x = np.zeros(3)
        self.whole = np.zeros(4)
        self.half = self.whole[2:]
        self.visits, self.bounds = defaultdict(lambda: defaultdict(int)), Pair(0, 0)

    def step(self, action):
        obs, _, *rest = super().step(action)
        self._task, self.clock, self.phase = self._task + 1, self.clock + 2, Phase(1 + (self.total > 50))
        self.helper.total += self.action_space.sample().sum()
        self.x += 1
        self.whole += 1
        self.visits[self.total % 3][self.total] += 1
        self.bounds = Pair(0, self.bounds.high + 1)
        terms = self._task, self.clock, self.helper.total, self.same_x[0], self.half[0], len(self.visits[0])
        return obs, (sum(terms) + self.bounds.high) * self.phase.value / 1000, *rest


class Elaborate(StreamingAgent):
    def __init__(self, observation_space, action_space, seed):
        super().__init__(observation_space, action_space, seed)
        self.net = torch.nn.Linear(self.obs_size, self.action_size)
        self.optimizers = {"net": torch.optim.Adam(self.net.parameters(), 0.01)}
        self.scheduler = torch.optim.lr_scheduler.StepLR(self.optimizers["net"], 30, 0.5)
        self.generator = torch.Generator().manual_seed(seed)
        self.counts = defaultdict(int)

    def act(self, obs):
        return self.action_space.sample() * torch.rand(1, generator=self.generator).item()

    def learn(self, obs, action, reward, next_obs, terminated, truncated):
        self.counts["steps"] += 1
        self.optimizers["net"].zero_grad()
        (self.net(torch.from_numpy(obs)) - reward).square().sum().backward()
        self.optimizers["net"].step()
        self.scheduler.step()
        return {"rare": 1.0} if self.counts["steps"] % 10 == 0 else {"usual": 2.0}


class WithHandle(Elaborate):
    def __init__(self, *args):
        super().__init__(*args)
        self.handle = iter(range(10))


class Decay(Response):
    def bind(self):
        self.weights = [weight.data for weight in self.agent.parameters()]

    def respond(self, moment):
        for weight in self.weights:
            weight *= 0.5


class EarlyBird(Response):
    def bind(self):
        self.parts["obs_stats"].set_half_life(5)

    def respond(self, moment):
        pass


class Icy(Shift):
    def dynamics(self, env):
        env.model.geom_condim[:] = 1
        env._healthy_z_range = (1.2, 2)


class Buried(Shift):
    def dynamics(self, env):
        env.helper.total = 5


class RandomOffset(Shift):
    def bind(self, env, nominal):
        self.offset = self.rng.normal() + np.random.normal()

    def observation(self, obs):
        return obs + self.offset


@pytest.mark.parametrize(
    "arguments",
    [
        {"env": Intricate},
        {"algo": Elaborate},
        {"adapt": {"response": {"_target_": Decay}, "trigger": "periodic", "every": 50}},
    ],
)
def test_intricate_state_resumes_exactly(arguments):
    small(**arguments, run_dir="whole").train(220)
    for steps in (120, 220):
        small(**arguments, run_dir="parts").train(steps)
    assert status("parts")["inexact_resumes"] == []
    assert_same_run("whole", "parts")


def test_state_that_cannot_be_restored_is_named_and_leaves_no_trunk(capsys):
    for steps in (30, 40):
        small(
            algo=WithHandle, regime={"name": "sensor_gain", "first": 20}, run_dir="run", cache_dir="cache"
        ).train(steps)
    assert status("run")["inexact_resumes"] == [30]
    assert "WithHandle.handle" in capsys.readouterr().err
    assert not Path("cache").exists()


def test_a_signal_is_averaged_over_the_steps_that_gave_it():
    small(algo=Elaborate, run_dir="run").train(50)
    assert [rows("run/metrics.csv")[0][name] for name in ("rare", "usual")] == ["1", "2"]


gym.register("GloballyNoisy-v0", GloballyNoisy)


@pytest.mark.parametrize(
    ("env", "arguments"),
    [
        ("hopper", {"regime": {"regimes": {"B": [{"_target_": Icy}]}}}),
        ("GloballyNoisy-v0", {"regime": {"regimes": {"B": [{"_target_": RandomOffset}, "sensor_offset"]}}}),
        ("pendulum", {"regime": {"name": "sensor_gain"}, "adapt": {"response": {"_target_": EarlyBird}}}),
    ],
)
def test_a_users_arm_never_leaves_a_trunk_that_differs_from_the_plain_run(env, arguments):
    small(env, "regime.first=100", **arguments, run_dir="arm", cache_dir="cache").train(150)
    for folder, cache in (("forked", "cache"), ("straight", None)):
        small(env, "regime=reward_scale", "regime.first=100", run_dir=folder, cache_dir=cache).train(150)
    assert ("trunk" in status("forked")) == ("adapt" not in arguments)
    assert_same_run("forked", "straight")


def test_a_shift_may_edit_whole_numbers_and_tuples_and_draws_from_the_seed():
    env = with_regime(
        gym.make("Hopper-v5"), regimes={"B": [{"_target_": Icy}]}, first=1, pattern="ABA", every=1
    )
    env.reset(seed=0)
    seen = []
    for _ in range(3):
        env.step(np.zeros(3))
        seen.append((env.unwrapped.model.geom_condim.max(), env.unwrapped._healthy_z_range[0]))
    assert seen == [(3, 0.7), (1, 1.2), (3, 0.7)]
    regime = {"regimes": {"B": [{"_target_": RandomOffset}]}}
    offsets = [small(seed=seed, regime=regime).env._regimes["B"][0].offset for seed in (0, 0, 1)]
    assert offsets[0] == offsets[1] != offsets[2]


def test_shifts_that_would_not_hold_are_refused():
    with pytest.raises(RloxError, match="cannot be taken back"):
        with_regime(Intricate(), regimes={"B": [{"_target_": Buried}]})

    class Redrawn(Counting):
        mass = 1.0

        def reset(self, **kwargs):
            self.mass = np.random.uniform(2, 3)
            return super().reset(**kwargs)

    with pytest.raises(RloxError, match="itself changes it"):
        with_regime(Redrawn(), "mass", targets=["mass"]).reset()


def test_an_environments_own_info_is_not_taken_for_the_return():
    class Chatty(gym.Wrapper):
        def step(self, action):
            return *self.env.step(action)[:4], {"task_reward": 50.0}

    assert small(lambda: Chatty(Counting())).train(6)["mean_reward"] == 3
    env = with_regime(
        with_regime(Chatty(gym.make("Pendulum-v1")), "sensor_offset"), "reward_scale", pattern="B"
    )
    env.reset(seed=0)
    _, reward, _, _, info = env.step([0.0])
    assert reward == 10 * info["rlox/task_reward"]


def test_an_edited_robot_takes_no_old_trunk_or_run():
    text = Path(gym.make("Hopper-v5").unwrapped.fullpath).read_text()
    path = Path("robot.xml").absolute()
    path.write_text(text)
    overrides = ["regime=mass", "regime.first=50", f"+env.kwargs.xml_file='{path}'"]
    small("hopper", *overrides, run_dir="old", cache_dir="cache").train(60)
    small(lambda: gym.make("Hopper-v5", xml_file=str(path)), run_dir="made").train(10)
    path.write_text(text.replace('gear="200.0"', 'gear="20.0"'))
    small("hopper", *overrides, run_dir="new", cache_dir="cache").train(60)
    assert "trunk" not in status("new")
    assert load_checkpoint(Path("new/checkpoint.pt"))["code"] != status("old")["code"]
    with pytest.raises(RloxError, match="another environment"):
        small(lambda: gym.make("Hopper-v5", xml_file=str(path)), run_dir="made")


@pytest.mark.parametrize("hashed_before_the_edit", [True, False])
def test_the_code_hash_is_of_the_code_that_runs(monkeypatch, hashed_before_the_edit):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    source, values = Path("live.py"), {"_target_": "live.Agent"}
    source.write_text("rate = 1")
    old = code_hash(values)
    module = importlib.import_module("live")
    if hashed_before_the_edit:
        assert code_hash(values) == old
    source.write_text("rate = 22")
    os.utime(source, (source.stat().st_mtime + 5,) * 2)
    stale = code_hash(values)
    os.utime(source, (source.stat().st_mtime - 10,) * 2)
    importlib.reload(module)
    fresh = code_hash(values)
    del sys.modules["live"]
    assert fresh == code_hash(values) != stale
    assert (stale == old) == hashed_before_the_edit


def test_a_notebooks_classes_are_hashed(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
    hashes = []
    for rate in (1, 1, 2):
        exec(f"class Agent:\n    def learn(self): return {rate}", vars(notebook))
        hashes.append(code_hash({"_target_": "__main__.Agent"}))
    assert hashes[0] == hashes[1] != hashes[2]


def write_option(name, text):
    Path("conf", name).parent.mkdir(parents=True, exist_ok=True)
    Path("conf", f"{name}.yaml").write_text(text)


def test_a_file_that_builds_on_a_packaged_one_keeps_its_published_settings_and_its_shift():
    write_option("algo/mine", "defaults: [avg, _self_]\nname: mine\ncritic_lr: 0.5")
    write_option("env/short", "defaults: [hopper, _self_]\nkwargs: {max_episode_steps: 9}")
    write_option("regime/heavy", "defaults: [mass, _self_]\nname: heavy\nsize: 3")
    config = Trainer("mine", "short", regime="heavy", overrides=["algo.gamma=0.5"], config_dir="conf").config
    assert [config["algo"][key] for key in ("name", "actor_lr", "critic_lr", "gamma")] == [
        "mine",
        1.1e-5,
        0.5,
        0.5,
    ]
    assert config["regime"]["regimes"] == {"B": [{"shift": "mass", "size": 3, "targets": None}]}


def test_listed_rules_take_the_groups_trigger_unless_they_name_one():
    write_option("adapt/both", "rules: [{response: reset}, {response: ema, trigger: start}]")
    rules = small("pendulum", "adapt=both", "adapt.trigger=detector", config_dir="conf").config["adapt"][
        "rules"
    ]
    assert [rule["trigger"] for rule in rules] == ["detector", "start"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("regime.name=heavy", "shifts nothing"),
        ("adapt.name=reset", "does nothing"),
        ("adapt.parts=[nonsense]", "Unknown part"),
        ("+regime.regimes.B=[sensor_gain] regime.size=9", "regime.size would do nothing"),
        ("+regime.regimes.B=null", "at least one shift"),
        ("regime=actuator_dead regime.size=3 regime.targets=[0]", "disagree"),
        ("adapt.rules=[{response:reset,trigger:start}] adapt.delay=5", "adapt.delay would do nothing"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(overrides, message):
    with pytest.raises(RloxError, match=message):
        small("pendulum", *overrides.split())
