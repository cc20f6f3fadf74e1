"""What the loop asks of every agent, streaming or batch."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete

from rlox.settings import Settings


class Agent(torch.nn.Module):
    """A learner that knows nothing of configs, files or regimes.

    Observations are arrays of `observation_space`'s shape: a float64 vector, or an image as the environment
    gives it. Actions are a float32 vector, on which [-1, 1] spans the environment's box, or an index from 0.
    """

    # The model that checks the constructor's keyword arguments, and is then `self.settings`. Read a
    # `schedule_steps` from there when it is needed: the length of the first launch is set after building.
    settings_model: ClassVar[type[Settings]] = Settings

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__()
        self.observation_space = observation_space
        self.action_space = action_space
        # For agents that explore with `sample`.
        action_space.seed(seed)
        self.settings: Any = self.settings_model.checked(settings, "algo")

    def predict(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        """The action for one raw observation, changing no state: sampled with `rng`, or the mode if None."""
        raise NotImplementedError

    def diagnostics(self) -> dict[str, float]:
        """Columns for `metrics.csv`, covering the steps since the last call. The keys never change."""
        return {}

    def get_state(self) -> dict[str, Any]:
        """A copy of all that outlives a step, as tensors, arrays and plain values."""
        raise NotImplementedError

    def set_state(self, state: dict[str, Any]) -> None:
        """Take on a state from `get_state`, keeping no reference to it."""
        raise NotImplementedError
