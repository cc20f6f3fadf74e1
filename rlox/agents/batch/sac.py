"""Soft actor-critic with a learned temperature (Haarnoja et al., arXiv 1812.05905)."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from rlox.agents.batch.base import finite
from rlox.agents.batch.off_policy import Batch, OffPolicyAgent, lower_q
from rlox.agents.batch.optimizers import Adam
from rlox.agents.batch.settings import SACSettings
from rlox.agents.batch.squashed_gaussian import draw, squashed_gaussian


class SAC(OffPolicyAgent):
    """A tanh-Gaussian actor, and a temperature that holds its entropy at minus the number of actions."""

    settings_model = SACSettings
    diagnostic_names = ("critic_loss", "q_target", "actor_loss", "entropy", "alpha")

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.actor = self.make_mlp(self.obs_size, 2 * self.action_size)
        self.log_alpha = torch.nn.Parameter(torch.tensor(math.log(self.settings.alpha), device=self.device))
        self.actor_optimizer = Adam(self.actor.parameters(), self.settings.actor_lr)
        self.alpha_optimizer = Adam([self.log_alpha], self.settings.alpha_lr)
        self.stateful |= {"actor_optimizer": self.actor_optimizer, "alpha_optimizer": self.alpha_optimizer}

    def update(self, batch: Batch) -> None:
        alpha = self.log_alpha.detach().exp().item()
        with torch.no_grad():
            next_action, next_log_prob = self._sample(batch.next_obs)
            next_value = lower_q(self.target_critics, batch.next_obs, next_action) - alpha * next_log_prob
        self.fit_critics(batch, next_value)
        self.move_targets(self.target_critics, self.critics)

        action, log_prob = self._sample(batch.obs)
        actor_loss = (alpha * log_prob - lower_q(self.critics, batch.obs, action)).mean()
        entropy = -log_prob.detach().mean()
        self.record(actor_loss=actor_loss, entropy=entropy, alpha=alpha)
        self.actor_optimizer.minimise(actor_loss)
        # The gradient of log(alpha) * (entropy - its target).
        self.alpha_optimizer.step([entropy + self.action_size])

    def _sample(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """Reparameterised actions, and their log-densities."""
        return squashed_gaussian(self.actor(obs), self.noise(len(obs)))

    def policy(self, obs: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        shape = len(obs), self.action_size
        noise = np.zeros(shape, np.float32) if rng is None else rng.standard_normal(shape, np.float32)
        return draw(finite(self.actor.infer(obs)), noise)[0]
