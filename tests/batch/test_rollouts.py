"""GAE, the ring of transitions, what the vector stream stores, and PPO's additions to the paper."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from batch_helpers import QUIET, Toy, make_agent
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from rlox import Callback, RloxError, Trainer
from rlox.agents.batch.base import Transitions
from rlox.agents.batch.memory import Memory

SCALAR = Box(-np.inf, np.inf, (1,), np.float64)


def column(values):
    return np.array(values, np.float32)[:, None]


def test_gae_by_hand_with_a_termination_and_a_time_limit():
    agent = make_agent("a2c", SCALAR, Discrete(2), n_envs=1, n_steps=6, gamma=0.5, gae_lambda=0.5)
    # An observation is its own value.
    agent.network.forward = lambda obs: (None, obs[:, 0])
    rollout = Transitions(
        obs=column([2, 4, 6, 8, 10, 12]),
        action=None,
        reward=np.array([1, 2, 3, 4, 5, 6], np.float32),
        next_obs=column([4, 100, 8, 20, 12, 40]),
        terminated=np.array([0, 1, 0, 0, 0, 0], bool),
        truncated=np.array([0, 0, 0, 1, 0, 0], bool),
    )
    # The TD errors are 1+2-2 = 1, 2+0-4 = -2, 3+4-6 = 1, 4+10-8 = 6, 5+6-10 = 1 and 6+20-12 = 14.
    expected = [1 - 2 / 4, -2, 1 + 6 / 4, 6, 1 + 14 / 4, 14]
    assert agent.advantages(rollout, torch.tensor(rollout.obs[:, 0])).tolist() == expected


@pytest.mark.parametrize(("capacity", "rows"), [(1, 1), (1, 3), (5, 2), (6, 3), (2, 5)])
def test_the_ring_keeps_the_newest_transitions_whole(capacity, rows):
    memory = Memory(SCALAR, Discrete(100), capacity, "size")
    for first in range(1, 40, rows):
        n = np.arange(first, first + rows)
        memory.add(Transitions(column(n), n, n, column(-n), n % 2 == 0, n % 3 == 0))
        obs, action, reward, next_obs, terminated, _ = memory.sample(200, np.random.default_rng(first))
        assert set(action) == set(range(1, first + rows)[-capacity:])
        assert (obs[:, 0] == action).all() and (reward == action).all() and (next_obs == -obs).all()
        assert (terminated == (action % 2 == 0)).all()


class Counter(gym.Env):
    """Observes and pays its step count, from one reused array. It terminates on the third step."""

    observation_space, action_space = SCALAR, Box(-1, 1, (1,))

    def __init__(self):
        self.count = np.zeros(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count[0] = 0
        return self.count, {}

    def step(self, action):
        self.count += 1
        return self.count, self.count[0], self.count[0] == 3, False, {}


class Episodes(Callback):
    def __init__(self):
        self.rows = []

    def on_episode(self, row):
        self.rows.append((row["step"], row["return"], row["length"]))


def test_no_transition_joins_two_episodes():
    envs, episodes = iter([Counter(), gym.wrappers.TimeLimit(Counter(), 2)]), Episodes()
    trainer = Trainer("sac", lambda: next(envs), config={"n_envs": 2}, callbacks=[episodes], **QUIET)
    assert trainer.train(11)["steps"] == 12
    obs, _, _, next_obs, terminated, truncated = (each[:12] for each in trainer.agent.replay.columns)
    assert obs.reshape(6, 2).T.tolist() == [[0, 1, 2, 0, 1, 2], [0, 1, 0, 1, 0, 1]]
    assert (next_obs == obs + 1).all()
    assert np.flatnonzero(terminated).tolist() == [4, 10]
    assert np.flatnonzero(truncated).tolist() == [3, 7, 11]
    assert episodes.rows == [(4, 3, 2), (5, 6, 3), (8, 3, 2), (11, 6, 3), (12, 3, 2)]


def test_a_resume_into_fresh_episodes_cuts_the_rollout_there(tmp_path):
    def unsaveable():
        env = Counter()
        env.handle = object()
        return env

    trainer = Trainer("ppo", unsaveable, config={"n_envs": 2}, **QUIET)
    trainer.train(4)
    trainer.save(tmp_path / "agent.pt")
    resumed = Trainer.from_checkpoint(tmp_path / "agent.pt", unsaveable)
    resumed.train(2)
    assert resumed.agent.rollout.columns.truncated[:6].tolist() == [False, False, True, True, False, False]
    assert resumed.agent.reward_norm.sums.tolist() == [1, 1]


def test_one_environment_cannot_stand_for_several():
    env = Counter()
    with pytest.raises(RloxError, match="a new environment each time"):
        Trainer("a2c", lambda: env)


def test_ppo_normalises_as_vec_normalize_does():
    space = Box(-np.inf, np.inf, (3,), np.float64)

    def spiky():
        env = gym.wrappers.TransformReward(Toy(space, Discrete(2)), lambda reward: reward**9)
        return gym.wrappers.TransformObservation(env, lambda obs: 5 + obs**9, space)

    envs, agent = VecNormalize(DummyVecEnv([spiky] * 4)), make_agent("ppo", space, Discrete(2), n_envs=4)
    envs.seed(0)
    seen, paid = [envs.reset()], []
    for _ in range(200):
        raw_obs = envs.get_original_obs()
        action = agent.act(raw_obs)
        obs, reward, done, _ = envs.step(action)
        raw_reward = envs.get_original_reward().astype(float)
        agent.observe(Transitions(raw_obs, action, raw_reward, envs.get_original_obs(), done, done))
        seen.append(obs), paid.append(reward)
    stored = agent.rollout.columns
    np.testing.assert_allclose(stored.obs[:800], np.concatenate(seen[:-1]), atol=1e-4)
    np.testing.assert_allclose(stored.reward[:800], np.concatenate(paid), atol=1e-4)
    assert abs(stored.obs).max() == abs(stored.reward).max() == 10


@pytest.mark.parametrize(("clip_value_loss", "expected"), [(False, (1 + 9) / 2), (True, (2.5**2 + 9) / 2)])
def test_ppo_takes_the_worse_of_the_clipped_and_the_plain_value_error(clip_value_loss, expected):
    agent = make_agent("ppo", SCALAR, Discrete(2), clip_value_loss=clip_value_loss)
    # Both values have moved from 0 to 2, which clips to 0.5. Their targets are 3 and -1.
    agent.network.forward = lambda _: (torch.zeros(2, 2), torch.tensor([2.0, 2.0]))
    agent._loss(0.5, None, torch.tensor([0, 1]), torch.zeros(2), torch.zeros(2), torch.tensor([3.0, -1.0]))
    assert agent.diagnostics()["value_loss"] == expected


def test_ppo_anneals_over_the_first_launch_and_again_when_that_is_over():
    settings = {"n_steps": 10, "n_epochs": 1, "learning_rate": 0.01, "schedule_steps": None}
    trainer = Trainer("ppo", Counter, config=settings, **QUIET)
    trainer.train(40)
    assert trainer.agent.optimizer.lr == pytest.approx(0.01 * (1 - 30 / 40))
    trainer.train(20)
    assert trainer.agent.optimizer.lr == pytest.approx(0.01 * (1 - 10 / 40))


@pytest.mark.parametrize(
    ("reward", "gamma", "n_steps", "norm"),
    [(3, 0.9, 2, 10), (-3, 1.0, 2, 100), (3, 1.0, 3, 3), (0.01, 0.99, 2, 1)],
)
def test_a2c_sizes_its_value_head_once_by_the_first_rewards(reward, gamma, n_steps, norm):
    def env():
        return gym.wrappers.TransformReward(Counter(), lambda _: reward)

    trainer = Trainer("a2c", env, config={"gamma": gamma, "n_steps": n_steps, "learning_rate": 0}, **QUIET)
    trainer.train(120)
    head, _ = trainer.agent.network.actor.layers()[-1]
    assert head.norm(dim=1).tolist() == pytest.approx([0.01, norm], rel=1e-4)


def test_a_shift_reaches_every_environment_on_the_same_step():
    regime = {"name": "reward_scale", "size": 10, "first": 8}
    trainer = Trainer("td3", Counter, config={"n_envs": 4}, regime=regime, **QUIET)
    assert trainer.train(12)["mean_reward"] == 6
    assert trainer.agent.replay.columns.reward[:12].tolist() == [1] * 4 + [2] * 4 + [30] * 4
