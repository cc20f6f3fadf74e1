"""Action Value Gradient (Vasan et al., NeurIPS 2024, arXiv 2411.15370)."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from rlox.agents.streaming.avg_family import AVGFamily
from rlox.agents.streaming.base import td_signals
from rlox.agents.streaming.settings import AVGSettings
from rlox.nn.network import ITSELF
from rlox.nn.tanh_gaussian import TanhGaussian


class AVG(AVGFamily):
    settings_model = AVGSettings

    def __init__(self, observation_space: Box, action_space: Box, seed: int, **settings: Any) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.actor = self.add_network("actor", self.obs_size, 2 * self.action_size)
        self.critic = self.add_network("critic", self.obs_size + self.action_size, 1)
        self.declare_parts(self.actor, self.critic)
        self.policy = TanhGaussian(self.action_size)
        self.next_policy = TanhGaussian(self.action_size)

    def act(self, obs: np.ndarray) -> np.ndarray:
        return self.policy.sample(self.actor.forward(obs), self.noise.draw())

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        policy, next_policy, eta = self.policy, self.next_policy, self.settings.entropy_coef
        # A time limit is no end of the MDP, so it bootstraps.
        discount = 0.0 if terminated else self.settings.gamma
        sigma = self.td_scale.push(reward - eta * policy.log_prob, discount, terminated)

        # This draw only serves the target: `act` draws afresh, from the updated actor.
        next_action = next_policy.sample(self.actor.peek(next_obs), self.noise.draw())
        output, next_output = self.critic.forward_and_peek(obs, next_obs, action, next_action)
        q, next_q = output.item(), next_output.item()
        delta = reward + discount * (next_q - eta * next_policy.log_prob) - q

        # The critic descends (delta / sigma)^2, and hands back dQ/da from before its step.
        q_gradient = self.critic.learn(ITSELF, 2 * delta / (sigma * sigma))
        self.actor.learn(policy.reparameterised_gradient(q_gradient, eta))
        return td_signals(delta, sigma, q, -policy.log_prob)

    def choose(self, obs: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        return self.policy.choose(self.actor.peek(obs), rng)
