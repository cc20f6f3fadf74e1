"""`adapt=auto` in whole runs."""

import linear_world  # noqa: F401
import numpy as np
import pytest
from gymnasium.spaces import Box
from run_helpers import assert_same_run, rows, same, small, status
from toy_envs import Sampled

from rlox import RloxError, Trainer
from rlox.adapt.auto.lookout import Lookout
from rlox.config.trunk import trunk_of
from rlox.run.checkpoint import load_checkpoint
from rlox.run.experiment import Experiment
from rlox.run.folder import RunFolder
from rlox.run.launch import launch

SPRINGS = "linear_world:Springs-v0"
TIMING = ["regime.first=5000", "regime.every=7000"]
MASS = ["regime=mass", "regime.targets=[mass]"]


def train(folder, steps, *overrides, env=SPRINGS, cache=None, **arguments):
    trainer = small(env, *overrides, run_dir=folder, cache_dir=cache, **arguments)
    trainer.train(steps)
    return trainer


def verdicts(folder):
    details = (row["detail"] for row in rows(f"{folder}/events.csv") if "now in regime" in row["detail"])
    return [detail.split(": ", 1)[1].rpartition("; holds")[0] for detail in details]


def agent_of(folder):
    return load_checkpoint(folder / "checkpoint.pt")["state"]["agent"]


@pytest.mark.parametrize("overrides", [[], [*MASS, *TIMING]])
def test_until_it_has_a_remedy_it_is_the_plain_agent_to_the_bit(overrides, tmp_path):
    train(tmp_path / "plain", 9000, *overrides)
    train(tmp_path / "auto", 9000, "adapt=auto", *overrides)
    assert same(agent_of(tmp_path / "plain"), agent_of(tmp_path / "auto"))
    assert verdicts(tmp_path / "auto") == ["stored regime 1; new dynamics; now in regime 2"] * bool(overrides)


@pytest.mark.parametrize(
    ("algo", "shift", "cause"),
    [
        ("avg", "sensor_offset", "5 sensors offset"),
        ("avg", "actuator_flip", "actuators 0 1 reversed"),
        ("iac", "reward_scale", "reward scaled by"),
        ("stream_ac", "sensor_gain", "5 sensors scaled by about"),
        ("stream_q", "sensor_offset", "5 sensors offset"),
    ],
)
def test_a_change_of_units_is_named_and_so_is_the_way_back(algo, shift, cause):
    discrete = [f"+env.kwargs.discrete={algo == 'stream_q'}", "algo.hidden=[16,16]"]
    train("run", 17_000, "adapt=auto", f"regime={shift}", "regime.pattern=ABA", *TIMING, *discrete, algo=algo)
    there, back = verdicts("run")
    assert there.startswith(f"known; now in regime 1; {cause}")
    assert back == "known; now in regime 1"


def test_the_gap_of_the_statistics_is_taken_behind_the_boundary():
    train("run", 10_000, "adapt=auto", "regime=sensor_offset", *TIMING)
    assert float(rows("run/metrics.csv")[-1]["obs_stats_mean_gap"]) < 0.5


def test_new_dynamics_are_noticed_with_discrete_actions():
    train(
        "run",
        9000,
        "adapt=auto",
        *MASS,
        *TIMING,
        "+env.kwargs.discrete=true",
        "algo.hidden=[16,16]",
        algo="stream_ac",
    )
    assert "new dynamics" in verdicts("run")[0]


def test_the_policy_that_is_used_and_saved_goes_through_the_boundary():
    trainer = train("run", 8000, "adapt=auto", "regime=actuator_flip", *TIMING)
    obs = np.ones(5)
    flipped = [-1, -1, 1] * trainer.agent.predict(obs, None)
    np.testing.assert_allclose(trainer.predict(obs), flipped, atol=1e-6)
    loaded = Trainer.from_checkpoint("run/checkpoint.pt", trust=True)
    np.testing.assert_array_equal(loaded.predict(obs), trainer.predict(obs))
    assert loaded.evaluate(3, regime="B")["mean_reward"] > loaded.evaluate(3, regime="A")["mean_reward"]


