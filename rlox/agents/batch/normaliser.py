"""PPO's running normalisation of observations and rewards, over all its environments together."""

from typing import Any

import numpy as np

from rlox.stats.observation_norm import ObservationNorm

_CLIP = 10.0


def _clipped(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, -_CLIP), _CLIP)


class ObservationNormaliser(ObservationNorm):
    """`ObservationNorm` for a row per environment, clipped to [-10, 10]."""

    def push_rows(self, rows: np.ndarray) -> None:
        for row in range(len(rows)):
            self.push(rows[row])

    def normalise_rows(self, rows: np.ndarray) -> np.ndarray:
        return _clipped(np.array([self.normalise(rows[row]) for row in range(len(rows))]))


class RewardNormaliser:
    """Divides rewards by the spread of their discounted sum within an episode, and clips to [-10, 10]."""

    def __init__(self, n_envs: int, gamma: float) -> None:
        self.gamma = gamma
        self.sums = np.zeros(n_envs)
        self.statistics = ObservationNormaliser(1)

    def push_and_scale(self, reward: np.ndarray, ended: np.ndarray) -> np.ndarray:
        self.sums = self.gamma * self.sums + reward
        self.statistics.push_rows(self.sums[:, None])
        self.sums[ended] = 0
        return _clipped(reward / self.statistics.spread)

    def get_state(self) -> dict[str, Any]:
        return {"sums": self.sums.copy(), "statistics": self.statistics.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        self.sums[:] = state["sums"]
        self.statistics.set_state(state["statistics"])
