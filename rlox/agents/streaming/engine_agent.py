"""Streaming agents whose networks run on an engine."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete

from rlox.agents.streaming.base import StreamingAgent
from rlox.errors import RloxError
from rlox.nn.autograd import AutogradNetwork
from rlox.nn.fused import FusedNetwork
from rlox.nn.mlp import MLP
from rlox.nn.network import Network
from rlox.nn.noise import NormalNoise
from rlox.nn.rules import Rule


class EngineAgent(StreamingAgent):
    """A subclass says how to build each network's module, and by which rule it learns."""

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.noise = NormalNoise(self.action_size, np.random.default_rng([seed, 1]))
        self.initialiser = torch.Generator().manual_seed(seed)

    def make_module(self, name: str, inputs: int, outputs: int) -> torch.nn.Module:
        """The module of the network `name`, initialised. Override it to bring your own."""
        raise NotImplementedError

    def update_rule(self, name: str) -> tuple[type[Rule], dict[str, float]]:
        """The rule of the network `name` under the current settings, and that rule's own settings."""
        raise NotImplementedError

    def add_network(self, name: str, inputs: int, outputs: int) -> Network:
        module = self.make_module(name, inputs, outputs).to(self.settings.device)
        self.add_module(f"{name}_module", module)
        rule, rule_settings = self.update_rule(name)
        if self.settings.engine == "autograd":
            self.networks[name] = AutogradNetwork(module, rule, **rule_settings)
        # A subclass of MLP may compute something that the kernels do not.
        elif type(module) is MLP:
            self.networks[name] = FusedNetwork(module, rule, **rule_settings)
        else:
            raise RloxError(
                f"The fused engine cannot run a {type(module).__name__}: set algo.engine=autograd."
            )
        return self.networks[name]

    def first_layers(self) -> list[torch.nn.Linear]:
        modules = list(self.children())
        if not all(isinstance(module, MLP) for module in modules):
            return []
        return [module.linears[0] for module in modules if isinstance(module, MLP)]

    def configure(self, **changes: Any) -> None:
        super().configure(**changes)
        for name, network in self.networks.items():
            rule, rule_settings = self.update_rule(name)
            network.set_rule(rule, **rule_settings)

    def get_state(self) -> dict[str, Any]:
        return {**super().get_state(), "noise": self.noise.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.noise.set_state(state["noise"])
