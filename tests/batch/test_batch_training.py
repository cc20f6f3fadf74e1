"""The four batch agents as users meet them: through `Trainer` and `rlox-run`."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from batch_helpers import QUIET, Toy, assert_same
from gymnasium.spaces import Box, Discrete

from rlox import A2CConfig, DivergedError, RloxError, Trainer

REPLAY = {"learning_starts": 20, "batch_size": 16, "buffer_size": 100, "hidden": [32, 32]}
SMALL = {
    "a2c": {"n_envs": 3, "n_steps": 7},
    "ppo": {"n_envs": 2, "n_steps": 25, "batch_size": 16, "n_epochs": 2, "schedule_steps": 10_000},
    "sac": REPLAY,
    "td3": REPLAY | {"n_envs": 2},
}
every_algo = pytest.mark.parametrize("algo", SMALL)


def small(algo, env="Pendulum-v1", seed=0, config=None, **options):
    return Trainer(algo, env, seed, SMALL[algo] | (config or {}), **QUIET | options)


def test_the_quick_start_of_a2c_learns_cartpole():
    trainer = Trainer("a2c", env="CartPole-v1", seed=42)
    metrics = trainer.train(total_timesteps=100_000)
    assert metrics["steps"] == 100_000
    assert metrics["mean_reward"] > 200


def test_a2c_config_has_the_documented_defaults():
    expected = {"learning_rate": 7e-4, "n_steps": 5, "gamma": 0.99, "gae_lambda": 1.0, "vf_coef": 0.5}
    expected |= {"ent_coef": 0.01, "max_grad_norm": 0.5, "normalize_advantages": False}
    assert A2CConfig().model_dump().items() >= (expected | {"n_envs": 8, "hidden": 64}).items()
    settings = Trainer("a2c", "CartPole-v1", config=A2CConfig(n_steps=9)).agent.settings
    assert settings.model_dump() == A2CConfig().model_dump() | {"n_steps": 9}
    assert "device" not in A2CConfig().model_dump(exclude_unset=True)
    with pytest.raises(RloxError, match="Did you mean 'learning_rate'"):
        A2CConfig(lerning_rate=1)


class Aim(gym.Env):
    """Pays for answering the sign of the observation, in a box far from [-1, 1] or as a choice of two."""

    observation_space = Box(-1, 1, (1,))

    def __init__(self, discrete):
        self.action_space = Discrete(2, start=4) if discrete else Box(4, 5, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = self.np_random.choice([-1.0, 1.0], 1).astype(np.float32)
        return self.sign, {}

    def step(self, action):
        return self.sign, -abs(action - (4.5 + self.sign / 2)).item(), True, False, {}


@pytest.mark.parametrize(
    ("algo", "discrete", "steps", "config"),
    [
        ("a2c", True, 2000, {}),
        ("a2c", False, 2000, {}),
        ("ppo", True, 1500, {"learning_rate": 3e-3}),
        ("ppo", False, 1500, {"learning_rate": 1e-3}),
        ("sac", False, 600, {"alpha": 0.02, "actor_lr": 1e-3}),
        ("td3", False, 800, {"critic_lr": 3e-3, "buffer_size": 800, "learning_starts": 200}),
    ],
)
def test_each_learns_a_toy_task(algo, discrete, steps, config):
    trainer = small(algo, lambda: Aim(discrete), config=config)
    trainer.train(steps)
    # No action that ignores the observation gets more than -0.5.
    assert trainer.evaluate(20)["mean_reward"] > -0.2


@every_algo
def test_a_run_resumed_across_shifts_equals_one_that_never_stopped(algo, tmp_path):
    def run(name, *stops):
        options = {"log": {"progress": False, "window_steps": 60}, "wandb": {"mode": "disabled"}}
        options["regime"] = {"name": "mass", "pattern": "ABA", "first": 60, "every": 120}
        for steps in stops:
            trainer = small(algo, "Hopper-v5", run_dir=tmp_path / name, **options)
            trainer.train(steps)
            trainer.evaluate(1)
        logs = [(tmp_path / name / file).read_text() for file in ("episodes.csv", "metrics.csv")]
        return trainer.agent.get_state(), logs

    # In mid-rollout and mid-window, with the replay buffer both part full and wrapped round.
    straight = run("straight", 240)
    assert_same(run("stopped", 78, 174, 240), straight)
    metrics = pd.read_csv(tmp_path / "straight" / "metrics.csv")
    assert metrics["step"].tolist() == [60, 120, 180, 240]
    assert metrics["regime"].tolist() == list("ABBA")
    assert np.isfinite(metrics.filter(like="_loss")).all(axis=None)
    assert metrics.filter(like="_loss").shape[1] == 2


@every_algo
def test_runs_depend_on_the_seed_and_not_on_the_global_generators(algo):
    def weights(seed):
        torch.manual_seed(np.random.randint(1000))
        trainer = small(algo, seed=seed)
        trainer.train(60)
        return torch.nn.utils.parameters_to_vector(trainer.agent.parameters())

    assert torch.equal(weights(0), weights(0))
    assert not torch.equal(weights(0), weights(1))


@every_algo
def test_the_path_that_a_gpu_takes_trains_alike(algo, use_plain_torch):
    def trained():
        trainer = small(algo, lambda: Toy(Box(-9, 9, (5,)), Box(-1, 1, (2,))))
        trainer.train(54)
        return trainer.agent.state_dict(), trainer.predict(np.ones(5))

    with_kernels = trained()
    use_plain_torch()
    torch.testing.assert_close(trained(), with_kernels, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("algo", "ones"),
    [
        ("a2c", {"n_envs": 1, "n_steps": 1, "hidden": 1, "normalize_advantages": True}),
        ("ppo", {"n_envs": 1, "n_steps": 1, "batch_size": 1, "n_epochs": 1}),
        ("sac", {"buffer_size": 1, "batch_size": 1, "learning_starts": 0}),
        ("td3", {"buffer_size": 1, "batch_size": 1, "learning_starts": 0, "n_envs": 1}),
    ],
)
def test_every_size_goes_down_to_one(algo, ones):
    trainer = small(algo, config=ones)
    agent, before = trainer.agent, trainer.predict([0.6, 0.8, 1])
    trainer.train(30)
    assert (agent.optimizer if algo in ("a2c", "ppo") else agent.critic_optimizer).steps == 30
    assert np.isfinite(after := trainer.predict([0.6, 0.8, 1])) and after != before


@pytest.mark.parametrize("shape", [(40, 48, 3), (3, 40, 48)])
def test_ppo_takes_images_with_their_channels_first_or_last(shape):
    trainer = small("ppo", lambda: Toy(Box(0, 255, shape, np.uint8), Box(-1, 1, (2,))))
    trainer.train(50)
    assert trainer.agent.network.convolutions.filters[0].shape == (32, 8, 8, 3)
    assert trainer.agent.optimizer.steps == 8
    assert trainer.predict(np.zeros(shape, np.uint8)).shape == (2,)


@every_algo
def test_divergence_is_reported_and_never_trained_through(algo):
    huge = {"learning_rate": 1e37} if algo in ("a2c", "ppo") else {"critic_lr": 1e30}
    with pytest.raises(DivergedError, match="not finite"):
        small(algo, config=huge).train(600)


def pixels():
    return Toy(Box(0, 255, (84, 84, 4), np.uint8), Discrete(2))


@pytest.mark.parametrize(
    ("algo", "env", "options", "message"),
    [
        ("a2c", "CartPole-v1", {"config": {"n_step": 3}}, "Did you mean 'algo.n_steps'"),
        ("ppo", "CartPole-v1", {"config": {"batch_size": 0}}, "algo.batch_size=0"),
        ("a2c", "CartPole-v1", {"config": {"n_envs": 10**6}}, "algo.n_envs=1000000.*1024"),
        ("a2c", "CartPole-v1", {"config": {"n_steps": 10**4}}, "n_envs is 80,000.*at most 65,536"),
        ("sac", "Pendulum-v1", {"config": {"batch_size": 10**9}}, "algo.batch_size=.*65536"),
        ("sac", "CartPole-v1", {}, "discrete actions.*Algorithms that can:.* a2c, ppo"),
        ("td3", "Pendulum-v1", {"config": {"buffer_size": 1e12}}, "algo.buffer_size.*The limit is 8 GiB"),
        ("ppo", "Pendulum-v1", {"config": {"n_steps": 1e12}}, "algo.n_steps.*The limit is 8 GiB"),
        ("a2c", lambda: Toy(Box(0, 255, (7, 7, 3), np.uint8), Discrete(2)), {}, "at least 36 pixels"),
        ("ppo", "Pendulum-v1", {"config": {"hidden": 10**5}}, "algo.hidden=100000.*8192"),
        ("sac", "Pendulum-v1", {"config": {"hidden": [10**6, 1]}}, "algo.hidden.0=1000000.*8192"),
        ("td3", "Pendulum-v1", {"config": {"hidden": [8] * 33}}, "at most 32"),
        ("sac", "Pendulum-v1", {"config": {"hidden": [8192], "batch_size": 2**16}}, "batch_size.*is 1 GiB"),
        ("a2c", pixels, {"config": {"n_steps": 2048}}, "n_steps.*The limit is 1 GiB"),
        ("ppo", pixels, {"config": {"n_steps": 2**14, "batch_size": 2**14}}, "batch_size.*is 1 GiB"),
        ("sac", "Pendulum-v1", {"device": "cuda:99"}, "device=cuda:99 is not available"),
        ("a2c", "Pendulum-v1", {"config": {"device": "cuda:99"}}, "device=cuda:99 is not available"),
    ],
)
def test_bad_input_names_its_cause(algo, env, options, message):
    with pytest.raises(RloxError, match=message):
        Trainer(algo, env, **options)


def test_rlox_run_trains_with_the_settings_for_the_task(tmp_path):
    arguments = ["algo=ppo", "env=cartpole", "steps=1024", f"run_dir={tmp_path}", "wandb.mode=disabled"]
    subprocess.run([sys.executable, "-c", "from rlox.cli import main; main()", *arguments], check=True)
    trainer = Trainer.from_checkpoint(tmp_path)
    assert (trainer.step, trainer.agent.optimizer.steps) == (1024, 4 * 20)
    assert trainer.config["algo"]["schedule_steps"] == 1024


def test_the_settings_of_torch_in_the_calling_program_are_overridden_or_refused():
    trainer = small("a2c")
    with torch.no_grad():
        trainer.train(21)
    assert trainer.agent.optimizer.steps == 1
    torch.set_default_dtype(torch.float64)
    try:
        with pytest.raises(RloxError, match="default dtype to be float32"):
            small("a2c")
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_checkpoint_is_refused_for_other_spaces_whose_weights_have_its_size(tmp_path):
    small("a2c", lambda: Toy(Box(-9, 9, (4,)), Discrete(2))).save(tmp_path / "agent.pt")
    with pytest.raises(RloxError, match=r"2 discrete actions, not .* 3 discrete"):
        Trainer.from_checkpoint(tmp_path / "agent.pt", lambda: Toy(Box(-9, 9, (4,)), Discrete(3)))


class PaysItsAction(Toy):
    def step(self, action):
        return self._observe(), action[0], True, False, {}


@pytest.mark.parametrize(
    ("algo", "bound", "gain"), [("sac", 0.4, 0.4), ("td3", 0.4, 0.4), ("ppo", 0.4, 1), ("sac", 2, 1)]
)
def test_sac_and_td3_fit_their_actions_to_a_box_as_narrow_as_humanoids(algo, bound, gain):
    def env():
        return PaysItsAction(Box(-9, 9, (1,)), Box(-bound, bound, (1,)))

    trainer = small(algo, env, overrides=["env.action_map=clip"])
    trainer.agent.predict = lambda *_: np.float32([0.25])
    assert trainer.predict([0]) == pytest.approx([gain / 4])
    assert trainer.evaluate(1)["mean_reward"] == pytest.approx(gain / 4)


@pytest.mark.parametrize(("algo", "last_idle_step"), [("a2c", 18), ("ppo", 48), ("sac", 20), ("td3", 20)])
def test_a_run_too_short_for_one_update_says_so(algo, last_idle_step, capsys):
    trainer = small(algo, log={"progress": True})
    optimizer = trainer.agent.optimizer if algo in ("a2c", "ppo") else trainer.agent.critic_optimizer
    trainer.train(last_idle_step)
    assert "learns nothing" in capsys.readouterr().err and optimizer.steps == 0
    trainer.train(1)
    assert "learns nothing" not in capsys.readouterr().err and optimizer.steps > 0
