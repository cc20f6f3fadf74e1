"""What the loop asks of a streaming agent, and the saving and restoring that each of them gets."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete

from rlox.agents.base import Agent
from rlox.errors import RloxError
from rlox.nn.network import Network
from rlox.nn.parts import copy_of
from rlox.part import Part
from rlox.settings import AgentSettings
from rlox.state import get_attributes, set_attributes
from rlox.stats.observation_norm import NoNorm, ObservationNorm
from rlox.stats.statistics import Statistics

_NOT_ATTRIBUTES = frozenset([*vars(torch.nn.Module()), "parts", "networks", "settings", "observation_space"])


class StreamingAgent(Agent):
    """Learns from each transition once. On each step the loop calls `act`, `observe` and `learn`.

    A checkpoint holds the parameters and buffers, the `parts`, and the attributes (see `rlox.state`).
    """

    settings_model: ClassVar[type[AgentSettings]] = AgentSettings
    # False for a stand-in that only acts, which leaves no gradient for the diagnostics to read.
    learns = True

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.obs_size = int(np.prod(observation_space.shape))
        self.action_size = int(
            action_space.n if isinstance(action_space, Discrete) else action_space.shape[0]
        )
        self.rng = np.random.default_rng(seed)
        self.obs_stats: ObservationNorm | NoNorm = NoNorm()
        self.parts: dict[str, Part] = {}
        # Those that run on an engine, for the diagnostics.
        self.networks: dict[str, Network] = {}

    def normalise_observations(self, *, sample_variance: bool = False) -> None:
        """From now on `act` and `learn` get standardised observations, by the part `obs_stats`."""
        self.obs_stats = self.parts["obs_stats"] = ObservationNorm(
            self.obs_size, sample_variance=sample_variance
        )

    def observe(self, raw_obs: np.ndarray) -> np.ndarray:
        """Called once for each observation, a reset's too. Returns what `act` and `learn` get, in float32."""
        return self.obs_stats.push(raw_obs)

    def normalise(self, raw_obs: np.ndarray) -> np.ndarray:
        """What `observe` returns, changing no state. Override the two together."""
        if (
            type(self).observe is not StreamingAgent.observe
            and type(self).normalise is StreamingAgent.normalise
        ):
            raise RloxError(
                f"{type(self).__name__} has its own `observe`, so it needs a `normalise` to match."
            )
        return self.obs_stats.normalise(raw_obs)

    def in_learner_units(self, mean: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The moments of raw observations as `obs_stats` meets them, which differ behind a stand-in."""
        return mean, spread

    def act(self, obs: np.ndarray) -> Any:
        raise NotImplementedError

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float] | None:
        """Learn from the step that the last `act` began. `metrics.csv` gets the means of what it returns."""
        raise NotImplementedError

    def abandon_episode(self) -> None:
        """The episode was cut off with no last `learn`, by an inexact resume. Drop what a time limit would."""

    def choose(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        """The policy's action for evaluation, changing no state: sampled with `rng`, or the mode if None."""
        raise NotImplementedError(f"{type(self).__name__} needs a `choose` method to be evaluated.")

    def predict(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        return self.choose(self.normalise(obs), rng)

    def policy_distribution(self, obs: np.ndarray) -> tuple[np.ndarray, ...] | None:
        """For the `kl` probe: a Gaussian's (mean, std) before any squashing, or (probabilities,)."""
        return None

    def estimator_variances(
        self, obs: np.ndarray, rng: np.random.Generator, draws: int
    ) -> dict[str, float] | None:
        """For the `gradient_variance` probe: the variance of each estimator of the policy gradient."""
        return None

    def first_layers(self) -> list[torch.nn.Linear]:
        """Every layer that reads the observation, in its first columns."""
        return []

    def configure(self, **changes: Any) -> None:
        """Change settings in mid-run."""
        self.settings = self.settings.changed(changes, "algo")

    def get_state(self) -> dict[str, Any]:
        parts = self.parts.items()
        return {
            "module": {name: copy_of(tensor) for name, tensor in self.state_dict().items()},
            "attributes": get_attributes(self, _NOT_ATTRIBUTES, [*self.parts.values(), *self.modules()]),
            "parts": {name: part.get_state() for name, part in parts if not part.is_view},
            "frozen": [name for name, part in parts if part.frozen],
            "half_lives": {name: part.half_life for name, part in parts if isinstance(part, Statistics)},
            "settings": self.settings.model_dump(include=set(self.settings.changeable)),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.configure(**state["settings"])
        self.load_state_dict(state["module"])
        set_attributes(self, state["attributes"])
        for name, part in self.parts.items():
            if not part.is_view:
                part.set_state(state["parts"][name])
            if isinstance(part, Statistics):
                part.set_half_life(state["half_lives"][name])
            part.freeze(name in state["frozen"])


def td_signals(delta: float, sigma: float, value: float, entropy: float) -> dict[str, float]:
    """What a TD learner's `learn` returns, under the same names for each of them."""
    size = abs(delta)
    return {
        "td_error": delta,
        "td_error_abs": size,
        "td_error_scaled": size / sigma,
        "td_scale": sigma,
        "value": value,
        "entropy": entropy,
    }
