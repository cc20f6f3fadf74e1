"""Incremental one-step actor-critic, as in Vasan et al. (NeurIPS 2024, arXiv 2411.15370)."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.agents.streaming.avg_family import AVGFamily
from rlox.agents.streaming.base import td_signals
from rlox.agents.streaming.settings import IACSettings
from rlox.nn.network import ITSELF
from rlox.nn.softmax import Softmax
from rlox.nn.tanh_gaussian import TanhGaussian


class IAC(AVGFamily):
    settings_model = IACSettings

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.actor = self.add_network("actor", self.obs_size, self.head_count("actor") * self.action_size)
        self.critic = self.add_network("critic", self.obs_size, 1)
        self.declare_parts(self.actor, self.critic)
        self.policy = (TanhGaussian if isinstance(action_space, Box) else Softmax)(self.action_size)

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        gamma = self.settings.gamma
        discount = 0.0 if terminated else gamma
        sigma = self.td_scale.push(reward, discount, terminated, gamma)

        output, next_output = self.critic.forward_and_peek(obs, next_obs)
        value = output.item()
        delta = reward + discount * next_output.item() - value

        # The critic descends (delta / sigma)^2.
        self.critic.learn(ITSELF, 2 * delta / (sigma * sigma))
        self.actor.learn(self.policy.score_gradient(delta / sigma, self.settings.entropy_coef))
        return td_signals(delta, sigma, value, -self.policy.log_prob)
