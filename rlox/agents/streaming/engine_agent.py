"""Streaming agents whose networks run on an engine."""

from copy import deepcopy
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
from rlox.nn.policy import Policy
from rlox.nn.rules import NoLearning, Rule


class EngineAgent(StreamingAgent):
    """A subclass says how to build each network's module, and by which rule it learns.

    It acts by drawing from `policy`, whose heads are the output of `actor`.
    """

    actor: Network
    policy: Policy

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
        rule, rule_settings = self.update_rule(name)
        module = self.make_module(name, inputs, outputs)
        network = self.networks[name] = self._on_engine(name, module, rule, rule_settings)
        if type(module) is not MLP and (size := network.peek(np.zeros(inputs, np.float32)).size) != outputs:
            raise RloxError(f"The {name}'s {type(module).__name__} has {size} outputs. It needs {outputs}.")
        return network

    def add_target(self, name: str) -> Network:
        """A copy of the network `name` that does not learn, to `follow` it."""
        return self._on_engine(f"{name}_target", deepcopy(self.networks[name].module), NoLearning, {})

    def head_count(self, name: str) -> int:
        """How many equal blocks the outputs of the network `name` form: 2 for means and spreads, else 1."""
        return 2 if name == "actor" and isinstance(self.action_space, Box) else 1

    def act(self, obs: np.ndarray) -> Any:
        return self.policy.sample(self.actor.forward(obs), self.noise.draw())

    def choose(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        return self.policy.choose(self.actor.peek(obs), rng)

    def policy_distribution(self, obs: np.ndarray) -> tuple[np.ndarray, ...]:
        return self.policy.distribution(self.actor.peek(obs))

    def first_layers(self) -> list[torch.nn.Linear]:
        modules = list(self.children())
        if not all(isinstance(module, MLP) for module in modules):
            return []
        return [module.linears[0] for module in modules if isinstance(module, MLP)]

    def configure(self, **changes: Any) -> None:
        super().configure(**changes)
        for name, network in self.networks.items():
            rule, rule_settings = self.update_rule(name)
            if network.rule.keeps_trace and not rule.keeps_trace:
                # A checkpoint would leave them out, and a later change back would then find others.
                network.clear_traces()
            network.set_rule(rule, **rule_settings)

    def _on_engine(
        self, name: str, module: torch.nn.Module, rule: type[Rule], rule_settings: dict[str, float]
    ) -> Network:
        self.add_module(f"{name}_module", module.to(self.settings.device))
        if self.settings.engine == "autograd":
            return AutogradNetwork(module, rule, **rule_settings)
        # A subclass of MLP may compute something that the kernels do not.
        if type(module) is MLP:
            return FusedNetwork(module, rule, **rule_settings)
        raise RloxError(f"The fused engine cannot run a {type(module).__name__}: set algo.engine=autograd.")
