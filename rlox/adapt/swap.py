"""Replacing the observation statistics with fresh ones, in one go."""

from typing import Any

import numpy as np
import torch

from rlox.adapt.response import Moment, Response
from rlox.errors import RloxError
from rlox.stats.observation_norm import ObservationNorm


class Swap(Response):
    """Gathers statistics aside for `duration` steps while the old ones stay in use, and then swaps them in."""

    def __init__(self, duration: int, compensate: bool) -> None:
        self.duration = duration
        self.compensate = compensate

    def bind(self) -> None:
        (self._stats,) = self.parts_of_kind(ObservationNorm, "observation statistics")
        self._initial = self._stats.get_state()
        self._fresh = ObservationNorm(self._stats.size)
        if self.compensate and not self.agent.first_layers():
            raise RloxError("To compensate, it needs the agent's `first_layers`, and this agent names none.")

    def respond(self, moment: Moment) -> str:
        # Starting again would let a trigger that fires often put the swap off for ever.
        if self.watching:
            return "already gathering"
        self._fresh.set_state(self._initial)
        self.watching, self.due = True, moment.step + self.duration
        return "gathering"

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray, signals: Any) -> None:
        self._fresh.push(next_obs)

    def follow_up(self, moment: Moment) -> str:
        self.watching = False
        stats = self._stats
        mean, spread = stats.mean, stats.spread
        stats.set_state(self._fresh.get_state())
        if self.compensate:
            self._fold(
                torch.from_numpy(stats.spread / spread), torch.from_numpy((stats.mean - mean) / spread)
            )
        moment.renormalise()
        return "swapped"

    def _fold(self, ratio: torch.Tensor, offset: torch.Tensor) -> None:
        """The old input is ratio * new + offset, so W' = W diag(ratio) and b' = b + W offset."""
        size = len(ratio)
        for layer in self.agent.first_layers():
            weights = layer.weight.detach()[:, :size]
            layer.bias.detach().add_((weights.cpu().double() @ offset).to(weights))
            weights.mul_(ratio.to(weights))
        # The gradients are in the new units from now on. Moments left in the old would make the next steps jump.
        first = {id(layer.weight) for layer in self.agent.first_layers()}
        for network in self.agent.networks.values():
            weight, bias, *_ = network.weights
            if id(network.weights[weight]) in first:
                ratio, offset = ratio.to(network.weights[weight]), offset.to(network.weights[weight])
                network.traces[weight][:, :size].sub_(network.traces[bias][:, None] * offset).div_(ratio)
                network.scales[weight][:, :size].div_(torch.hypot(ratio, offset) ** network.rule.scale_power)
