"""Training switches MuJoCo's profiler off. The task must not notice, and the process must get it back."""

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from rlox import Trainer


class Recording(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.calls = []

    def reset(self, **arguments):
        return self._recorded("reset", arguments)

    def step(self, action):
        return self._recorded("step", {"action": action})

    def _recorded(self, name, arguments):
        result = getattr(self.env, name)(**arguments)
        self.calls.append((name, arguments, result))
        return result


def train(env_id, steps):
    trainer = Trainer("avg", lambda: Recording(gym.make(env_id)), log={"progress": False})
    trainer.train(steps)
    return trainer.env


def profiled_seconds(env):
    return env.unwrapped.data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration


@pytest.mark.parametrize("env_id", ["HalfCheetah-v5", "Ant-v5", "Humanoid-v5"])
def test_training_meets_exactly_the_numbers_that_gymnasium_gives(env_id):
    trained, plain = train(env_id, 200), gym.make(env_id)
    for name, arguments, result in trained.calls:
        np.testing.assert_equal(getattr(plain, name)(**arguments), result)


def test_the_profiler_is_off_in_training_only():
    env = train("HalfCheetah-v5", 20)
    assert profiled_seconds(env) == 0
    env.step(env.action_space.sample())
    assert profiled_seconds(env) > 0


def test_a_users_own_clock_stays():
    ticks = iter(range(10**9))

    def clock():
        return next(ticks)

    mujoco.set_mjcb_time(clock)
    try:
        assert profiled_seconds(train("HalfCheetah-v5", 20)) > 0
        assert mujoco.get_mjcb_time() is clock
    finally:
        mujoco.set_mjcb_time(None)
