"""State parts for an agent that is written in ordinary torch."""

from copy import deepcopy
from typing import Any

import torch

from rlox.nn.parts import Weights
from rlox.part import Part

# These go on in a frozen optimiser, since a fixed one would push the same way for ever.
_MOMENTA = ("exp_avg", "momentum_buffer")


class OptimizerState(Part):
    """What a torch optimiser keeps for some of its parameters, step counters included."""

    def __init__(self, optimizer: torch.optim.Optimizer, parameters: list[torch.Tensor]) -> None:
        self._optimizer = optimizer
        self._parameters = parameters

    def get_state(self) -> list[dict[str, Any]]:
        return [deepcopy(self._optimizer.state.get(parameter, {})) for parameter in self._parameters]

    def set_state(self, state: list[dict[str, Any]]) -> None:
        for parameter, saved in zip(self._parameters, state, strict=True):
            # As torch does it: counters stay on the CPU, and the rest goes to the parameter's device.
            self._optimizer.state[parameter] = {
                key: value.to(parameter.device, copy=True)
                if torch.is_tensor(value) and value.ndim
                else deepcopy(value)
                for key, value in saved.items()
            }


def module_parts(name: str, module: torch.nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, Part]:
    """The parts `name`, `name_head` (the last layer) and `name_optimizer`. One optimiser may serve many modules.

    Freezing works through hooks on the optimiser's step, so the agent needs no code for it.
    """
    everything: list[torch.Tensor] = list(module.parameters())
    last_layer = [each for each in module.modules() if list(each.parameters(recurse=False))][-1]
    last: list[torch.Tensor] = list(last_layer.parameters(recurse=False))
    weights, head = (Weights(tensors, OptimizerState(optimizer, tensors)) for tensors in (everything, last))
    state = OptimizerState(optimizer, everything)
    held: list[Any] = []

    def before_step(*_: Any) -> None:
        for tensor in everything if weights.frozen else last if head.frozen else ():
            tensor.grad = None
        if state.frozen:
            held.append(state.get_state())

    def after_step(*_: Any) -> None:
        if held:
            pairs = zip(held.pop(), state.get_state(), strict=True)
            state.set_state(
                [new | {key: x for key, x in old.items() if key not in _MOMENTA} for old, new in pairs]
            )

    optimizer.register_step_pre_hook(before_step)
    optimizer.register_step_post_hook(after_step)
    return {name: weights, f"{name}_head": head, f"{name}_optimizer": state}
