"""The interface that a streaming algorithm is written against."""

from typing import Any

import numpy as np
import torch

from rlox.jit import inlined
from rlox.nn.rules import Rule

NO_ACTION = np.zeros(0, np.float32)
# The output gradient with which a network of one output learns along that output's own gradient.
ITSELF = np.ones(1, np.float32)

# Places in `Network.control`. The last layer has its own age so that it can be reset alone.
BODY_AGE, HEAD_AGE, BODY_FROZEN, HEAD_FROZEN, SCALE_FROZEN, SETTINGS = range(6)
SCALARS = SETTINGS + 4
SPARE_SCALARS = SCALARS + 8
CONTROL_SIZE = SPARE_SCALARS + 8


@inlined
def count_step(control: np.ndarray) -> tuple[float, float]:
    """Count a learning step in, unless the optimiser is frozen. Returns the ages of the body and the head."""
    if not control[SCALE_FROZEN]:
        control[BODY_AGE] += 1
        control[HEAD_AGE] += 1 - control[HEAD_FROZEN]
    return max(control[BODY_AGE], 1.0), max(control[HEAD_AGE], 1.0)


@inlined
def working_scalars(control: np.ndarray) -> int:
    """Where the scalars start that a rule may update: a frozen optimiser's rule gets a copy."""
    if not control[SCALE_FROZEN]:
        return SCALARS
    for i in range(SPARE_SCALARS - SCALARS):
        control[SPARE_SCALARS + i] = control[SCALARS + i]
    return SPARE_SCALARS


class Network:
    """A module with its update rule, for one input at a time.

    An input is an observation, followed by an action for a Q critic. All arrays are float32. An array that a
    method returns may be overwritten by the next call that computes the same thing.
    """

    # The rule's per-weight state, by parameter name, in the parameters' shapes.
    traces: dict[str, torch.Tensor]
    scales: dict[str, torch.Tensor]

    def __init__(self, module: torch.nn.Module, rule: type[Rule], **settings: float) -> None:
        self.module = module
        self.weights = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        last_layer = list(self.weights)[-1].rpartition(".")[0]
        self.head_names = [name for name in self.weights if name.rpartition(".")[0] == last_layer]
        self.control = np.zeros(CONTROL_SIZE)
        self.control[SCALARS : SCALARS + len(rule.initial_scalars)] = rule.initial_scalars
        self.set_rule(rule, **settings)

    def set_rule(self, rule: type[Rule], **settings: float) -> None:
        """Learn by `rule` from now on. The per-weight state carries over."""
        self.rule = rule
        values = [settings[name] for name in rule.setting_names]
        self.control[SETTINGS : SETTINGS + len(values)] = values

    def forward(self, obs: np.ndarray, action: np.ndarray = NO_ACTION) -> np.ndarray:
        """The output, remembered for `input_gradient` and `learn`."""
        raise NotImplementedError

    def peek(self, obs: np.ndarray, action: np.ndarray = NO_ACTION) -> np.ndarray:
        """The output, leaving what `forward` remembered as it is."""
        raise NotImplementedError

    def forward_and_peek(
        self,
        obs: np.ndarray,
        next_obs: np.ndarray,
        action: np.ndarray = NO_ACTION,
        next_action: np.ndarray = NO_ACTION,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Both at once, which the fused engine does in one pass over the weights."""
        return self.forward(obs, action), self.peek(next_obs, next_action)

    def input_gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        """The gradient of `output_gradient . output` with respect to the last `forward`'s input."""
        raise NotImplementedError

    def peek_gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        """The same for the last `peek`, which must be newer than the weights. Disturbs nothing else."""
        raise NotImplementedError

    def learn(self, output_gradient: np.ndarray, error: float = 1.0) -> np.ndarray:
        """Step up the weight gradient of `output_gradient . output`, with the rule's `error`.

        Returns `input_gradient(output_gradient)` under the weights from before the step.
        """
        raise NotImplementedError

    def follow(self, source: Any, rate: float) -> None:
        """Move the share `rate` of the way to the weights of `source`, a network of this shape and engine."""
        raise NotImplementedError

    def clear_traces(self) -> None:
        raise NotImplementedError

    def flat_weights(self) -> np.ndarray:
        """A copy of the weights, in an order of the engine's choosing, perhaps with zeros between them."""
        raise NotImplementedError

    def gradient_norm(self) -> float:
        """The norm of the weight gradient in the last `learn`, without its `error`."""
        raise NotImplementedError

    def hidden_activations(self) -> list[np.ndarray]:
        """Each hidden layer's output in the last `forward`, before `pnorm`. Empty unless it is an `MLP`."""
        raise NotImplementedError
