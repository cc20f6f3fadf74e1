"""The state parts that a network brings: its weights, its head and its optimiser."""

from collections.abc import Sequence
from typing import Any

import torch

from rlox.nn.network import (
    BODY_AGE,
    BODY_FROZEN,
    HEAD_AGE,
    HEAD_FROZEN,
    SCALARS,
    SCALE_FROZEN,
    SPARE_SCALARS,
    Network,
)
from rlox.part import Part


class Weights(Part):
    """Some of the agent's parameters."""

    is_view = True

    def __init__(self, tensors: Sequence[torch.Tensor], *companions: Part) -> None:
        self.tensors = list(tensors)
        # For each tensor, the one that it follows: itself, unless it is a target network's.
        self.leaders = self.tensors
        self.companions = companions

    def get_state(self) -> list[torch.Tensor]:
        return [copy_of(tensor) for tensor in self.tensors]

    def set_state(self, state: list[torch.Tensor]) -> None:
        for tensor, value in zip(self.tensors, state, strict=True):
            tensor.detach().copy_(value)


class NetworkWeights(Weights):
    """The weights of `networks`, or of their heads alone. Their optimiser's state goes with them.

    So do `targets`, each of which follows the network in the same place.
    """

    def __init__(
        self, networks: Sequence[Network], head_only: bool = False, targets: Sequence[Network] = ()
    ) -> None:
        self._networks = [*networks, *targets]
        super().__init__(_tensors(self._networks, head_only), RuleState(networks, head_only))
        self.leaders = _tensors([*networks, *networks[: len(targets)]], head_only)
        self._flag = HEAD_FROZEN if head_only else BODY_FROZEN

    def freeze(self, frozen: bool) -> None:
        super().freeze(frozen)
        for network in self._networks:
            network.control[self._flag] = frozen


class RuleState(Part):
    """An update rule's traces, scales, scalars and step counter.

    Frozen, it holds all but the traces: a fixed one would push the same way for ever. A step's own gradient
    still counts in the scale that divides it, or a weight that had met no gradient would move by g / eps.
    A rule with sums bounds its step by those, and so uses the held scale alone.
    """

    def __init__(self, networks: Sequence[Network], head_only: bool = False) -> None:
        self._networks = networks
        self._head_only = head_only

    def get_state(self) -> list[dict[str, Any]]:
        return [
            {
                "counters": network.control[self._counters(network)],
                "traces": self._copies(network, network.traces) if network.rule.keeps_trace else {},
                "scales": self._copies(network, network.scales) if network.rule.keeps_scale else {},
            }
            for network in self._networks
        ]

    def set_state(self, state: list[dict[str, Any]]) -> None:
        for network, saved in zip(self._networks, state, strict=True):
            network.control[self._counters(network)] = saved["counters"]
            for name in _names(network, self._head_only):
                network.traces[name][...] = saved["traces"].get(name, 0)
                network.scales[name][...] = saved["scales"].get(name, 0)

    def freeze(self, frozen: bool) -> None:
        super().freeze(frozen)
        for network in self._networks:
            network.control[SCALE_FROZEN] = frozen

    def _counters(self, network: Network) -> list[int]:
        return [HEAD_AGE] if self._head_only else [BODY_AGE, HEAD_AGE, *range(SCALARS, SPARE_SCALARS)]

    def _copies(self, network: Network, tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return {name: copy_of(tensors[name]) for name in _names(network, self._head_only)}


def network_parts(name: str, *networks: Network, targets: Sequence[Network] = ()) -> dict[str, Part]:
    """The parts `name`, `name_head` and `name_optimizer`."""
    return {
        name: NetworkWeights(networks, targets=targets),
        f"{name}_head": NetworkWeights(networks, head_only=True, targets=targets),
        f"{name}_optimizer": RuleState(networks),
    }


def copy_of(tensor: torch.Tensor) -> torch.Tensor:
    """A copy that shares no storage, and whose layout does not depend on the engine."""
    return tensor.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)


def _tensors(networks: Sequence[Network], head_only: bool) -> list[torch.Tensor]:
    return [network.weights[name] for network in networks for name in _names(network, head_only)]


def _names(network: Network, head_only: bool) -> list[str]:
    return network.head_names if head_only else list(network.weights)
