"""Soft actor-critic from one sample, as in Vasan et al. (NeurIPS 2024, arXiv 2411.15370)."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from rlox.agents.streaming.avg_family import AVGFamily
from rlox.agents.streaming.base import td_signals
from rlox.agents.streaming.settings import SAC1Settings
from rlox.nn.network import ITSELF
from rlox.nn.tanh_gaussian import TanhGaussian
from rlox.nn.temperature import Temperature


class SAC1(AVGFamily):
    settings_model = SAC1Settings

    def __init__(self, observation_space: Box, action_space: Box, seed: int, **settings: Any) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.actor = self.add_network("actor", self.obs_size, 2 * self.action_size)
        names = "critic", "critic2"
        self.critics = [self.add_network(name, self.obs_size + self.action_size, 1) for name in names]
        self.targets = [self.add_target(name) for name in names]
        self.declare_parts(self.actor, *self.critics, targets=self.targets)
        self.temperature = self.parts["temperature"] = Temperature(self.settings.initial_temperature)
        self.policy = TanhGaussian(self.action_size)
        self.fresh_policy = TanhGaussian(self.action_size)

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        settings, fresh_policy, alpha = self.settings, self.fresh_policy, self.temperature.value
        discount = 0.0 if terminated else settings.gamma
        sigma = self.td_scale.push(reward - alpha * self.policy.log_prob, discount, terminated)

        heads, next_heads = self.actor.forward_and_peek(obs, next_obs)
        next_action = fresh_policy.sample(next_heads, self.noise.draw())
        next_q = min(target.peek(next_obs, next_action).item() for target in self.targets)
        y = reward + discount * (next_q - alpha * fresh_policy.log_prob)

        fresh_action = fresh_policy.sample(heads, self.noise.draw())
        q_sum, fresh_qs = 0.0, []
        # All that one critic does is done together, while its weights are in the CPU's cache.
        for critic, target in zip(self.critics, self.targets, strict=True):
            q = critic.forward(obs, action).item()
            critic.learn(ITSELF, 2 * (y - q) / (sigma * sigma))
            fresh_qs.append(critic.peek(obs, fresh_action).item())
            target.follow(critic, settings.tau)
            q_sum += q

        q_gradient = self.critics[fresh_qs[1] < fresh_qs[0]].peek_gradient(ITSELF)
        self.actor.learn(fresh_policy.reparameterised_gradient(q_gradient, alpha))
        # The target entropy is minus the number of actuators.
        self.temperature.learn(self.action_size - fresh_policy.log_prob, settings.temperature_lr)
        return td_signals(y - q_sum / 2, sigma, q_sum / 2, -self.policy.log_prob) | {"temperature": alpha}
