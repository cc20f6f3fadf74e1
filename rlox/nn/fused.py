"""The fused engine: Numba kernels that work in place on the memory of an MLP's torch parameters."""

from typing import Any

import numpy as np
import torch

from rlox.nn import passes
from rlox.nn.layout import (
    AREA,
    FAN_IN,
    FAN_OUT,
    INPUT,
    NORM,
    OUTPUT,
    PLANE,
    WEIGHTS,
    make_layout,
    make_memory,
    parameter_views,
)
from rlox.nn.learning_pass import make_learning_pass
from rlox.nn.mlp import MLP
from rlox.nn.network import BODY_FROZEN, HEAD_FROZEN, NO_ACTION, Network
from rlox.nn.rules import Rule


class FusedNetwork(Network):
    """The parameters become views of the kernels' memory: edit them in place, and keep them on the CPU."""

    module: MLP

    def __init__(self, module: MLP, rule: type[Rule], **settings: float) -> None:
        super().__init__(module, rule, **settings)
        self.traces, self.scales = {}, {}
        self._move_into_memory()

    def set_rule(self, rule: type[Rule], **settings: float) -> None:
        super().set_rule(rule, **settings)
        self._load_kernel()

    def forward(self, obs: np.ndarray, action: np.ndarray = NO_ACTION) -> np.ndarray:
        passes.forward(self._memory, self._layout, obs, action)
        return self._outputs[0]

    def peek(self, obs: np.ndarray, action: np.ndarray = NO_ACTION) -> np.ndarray:
        passes.forward(self._memory, self._peek_layout, obs, action)
        return self._outputs[1]

    def forward_and_peek(
        self,
        obs: np.ndarray,
        next_obs: np.ndarray,
        action: np.ndarray = NO_ACTION,
        next_action: np.ndarray = NO_ACTION,
    ) -> tuple[np.ndarray, np.ndarray]:
        passes.forward_two(self._memory, self._layout, obs, action, next_obs, next_action)
        return self._outputs

    def input_gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        passes.backward(self._memory, self._layout, output_gradient)
        return self._input_gradient

    def peek_gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        passes.backward(self._memory, self._peek_layout, output_gradient)
        return self._peek_gradient

    def learn(self, output_gradient: np.ndarray, error: float = 1.0) -> np.ndarray:
        if self.control[BODY_FROZEN]:
            return self.input_gradient(output_gradient)
        self._learn(self._memory, self._layout, self.control, output_gradient, error)
        return self._input_gradient

    def follow(self, source: "FusedNetwork", rate: float) -> None:
        if not self.control[BODY_FROZEN]:
            size = self._layout[-1, WEIGHTS] if self.control[HEAD_FROZEN] else self._layout[-1, PLANE]
            passes.follow(self._planes[0, :size], source._memory, rate)

    def clear_traces(self) -> None:
        self._planes[1].fill(0)

    def flat_weights(self) -> np.ndarray:
        return self._planes[0].copy()

    def gradient_norm(self) -> float:
        return passes.gradient_norm(self._memory, self._layout)

    def hidden_activations(self) -> list[np.ndarray]:
        return self._hidden

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy's parameters would otherwise part from the memory that its kernels use."""
        vars(self).update(state)
        self._load_kernel()
        self._move_into_memory()

    def _load_kernel(self) -> None:
        self._learn = make_learning_pass(self.rule)  # type: ignore[arg-type]

    def _move_into_memory(self) -> None:
        layout = self._layout = make_layout(self.module)
        memory = self._memory = make_memory(layout)
        self._planes = memory[: 3 * layout[0, PLANE]].reshape(3, -1)
        weights, traces, scales = (
            dict(zip(self.weights, map(torch.from_numpy, parameter_views(plane, layout)), strict=True))
            for plane in self._planes
        )
        for views, values in ((weights, self.weights), (traces, self.traces), (scales, self.scales)):
            for name, value in values.items():
                views[name].copy_(value.detach())
        for name, weight in self.weights.items():
            weight.data = weights[name]
        self.traces, self.scales = traces, scales

        area = layout[0, AREA]
        *self._hidden, output = (memory[row[OUTPUT] :][: row[FAN_OUT]] for row in layout)
        self._outputs = output, memory[layout[-1, OUTPUT] + area :][: len(output)]
        self._input_gradient = memory[layout[0, INPUT] + 2 * area :][: layout[0, FAN_IN]]
        self._peek_gradient = memory[layout[0, INPUT] + 3 * area :][: layout[0, FAN_IN]]
        self._peek_layout = layout.copy()
        self._peek_layout[:, [INPUT, OUTPUT, NORM]] += area
