"""The autograd engine: any module, on any device."""

from typing import Any

import numpy as np
import torch

from rlox.nn.mlp import MLP
from rlox.nn.network import (
    BODY_FROZEN,
    HEAD_FROZEN,
    NO_ACTION,
    SCALARS,
    SCALE_FROZEN,
    SETTINGS,
    Network,
    count_step,
    working_scalars,
)
from rlox.nn.rules import Rule


class AutogradNetwork(Network):
    """The module gets one flat input, with no batch dimension, and returns one flat output."""

    def __init__(self, module: torch.nn.Module, rule: type[Rule], **settings: float) -> None:
        super().__init__(module, rule, **settings)
        self.traces = {name: torch.zeros_like(weight) for name, weight in self.weights.items()}
        self.scales = {name: torch.zeros_like(weight) for name, weight in self.weights.items()}
        self._like = next(iter(self.weights.values()))
        self._gradients: list[torch.Tensor] = []
        self._hidden: list[torch.Tensor] = []

    def forward(self, obs: np.ndarray, action: np.ndarray = NO_ACTION) -> np.ndarray:
        self._input = self._tensor(np.concatenate([obs, action])).requires_grad_()
        with torch.enable_grad():
            if type(self.module) is MLP:
                hidden = self.module.hidden_activations(self._input)
                self._hidden = [activation.detach() for activation in hidden]
                self._output = self.module.read_out(hidden[-1])
            else:
                self._output = self.module(self._input).reshape(-1)
        return _array(self._output)

    @torch.no_grad()
    def peek(self, obs: np.ndarray, action: np.ndarray = NO_ACTION) -> np.ndarray:
        self._peeked = self._tensor(np.concatenate([obs, action]))
        return _array(self.module(self._peeked).reshape(-1))

    def input_gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        return _array(self._differentiate(output_gradient, [self._input])[0])

    @torch.enable_grad()
    def peek_gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        peeked = self._peeked.detach().requires_grad_()
        output = self.module(peeked).reshape(-1)
        return _array(torch.autograd.grad(output, peeked, self._tensor(output_gradient))[0])

    @torch.no_grad()
    def learn(self, output_gradient: np.ndarray, error: float = 1.0) -> np.ndarray:
        gradient, *self._gradients = self._differentiate(
            output_gradient, [self._input, *self.weights.values()]
        )
        rule, control = self.rule, self.control
        if control[BODY_FROZEN]:
            return _array(gradient)
        settings, held = control[SETTINGS:SCALARS], control[SCALE_FROZEN]
        ages = count_step(control)
        steps, sums = [], np.zeros(2)
        for (name, weight), g in zip(self.weights.items(), self._gradients, strict=True):
            is_head = name in self.head_names
            if is_head and control[HEAD_FROZEN]:
                continue
            gain, step_size, c = rule.prepare(settings, ages[is_head], error)
            g = gain * g
            trace, scale = rule.accumulate(g, self.traces[name], self.scales[name], c)
            if rule.keeps_trace:
                self.traces[name].copy_(trace)
            if rule.keeps_scale and not held:
                self.scales[name].copy_(scale)
            if rule.needs_sums:
                scale = self.scales[name]
                sums += [term.sum().item() for term in rule.summands(g, trace, scale, c)]
            steps.append((weight, step_size, rule.direction(trace, scale, c)))
        scalars = control[working_scalars(control) :]
        factor = rule.conclude(settings, scalars, error, (sums[0], sums[1])) if rule.needs_sums else 1
        for weight, step_size, direction in steps:
            weight.add_(factor * step_size * direction)
        return _array(gradient)

    @torch.no_grad()
    def follow(self, source: Network, rate: float) -> None:
        for name, weight in self.weights.items():
            if not (self.control[BODY_FROZEN] or (name in self.head_names and self.control[HEAD_FROZEN])):
                weight.lerp_(source.weights[name], rate)

    def clear_traces(self) -> None:
        for trace in self.traces.values():
            trace.zero_()

    def flat_weights(self) -> np.ndarray:
        return _array(torch.cat([weight.reshape(-1) for weight in self.weights.values()]))

    def gradient_norm(self) -> float:
        return torch.nn.utils.get_total_norm(self._gradients).item()

    def hidden_activations(self) -> list[np.ndarray]:
        return [_array(activation) for activation in self._hidden]

    def __getstate__(self) -> dict[str, Any]:
        # A graph cannot be copied.
        return {name: value for name, value in vars(self).items() if name != "_output"}

    def _differentiate(self, output_gradient: np.ndarray, by: list[torch.Tensor]) -> tuple[torch.Tensor, ...]:
        return torch.autograd.grad(
            self._output, by, self._tensor(output_gradient), retain_graph=True, materialize_grads=True
        )

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self._like)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
