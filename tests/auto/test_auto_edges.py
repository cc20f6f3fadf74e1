"""`adapt=auto` in odd worlds, and beside other rules."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box
from linear_world import Springs
from run_helpers import assert_same_run, rows, small, status
from test_auto_runs import train, verdicts
from toy_envs import Sampled

from rlox import RloxError

OFFSET = ["adapt=auto", "seed=300", "regime=sensor_offset", "regime.first=5000"]


class Scripted(gym.Wrapper):
    """Springs whose readings, and whose heading and mass, are functions of the step."""

    def __init__(self, sensed=lambda obs, step: obs, world=lambda step: (1, 1)):
        super().__init__(Springs())
        self.sensed, self.world, self.clock = sensed, world, 0

    def reset(self, **arguments):
        return self.sensed(self.env.reset(**arguments)[0], self.clock), {}

    def step(self, action):
        self.env.heading, self.env.mass = self.world(self.clock)
        self.clock += 1
        obs, *rest = self.env.step(action)
        return self.sensed(obs, self.clock), *rest


class Ring(gym.Env):
    """A walk on a ring of one-hot states, which starts in any of them."""

    observation_space, action_space = Box(0, 1, (100,), np.float64), Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = self.np_random.integers(100), 0
        return np.eye(100)[self.place], {}

    def step(self, action):
        self.place, self.steps = (self.place + self.np_random.integers(-20, 21)) % 100, self.steps + 1
        return np.eye(100)[self.place], 0.0, False, self.steps == 200, {}


def test_a_fork_keeps_its_own_trigger(tmp_path):
    overrides, cache = ["adapt=auto", "seed=300", "adapt.trigger=at"], tmp_path / "cache"
    train("first", 2600, *overrides, "adapt.at=[2500,4000]", cache=cache)
    train("forked", 5000, *overrides, "adapt.at=[2500,4500]", cache=cache)
    train("straight", 5000, *overrides, "adapt.at=[2500,4500]")
    assert status("forked")["trunk"]
    assert_same_run("straight", "forked")


@pytest.mark.parametrize(
    ("timing", "is_frozen"), [("trigger:oracle", True), ("trigger:at,at:[1000],duration:4200", False)]
)
def test_a_remembered_learner_leaves_what_other_rules_have_set(timing, is_frozen):
    ema = "{response:ema,parts:[obs_stats],trigger:oracle,half_life:100}"
    agent = train(
        "run", 6000, *OFFSET, f"adapt.rules=[{{response:freeze,parts:[actor],{timing}}},{ema}]"
    ).agent
    assert "trying regime 1" in rows("run/events.csv")[-1]["detail"]
    assert (agent.parts["actor"].frozen, agent.obs_stats.half_life) == (is_frozen, 100)


@pytest.mark.parametrize(
    ("rules", "gamma"), [("", 0.9), ("{response:set,settings:{gamma:0.5},trigger:at,at:[7500]}", 0.5)]
)
def test_the_short_horizon_ends_in_the_gamma_that_was_set_last(rules, gamma, monkeypatch):
    monkeypatch.setattr("rlox.adapt.auto.response.is_a_burden", lambda *_: True)
    overrides = [
        "adapt=auto",
        "seed=300",
        "algo.gamma=0.9",
        "adapt.short_horizon_steps=3000",
        f"adapt.rules=[{rules}]",
    ]
    trainer = train(
        "run", 7400, *overrides, env=lambda: Scripted(world=lambda step: (1 if step < 4000 else -1, 1))
    )
    assert trainer.agent.settings.gamma == pytest.approx(0.6)
    trainer.train(3600)
    assert trainer.agent.settings.gamma == gamma


@pytest.mark.parametrize(
    "sensed",
    [
        lambda obs, step: obs + 1e9 * (step > 3000),
        lambda obs, step: obs * [1e-6, 1e6, 1, 1e9, 1e-9] + 2 * (step > 3000),
        lambda obs, step: obs * (1e160 if 3000 < step < 3300 else 1),
    ],
)
def test_readings_that_cannot_be_fitted_still_get_a_verdict(sensed):
    train(
        "run",
        6500,
        "adapt=auto",
        "seed=300",
        "adapt.trigger=at",
        "adapt.at=[3100]",
        env=lambda: Scripted(sensed),
    )
    assert verdicts("run")


@pytest.mark.parametrize("env", [Ring, lambda: Sampled(Box(-1, 1, (10,)), Box(-1, 1, (21,)))])
def test_rare_starts_and_actions_with_no_effect_raise_no_alarm(env):
    train("run", 9000, "adapt=auto", "seed=300", env=env)
    assert not rows("run/events.csv")


@pytest.mark.parametrize(
    ("rule", "message"), [("auto", "Only one rule"), ("swap,parts:[obs_stats]", "auto and swap")]
)
def test_rules_that_would_fight_it_are_refused(rule, message):
    with pytest.raises(RloxError, match=message):
        small("pendulum", "adapt=auto", f"adapt.rules=[{{response:{rule}}}]")


def test_too_many_actuators_are_refused():
    with pytest.raises(RloxError, match="Actions have 513 entries"):
        small(lambda: Sampled(Box(-1, 1, (3,)), Box(-1, 1, (513,))), "adapt=auto")
