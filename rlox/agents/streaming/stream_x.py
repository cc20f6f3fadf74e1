"""The networks, scaling and optimisers of Stream-X (Elsayed, Vasan and Mahmood, arXiv 2410.14606)."""

from typing import Any

import torch
from gymnasium.spaces import Box, Discrete

from rlox.agents.streaming.engine_agent import EngineAgent
from rlox.agents.streaming.settings import STEP_SETTINGS
from rlox.nn.mlp import MLP
from rlox.nn.parts import network_parts
from rlox.nn.rules import Intentional, ObGD, Rule, TraceMax
from rlox.nn.sparse import initialise_sparsely, spread_sparsity
from rlox.stats.reward_scale import RewardScale
from rlox.stats.td_scale import NoScale

RULES: dict[str, type[Rule]] = {"trace_max": TraceMax, "obgd": ObGD, "intentional": Intentional}


class StreamX(EngineAgent):
    """The critic learns in scaled rewards. What `learn` returns is in the task's units, as for other agents."""

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        if self.settings.obs_norm:
            self.normalise_observations(sample_variance=True)
        self.reward_scale: RewardScale | NoScale = NoScale()
        if self.settings.reward_scaling:
            self.reward_scale = self.parts["td_scale"] = RewardScale()
        # The next action, for an agent that chooses it before the update. Empty once the episode has ended.
        self.pending: list[Any] = []
        self._blank_modules: dict[str, MLP] = {}

    def make_module(self, name: str, inputs: int, outputs: int) -> torch.nn.Module:
        """Left at zero until `finish_networks`: a layer's sparsity may depend on all the others."""
        module = MLP(inputs, self.settings.hidden, outputs, layer_norm=self.settings.layer_norm)
        self._blank_modules[name] = module
        return module

    def finish_networks(self) -> None:
        """Initialise the networks that were added, and declare their parts."""
        blocks = [
            (depth, block)
            for name, module in self._blank_modules.items()
            for depth, block in enumerate(module.weight_blocks(self.head_count(name)))
        ]
        self._blank_modules.clear()
        sparsities = [self.settings.sparsity] * len(blocks)
        if blocks and self.settings.sparsity_over == "agent":
            sparsities = spread_sparsity([block.shape for _, block in blocks], self.settings.sparsity)
        for (depth, block), sparsity in zip(blocks, sparsities, strict=True):
            # A narrow layer would round to all zeros, and pass no gradient to the one before it.
            initialise_sparsely(block, sparsity, self.initialiser, keep_one=depth > 0)
        for name, network in self.networks.items():
            self.parts |= network_parts(name, network)

    def abandon_episode(self) -> None:
        self.pending.clear()
        for network in self.networks.values():
            network.clear_traces()
        if isinstance(self.reward_scale, RewardScale):
            self.reward_scale.clear_trace()

    def update_rule(self, name: str) -> tuple[type[Rule], dict[str, float]]:
        settings = self.settings
        return RULES[settings.optimizer], {
            **{key: getattr(settings, f"{name}_{key}") for key in STEP_SETTINGS[settings.optimizer]},
            "trace_decay": settings.gamma * settings.trace_decay,
            "normalise_error": name == "actor",
        }