def test_a_regime_that_returns_gets_its_learner_from_before_the_change(tmp_path):
    train(tmp_path / "before", 4000, "adapt=auto")
    trainer = train(tmp_path / "run", 12_000, "adapt=auto", *MASS, "regime.pattern=ABA", *TIMING)
    while not any("trying regime 1" in row["detail"] for row in rows(tmp_path / "run/events.csv")):
        trainer.train(50)
    # The statistics count each observation: those of the first 4,000 steps and 40 episodes, and of the last call.
    count = agent_of(tmp_path / "before")["parts"]["obs_stats"][0]
    assert count < trainer.agent.obs_stats.count <= count + 51


def test_forked_resumed_and_straight_runs_are_identical(tmp_path):
    overrides = ["adapt=auto", "adapt.capacity=2", "regime.pattern=ABCA", *TIMING]
    overrides.append("+regime.regimes={B:[sensor_offset],C:[{shift:mass,targets:[mass]}]}")
    train("first", 5100, "adapt=auto", "regime=sensor_gain", *TIMING, cache=tmp_path / "cache")
    train("straight", 22_000, *overrides)
    train("forked", 22_000, *overrides, cache=tmp_path / "cache")
    # In suspicion, in a probe, in a review, and in doubt.
    for steps in (5100, 5400, 6000, 12_400, 14_000, 18_000, 19_700, 22_000):
        train("resumed", steps, *overrides)
    assert status("forked")["trunk"]
    assert len(verdicts("straight")) >= 3
    assert_same_run("straight", "forked")
    assert_same_run("straight", "resumed")


def test_a_fork_has_the_alarms_of_its_trunk(monkeypatch, tmp_path):
    monkeypatch.setattr(
        Lookout, "weigh", lambda self, laws, block: "a false one" * (laws.known.length == 2000)
    )
    overrides = ["adapt=auto", "regime=reward_scale", *TIMING]
    trainer = train("straight", 5500, *overrides, cache=tmp_path / "cache")
    # As a sweep builds it.
    trunk = trunk_of(trainer._experiment.config)
    launch(Experiment(trunk), trunk.steps, RunFolder(trunk.run_dir))
    train("forked", 5500, *overrides, cache=tmp_path / "cache")
    assert status("forked")["trunk"]
    assert rows("forked/events.csv")[0]["detail"] == "a false one"
    assert_same_run("straight", "forked")


def test_it_holds_no_more_than_its_capacity():
    regimes = ",".join(
        f"{label}:[{{shift:mass,targets:[mass],size:{0.5**i}}}]" for i, label in enumerate("BCDE", 1)
    )
    train(
        "run",
        33_000,
        "adapt=auto",
        "adapt.capacity=2",
        "regime.pattern=ABCDE",
        f"+regime.regimes={{{regimes}}}",
        *TIMING,
    )
    held = [int(row["detail"].split()[-2]) for row in rows("run/events.csv") if "holds" in row["detail"]]
    assert len(held) >= 4
    assert held[0] < held[1] == max(held)


@pytest.mark.parametrize("bound", [0.0, 1.0])
def test_a_world_with_no_laws_raises_no_alarm_and_a_forced_one_changes_nothing(bound):
    def make():
        return Sampled(Box(-bound, bound, (3,), np.float64), Box(-1, 1, (2,)))

    train("run", 9000, "adapt=auto", "adapt.trigger=at", "adapt.at=[0,4000]", env=make)
    events = rows("run/events.csv")
    assert "too early" in events[0]["detail"]
    assert not [row for row in events if row["event"] == "alarm"]
    assert [verdict.count(";") for verdict in verdicts("run")] == [1]


def test_too_large_an_observation_is_refused():
    with pytest.raises(RloxError, match="513 entries, and its limit is 512"):
        small(lambda: Sampled(Box(-1, 1, (513,)), Box(-1, 1, (2,))), "adapt=auto")
