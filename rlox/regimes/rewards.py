"""Shifts of the reward and of the task."""

from typing import Any

import gymnasium as gym

from rlox.errors import RloxError
from rlox.regimes.shift import Nominal, SizedShift


class RewardScale(SizedShift):
    def reward(self, reward: float) -> float:
        return self.size * reward


class Reverse(SizedShift):
    """Run backwards: the reward for forward speed changes sign, and the other terms stay."""

    def bind(self, env: gym.Env, nominal: Nominal) -> None:
        # HumanoidStandup and the like have no such weight.
        self._weight = vars(env.unwrapped).get("_forward_reward_weight", 0)
        if not self._weight:
            raise RloxError(
                "It needs a task that rewards forward speed: HalfCheetah, Hopper, Walker2d, Ant, Humanoid or Swimmer."
            )

    def task_reward(self, reward: float, info: dict[str, Any]) -> float:
        return reward - 2 * self._weight * info["x_velocity"]
