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
    policy: TanhGaussian

    def __init__(self, observation_space: Box, action_space: Box, seed: int, **settings: Any) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.actor = self.add_network("actor", self.obs_size, 2 * self.action_size)
        self.critic = self.add_network("critic", self.obs_size + self.action_size, 1)
        self.declare_parts(self.actor, self.critic)
        self.policy = TanhGaussian(self.action_size)
        self.next_policy = TanhGaussian(self.action_size)

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        settings, actor, critic = self.settings, self.actor, self.critic
        policy, next_policy, eta = self.policy, self.next_policy, settings.entropy_coef
        # A time limit is no end of the MDP, so it bootstraps.
        discount = 0.0 if terminated else settings.gamma
        sigma = self.td_scale.push(reward - eta * policy.log_prob, discount, terminated)

        # This draw only serves the target: `act` draws afresh, from the updated actor.
        next_action = next_policy.sample(actor.peek(next_obs), self.noise.draw())
        output, next_output = critic.forward_and_peek(obs, next_obs, action, next_action)
        q, next_q = output.item(), next_output.item()
        delta = reward + discount * (next_q - eta * next_policy.log_prob) - q

        # The critic descends (delta / sigma)^2. Either estimator reads it as it was before that step.
        error = 2 * delta / (sigma * sigma)
        if settings.estimator == "reparameterised":
            q_gradient = critic.learn(ITSELF, error)
            actor.learn(policy.reparameterised_gradient(q_gradient, eta))
        else:
            baseline = critic.peek(obs, policy.mode()).item()
            critic.learn(ITSELF, error)
            actor.learn(policy.likelihood_gradient(q - baseline, eta))
        return td_signals(delta, sigma, q, -policy.log_prob)

    def estimator_variances(self, obs: np.ndarray, rng: np.random.Generator, draws: int) -> dict[str, float]:
        heads, eta = self.actor.peek(obs), self.settings.entropy_coef
        policy = TanhGaussian(self.action_size)
        baseline = self.critic.peek(obs, policy.choose(heads, None)).item()
        reparameterised, likelihood = np.empty((2, draws, len(heads)))
        for draw, noise in enumerate(rng.standard_normal((draws, self.action_size), np.float32)):
            q = self.critic.peek(obs, policy.sample(heads, noise)).item()
            reparameterised[draw] = policy.reparameterised_gradient(self.critic.peek_gradient(ITSELF), eta)
            likelihood[draw] = policy.likelihood_gradient(q - baseline, eta)
        return {
            "reparameterised": reparameterised.var(axis=0, ddof=1).sum().item(),
            "likelihood": likelihood.var(axis=0, ddof=1).sum().item(),
        }
