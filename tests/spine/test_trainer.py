import random
import signal
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import hydra
import imageio.v2 as imageio
import numpy as np
import pytest
import torch
from gymnasium import spaces
from hydra.core.global_hydra import GlobalHydra
from run_helpers import rows, same, small
from toy_envs import Counting, GloballyNoisy, Sampled

from rlox import Callback, RloxError, StreamingAgent, Trainer


class Witness(StreamingAgent):
    def __init__(self, observation_space, action_space, seed):
        super().__init__(observation_space, action_space, seed)
        self.calls = []

    def observe(self, raw_obs):
        self.calls.append(f"observe {raw_obs[0]:g}")
        return super().observe(raw_obs)

    def act(self, obs):
        self.calls.append(f"act {obs[0]:g}")
        return np.array([-1, -0.5, 0, 0.5, 1, 7], np.float32)

    def learn(self, obs, action, reward, next_obs, terminated, truncated):
        self.calls.append(
            f"learn {obs[0]:g}>{next_obs[0]:g}" + " terminated" * terminated + " truncated" * truncated
        )


def test_the_order_of_a_step_and_the_true_last_observation():
    trainer = small(lambda: gym.wrappers.TimeLimit(Counting(length=9), 2), algo=Witness)
    assert trainer.train(3)["mean_reward"] == 2
    assert trainer.agent.calls == [
        *("observe 0", "act 0", "observe 1", "learn 0>1"),
        *("act 1", "observe 2", "learn 1>2 truncated"),
        *("observe 0", "act 0", "observe 1", "learn 0>1"),
    ]
    assert trainer.env.unwrapped.last_action.tolist() == [[2, 3, 4], [5, 6, 6]]


def test_humanoids_actions_are_clipped_and_pendulums_stretched():
    for env, expected in (("humanoid", [0.3, 0.4]), ("pendulum", [0.6, 1.8])):
        actions = small(env)._experiment.task.actions
        assert [actions.convert(np.full(actions.space.shape, a))[0] for a in (0.3, 0.9)] == pytest.approx(
            expected
        )


def process_state():
    return (
        Path.cwd(),
        torch.get_num_threads(),
        sys.float_info.min / 2 == 0,
        signal.getsignal(signal.SIGINT),
        signal.getsignal(signal.SIGTERM),
        GlobalHydra.instance().hydra,
        hydra.version.getbase(),
        torch.get_rng_state(),
        np.random.get_state(),
        random.getstate(),
    )


def test_it_leaves_the_process_as_it_found_it_and_writes_nothing():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    with hydra.initialize(version_base="1.2"):
        before = process_state()
        trainer = Trainer("avg", GloballyNoisy, regime={"name": "reward_scale", "first": 20})
        trainer.train(50)
        trainer.evaluate(1)
        Trainer("avg", "HalfCheetah-v5").train(10)
        assert same(process_state(), before)
    torch.set_num_threads(threads)
    assert not list(Path().iterdir())


def test_evaluating_probing_and_pausing_change_nothing():
    plain = small("hopper", "log.diagnostics=false")
    plain.train(900)
    probes = "log.probes=[kl,rank,gradient_variance,regime_returns,obs_entries]"
    watched = small(
        "hopper", probes, "log.probe_steps=200", "log.window_steps=100", "log.alarms=true", run_dir="run"
    )
    for _ in range(3):
        watched.train(300)
        watched.evaluate(2, deterministic=False)
        watched.predict(np.ones(11), deterministic=False)
    assert same(plain.agent.get_state(), watched.agent.get_state())
    row = rows("run/metrics.csv")[7]
    assert 1 < float(row["actor_effective_rank"]) <= 16
    assert all(
        float(row[name]) > 0
        for name in ("policy_kl", "likelihood_variance", "return_in_A", "obs0_window_std")
    )


def test_evaluation_is_the_return_of_predict_with_the_saved_statistics():
    trainer = small()
    trainer.train(500)
    trainer.save("agent.pt")
    loaded = Trainer.from_checkpoint("agent.pt")
    assert loaded.evaluate(2) == trainer.evaluate(2)

    def pendulum_from_the_top():
        env = gym.make("Pendulum-v1")
        env.reset = partial(env.reset, options={"x_init": 0, "y_init": 0})
        return env

    env = pendulum_from_the_top()
    obs, total = env.reset()[0], 0.0
    for _ in range(200):
        obs, reward, *_ = env.step(trainer.predict(obs))
        total += reward
    assert Trainer.from_checkpoint("agent.pt", pendulum_from_the_top).evaluate(1)["returns"] == [
        pytest.approx(total)
    ]


