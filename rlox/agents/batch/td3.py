"""Twin delayed deep deterministic policy gradient (Fujimoto et al., ICML 2018, arXiv 1802.09477)."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete

from rlox.agents.batch.base import finite
from rlox.agents.batch.off_policy import Batch, OffPolicyAgent, lower_q, make_target
from rlox.agents.batch.optimizers import Adam
from rlox.agents.batch.settings import TD3Settings


class TD3(OffPolicyAgent):
    """A deterministic actor. It and all the targets move once in `policy_delay` steps of the critics."""

    settings_model = TD3Settings
    diagnostic_names = ("critic_loss", "q_target", "actor_loss")

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.actor = self.make_mlp(self.obs_size, self.action_size)
        self.target_actor = make_target(self.actor)
        self.actor_optimizer = Adam(self.actor.parameters(), self.settings.actor_lr)
        self.stateful["actor_optimizer"] = self.actor_optimizer

    def update(self, batch: Batch) -> None:
        s = self.settings
        noise = (s.target_noise * self.noise(len(batch.obs))).clamp(-s.target_noise_clip, s.target_noise_clip)
        next_action = (self.target_actor(batch.next_obs).tanh() + noise).clamp(-1, 1)
        self.fit_critics(batch, lower_q(self.target_critics, batch.next_obs, next_action))

        if self.critic_optimizer.steps % s.policy_delay == 0:
            pair = torch.cat([batch.obs, self.actor(batch.obs).tanh()], 1)
            actor_loss = -self.critics[0](pair, frozen=True).mean()
            self.record(actor_loss=actor_loss)
            self.actor_optimizer.minimise(actor_loss)
            self.move_targets([self.target_actor, *self.target_critics], [self.actor, *self.critics])

    def policy(self, obs: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        action = np.tanh(finite(self.actor.infer(obs)))
        if rng is None:
            return action
        noise = self.settings.exploration_noise * rng.standard_normal(action.shape, np.float32)
        return (action + noise).clip(-1, 1)
