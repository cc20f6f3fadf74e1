"""Atari's preprocessing, its lives and its snapshots."""

import gymnasium as gym
import numpy as np
import pytest
from batch_helpers import QUIET, assert_same

from rlox import RloxError, Trainer
from rlox.envs.make import make_env
from rlox.envs.task import Task

BREAKOUT = "BreakoutNoFrameskip-v4"


def test_frames_are_those_of_gymnasiums_preprocessing():
    ours = make_env("PongNoFrameskip-v4", {})
    theirs = gym.wrappers.AtariPreprocessing(gym.make("PongNoFrameskip-v4"), noop_max=0)
    ours.reset(seed=0), theirs.reset(seed=0)
    theirs.unwrapped.ale.restoreState(ours._ale.cloneState(include_rng=True))
    frames, scores = [], []
    for action in np.random.default_rng(0).integers(6, size=150):
        obs, *_, info = ours.step(action)
        frame, points, *_ = theirs.step(action)
        frames.append(frame), scores.append(points)
        assert info["rlox/task_reward"] == points
        if len(frames) >= 4:
            np.testing.assert_array_equal(obs, np.stack(frames[-4:], axis=-1))
    assert any(scores)


def test_a_game_of_breakout_serves_all_its_balls_without_being_asked():
    env = make_env(BREAKOUT, {})
    env.reset(seed=0)
    lives_lost = 0
    for _ in range(1000):
        terminated = env.step(0)[2]
        lives_lost += env.life_lost
        if terminated:
            break
    assert terminated
    assert lives_lost == 4


def test_the_learner_gets_lives_and_signs_and_the_log_gets_whole_games():
    settings = {"n_envs": 1, "n_steps": 2000}
    trainer = Trainer("a2c", "SpaceInvadersNoFrameskip-v4", config=settings, **QUIET)
    while not (metrics := trainer.train(20))["episodes"]:
        pass
    stored = trainer.agent.rollout.columns
    assert stored.terminated.sum() == 3
    assert set(stored.reward) == {0, 1}
    assert metrics["mean_reward"] >= 5 * stored.reward.sum()


@pytest.mark.parametrize("env_id", [BREAKOUT, "ALE/Breakout-v5", "ALE/Pong-v5"])
def test_a_snapshot_goes_on_exactly_in_another_emulator(env_id):
    task, other = (Task(make_env(env_id, {}), seed, keep_images=True) for seed in (0, 1))
    task.reset()
    for actions in np.random.default_rng(0).integers(4, size=(25, 20)):
        assert other.set_state(task.get_state())
        for action in actions:
            result = task.step(action)
            assert_same(other.step(action), result)
            if result[3]:
                assert_same(other.reset(), task.reset())


def test_actions_stick_only_where_the_id_says_so():
    def screens(env_id, seed):
        env = make_env(env_id, {})
        env.reset(seed=0)
        env.np_random = np.random.default_rng(seed)
        return np.array([env.step(2 + step % 2)[0] for step in range(30)])

    assert np.array_equal(screens(BREAKOUT, 0), screens(BREAKOUT, 1))
    assert not np.array_equal(screens("ALE/Breakout-v5", 0), screens("ALE/Breakout-v5", 1))


def test_options_of_the_environment_are_kept_or_refused():
    env = make_env(BREAKOUT, {"max_episode_steps": 3})
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(3)] == [False, False, True]
    assert make_env(BREAKOUT, {"obs_type": "ram"}).observation_space.shape == (128,)
    with pytest.raises(RloxError, match="random number of frames"):
        make_env("ale_py:Pong-v4", {})


def test_the_atari_example_trains_and_resumes_exactly(tmp_path):
    config = {"learning_rate": 7e-4, "n_steps": 5, "n_envs": 2, "gamma": 0.99, "gae_lambda": 1.0}
    trainer = Trainer("a2c", env="PongNoFrameskip-v4", seed=42, config=config, **QUIET)
    trainer.train(total_timesteps=26)
    trainer.save(tmp_path / "agent.pt")
    resumed = Trainer.from_checkpoint(tmp_path / "agent.pt")
    for each in (trainer, resumed):
        each.train(total_timesteps=34)
    assert trainer.agent.optimizer.steps == 6
    assert_same(resumed.agent.get_state(), trainer.agent.get_state())


def test_sac_says_who_takes_images():
    with pytest.raises(RloxError, match="a2c and ppo also take images"):
        Trainer("sac", "ALE/Pong-v5", overrides=["+env.kwargs.continuous=true"])


def test_lives_and_scores_pass_through_a_regime():
    regime = {"name": "reward_scale", "size": 10, "pattern": "B"}
    trainer = Trainer("a2c", BREAKOUT, config={"n_envs": 1, "n_steps": 2000}, regime=regime, **QUIET)
    while (metrics := trainer.train(10))["episodes"] < 3:
        pass
    stored = trainer.agent.rollout.columns
    assert stored.terminated.sum() == 15
    assert stored.reward.sum() == pytest.approx(10 * 3 * metrics["mean_reward"]) != 0