def test_a_video_has_a_frame_for_each_step():
    small(run_dir="run").train(10)
    Trainer.from_checkpoint("run").record_video("films/one=é.mp4", max_steps=12)
    assert len(imageio.mimread("films/one=é.mp4")) == 12


def test_loading_a_checkpoint_imports_nothing_unless_asked(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("stranger.py").write_text("from rlox.agents.streaming.avg import AVG\nclass Agent(AVG): pass")
    small().save("agent.pt")
    content = torch.load("agent.pt")
    for target, message in (("os.system", "not a subclass"), ("stranger.Agent", "trust=True")):
        content["config"]["algo"]["_target_"] = target
        torch.save(content, "agent.pt")
        with pytest.raises(RloxError, match=message):
            Trainer.from_checkpoint("agent.pt")
    assert "stranger" not in sys.modules
    assert type(Trainer.from_checkpoint("agent.pt", trust=True).agent).__name__ == "Agent"


def test_a_callback_can_end_training_and_the_next_call_goes_on():
    class Enough(Callback):
        def on_pause(self, step):
            return step != 1000

    trainer = small(callbacks=[Enough()])
    assert trainer.train(5000)["steps"] == 1000
    assert trainer.train(200)["episodes"] == 6


@pytest.mark.parametrize(
    ("space", "size"),
    [
        (spaces.Dict(a=spaces.Box(0, 1, (2, 2)), b=spaces.Discrete(3, start=-1)), 7),
        (spaces.Tuple([spaces.Box(0, 1, ()), spaces.MultiBinary(2)]), 3),
        (spaces.Discrete(4), 4),
        (spaces.Box(0, 255, (3, 3, 1), np.uint8), 9),
        (spaces.Box(0, 0, (2,)), 2),
    ],
)
def test_any_observation_of_a_fixed_size_works(space, size):
    trainer = small(lambda: Sampled(space, spaces.Box(0, 10, ())))
    trainer.train(200)
    assert trainer.agent.obs_size == size
    assert 0 <= trainer.predict(space.sample()) <= 10
    assert trainer.evaluate(1, max_episode_steps=5)["cut_short"] == 1


@pytest.mark.parametrize(
    ("observations", "actions", "message"),
    [
        (spaces.Discrete(2), spaces.Box(-np.inf, np.inf, (1,)), "unbounded"),
        (spaces.Discrete(2), spaces.MultiDiscrete([2, 2]), "No algorithm"),
        (spaces.Discrete(2), spaces.Discrete(2), "Algorithms that can: .*stream_q"),
        (spaces.Sequence(spaces.Discrete(2)), spaces.Box(0, 1, (1,)), "no fixed size"),
    ],
)
def test_other_spaces_are_refused_before_the_first_step(observations, actions, message):
    with pytest.raises(RloxError, match=message):
        small(lambda: Sampled(observations, actions))


def test_two_factories_do_not_share_a_folder():
    small(partial(Counting, length=3), run_dir="run").train(10)
    with pytest.raises(RloxError, match=r"env\.factory"):
        small(partial(Counting, length=4), run_dir="run")


def test_diagnostics_are_the_windows_own_means():
    trainer, seen = small("pendulum", "log.window_steps=300", run_dir="run"), []
    learn = trainer.agent.learn

    def learn_and_note(obs, action, reward, next_obs, *ends):
        before = torch.nn.utils.parameters_to_vector(
            w.contiguous() for w in trainer.agent.actor_module.parameters()
        )
        signals = learn(obs, action, reward, next_obs, *ends)
        after = torch.nn.utils.parameters_to_vector(
            w.contiguous() for w in trainer.agent.actor_module.parameters()
        )
        seen.append(
            [reward, signals["td_error"], (after - before).norm().item(), after.norm().item(), *next_obs]
        )
        return signals

    trainer.agent.learn = learn_and_note
    trainer.train(600)
    window, row = np.array(seen[300:]), rows("run/metrics.csv")[1]
    expected = {
        "reward_per_step": window[:, 0].mean(),
        "td_error": window[:, 1].mean(),
        "actor_step_norm": window[3, 2],
        "actor_weight_norm": window[-1, 3],
        "obs_mean_abs": np.abs(window[:, 4:].mean(axis=0)).mean(),
        "obs_spread": window[:, 4:].std(axis=0).mean(),
    }
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, rel=1e-4)
