"""What the four batch agents share: the contract with the vector stream, diagnostics and state."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from rlox.agents.base import Agent
from rlox.errors import DivergedError, RloxError

# Of one network's activations. An update holds a few times as much.
MAX_PASS_BYTES = 2**30


class Transitions(NamedTuple):
    """One step of every environment, a row each. Where an episode ends, `next_obs` is its last observation."""

    obs: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_obs: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class BatchAgent(Agent):
    """An agent that steps `settings.n_envs` environments together, by `act` and then `observe`.

    Its state is its torch parameters, its generator, and whatever a subclass adds to `stateful`. Only
    its networks and optimisers are on `device`.
    """

    diagnostic_names: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        if (dtype := torch.get_default_dtype()) != torch.float32:
            raise RloxError(f"The batch agents need torch's default dtype to be float32, and it is {dtype}.")
        self.device = torch.device(self.settings.device)
        self.rng = np.random.default_rng(seed)
        self.weight_generator = torch.Generator().manual_seed(int(self.rng.integers(2**63)))
        self.stateful: dict[str, Any] = {}
        self._window = self._empty_window()

    def act(self, obs: np.ndarray) -> np.ndarray:
        """An exploring action for each row of `obs`."""
        raise NotImplementedError

    def observe(self, step: Transitions) -> None:
        """Store what followed the last `act`, and learn if it is time. The caller reuses the arrays."""
        raise NotImplementedError

    def restart_episodes(self) -> None:
        """Every environment is about to be reset, whether or not its episode has ended."""

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def record(self, **values: Tensor | float) -> None:
        """Count each value towards its mean in `diagnostics`. One that is not finite ends the run."""
        for name, value in values.items():
            number = value.item() if isinstance(value, Tensor) else value
            if not math.isfinite(number):
                raise DivergedError(f"the learner's {name} is not finite")
            sums = self._window[name]
            sums[0] += number
            sums[1] += 1

    def diagnostics(self) -> dict[str, float]:
        """Means over the updates since the last call, or NaN if there was none."""
        window, self._window = self._window, self._empty_window()
        return {name: total / count if count else math.nan for name, (total, count) in window.items()}

    def _empty_window(self) -> dict[str, list[float]]:
        return {name: [0.0, 0] for name in self.diagnostic_names}

    def get_state(self) -> dict[str, Any]:
        return {
            "weights": {name: tensor.to("cpu", copy=True) for name, tensor in self.state_dict().items()},
            "rng": self.rng.bit_generator.state,
            "window": {name: list(sums) for name, sums in self._window.items()},
            **{name: piece.get_state() for name, piece in self.stateful.items()},
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.load_state_dict(state["weights"])
        self.rng.bit_generator.state = state["rng"]
        self._window = {name: list(sums) for name, sums in state["window"].items()}
        for name, piece in self.stateful.items():
            piece.set_state(state[name])


def check_pass(rows: int, floats_per_row: int, setting: str) -> None:
    """Refuse a gradient step that would run out of memory long after the start. `setting` names `rows`."""
    if (size := 4 * rows * floats_per_row) > MAX_PASS_BYTES:
        raise RloxError(
            f"{setting} is {rows:,} transitions, whose pass through one network takes {size / 2**30:,.1f} GiB "
            f"with these observations and widths. The limit is {MAX_PASS_BYTES // 2**30} GiB."
        )


def finite(outputs: np.ndarray) -> np.ndarray:
    """The actor's `outputs`, checked before they can reach an environment."""
    if not np.isfinite(outputs).all():
        raise DivergedError("the actor's output is not finite")
    return outputs
