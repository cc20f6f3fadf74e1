"""Changes of units, and undoing them between the world and the learner."""

from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium.spaces import Discrete

from rlox.agents.streaming.base import StreamingAgent


class Units(NamedTuple):
    """The learner sees gain * obs + offset and reward_gain * reward. The world gets signs * action."""

    gain: np.ndarray
    offset: np.ndarray
    signs: np.ndarray
    reward_gain: float

    @classmethod
    def nominal(cls, obs_size: int, action_size: int) -> Self:
        return cls(np.ones(obs_size), np.zeros(obs_size), np.ones(action_size, np.float32), 1.0)

    def same_as(self, other: "Units") -> bool:
        return np.array_equal(np.hstack(self), np.hstack(other))

    @property
    def moves_sensors(self) -> bool:
        return bool((self.gain != 1).any() or self.offset.any())

    @property
    def causes(self) -> list[str]:
        """How the world differs from the learner's own units, for `events.csv`."""
        causes = []
        if len(scaled := self.gain[self.gain != 1]):
            causes.append(f"{len(scaled)} sensors scaled by about {1 / np.median(scaled):.3g}")
        if self.offset.any():
            causes.append(f"{np.count_nonzero(self.offset)} sensors offset")
        if len(flipped := np.flatnonzero(self.signs < 0)):
            causes.append(f"actuators {' '.join(map(str, flipped))} reversed")
        if self.reward_gain != 1:
            causes.append(f"reward scaled by {1 / self.reward_gain:.3g}")
        return causes


class Boundary:
    """Stands in for the agent, which so lives on in the units that it has learned in."""

    learns = True

    def __init__(self, agent: StreamingAgent, units: Units) -> None:
        self._agent = agent
        self._units = units
        self._moves_sensors, self._flips = units.moves_sensors, bool((units.signs < 0).any())
        self.abandon_episode = agent.abandon_episode

    def observe(self, raw_obs: np.ndarray) -> np.ndarray:
        return self._agent.observe(self._inward(raw_obs))

    def normalise(self, raw_obs: np.ndarray) -> np.ndarray:
        return self._agent.normalise(self._inward(raw_obs))

    def act(self, obs: np.ndarray) -> Any:
        return self._flipped(self._agent.act(obs))

    def predict(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        return self._flipped(self._agent.predict(self._inward(obs), rng))

    def learn(self, obs: np.ndarray, action: Any, reward: float, *rest: Any) -> dict[str, float] | None:
        return self._agent.learn(obs, self._flipped(action), self._units.reward_gain * reward, *rest)

    def in_learner_units(self, mean: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._inward(mean), self._units.gain * spread

    def _inward(self, raw_obs: np.ndarray) -> np.ndarray:
        return self._units.gain * raw_obs + self._units.offset if self._moves_sensors else raw_obs

    def _flipped(self, action: Any) -> Any:
        return self._units.signs * np.asarray(action) if self._flips else action


class Trial(Boundary):
    """Learns nothing, since the units may yet be wrong."""

    learns = False

    def learn(self, obs: np.ndarray, action: Any, reward: float, *rest: Any) -> None:
        return None


class Probe(Trial):
    """Takes half of the actions at random, so that each actuator's effect shows."""

    def __init__(self, agent: StreamingAgent, units: Units, rng: np.random.Generator) -> None:
        super().__init__(agent, units)
        self._rng = rng

    def act(self, obs: np.ndarray) -> Any:
        if self._rng.random() < 0.5:
            return super().act(obs)
        if isinstance(self._agent.action_space, Discrete):
            return int(self._rng.integers(self._agent.action_size))
        return self._rng.uniform(-1, 1, self._agent.action_size).astype(np.float32)
