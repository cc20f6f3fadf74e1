"""The networks, optimiser and three stabilisers of Vasan et al. (NeurIPS 2024, arXiv 2411.15370)."""

from collections.abc import Sequence
from typing import Any

import torch
from gymnasium.spaces import Box, Discrete

from rlox.agents.streaming.engine_agent import EngineAgent
from rlox.nn.mlp import MLP
from rlox.nn.network import Network
from rlox.nn.parts import network_parts
from rlox.nn.rules import Adam, AdamWithoutMomentum, Rule
from rlox.nn.weight_scale import WeightScale
from rlox.stats.td_scale import NoScale, TDScale


class AVGFamily(EngineAgent):
    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        if self.settings.obs_norm:
            self.normalise_observations()
        self.td_scale: TDScale | NoScale = NoScale()
        if self.settings.td_scaling:
            self.td_scale = self.parts["td_scale"] = TDScale()

    def declare_parts(self, actor: Network, *critics: Network, targets: Sequence[Network] = ()) -> None:
        self.parts |= network_parts("actor", actor) | network_parts("critic", *critics, targets=targets)
        networks = [actor, *critics, *targets]
        if all(type(network.module) is MLP and network.module.pnorm for network in networks):
            self.parts["weight_scale"] = WeightScale(networks)

    def make_module(self, name: str, inputs: int, outputs: int) -> torch.nn.Module:
        module = MLP(inputs, self.settings.hidden, outputs, pnorm=self.settings.pnorm)
        module.initialise_orthogonally(self.initialiser, self.head_count(name))
        return module

    def update_rule(self, name: str) -> tuple[type[Rule], dict[str, float]]:
        settings = self.settings
        lr = settings.actor_lr if name == "actor" else settings.critic_lr
        return Adam if settings.beta1 else AdamWithoutMomentum, {"lr": lr, "beta1": settings.beta1}
