"""Stream RAC(lambda): Stream-X (arXiv 2410.14606) with a Q critic and a reparameterised actor."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from rlox.agents.streaming.base import td_signals
from rlox.agents.streaming.settings import StreamRACSettings
from rlox.agents.streaming.stream_x import StreamX
from rlox.nn.network import ITSELF
from rlox.nn.rules import Rule, TraceMax, TraceMaxWithoutTrace
from rlox.nn.tanh_gaussian import TanhGaussian


class StreamRAC(StreamX):
    settings_model = StreamRACSettings
    policy: TanhGaussian

    def __init__(self, observation_space: Box, action_space: Box, seed: int, **settings: Any) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.actor = self.add_network("actor", self.obs_size, 2 * self.action_size)
        self.critic = self.add_network("critic", self.obs_size + self.action_size, 1)
        self.finish_networks()
        self.policy = TanhGaussian(self.action_size, softplus=True)

    def act(self, obs: np.ndarray) -> np.ndarray:
        return self.pending.pop() if self.pending else super().act(obs).copy()

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        settings, policy, ended = self.settings, self.policy, terminated or truncated
        alpha = settings.entropy_coef / self.action_size
        sigma = self.reward_scale.push(reward, settings.gamma, ended)
        discount = 0.0 if terminated else settings.gamma

        heads, next_heads = self.actor.forward_and_peek(obs, next_obs)
        next_action = policy.sample(next_heads, self.noise.draw()).copy()
        output, next_output = self.critic.forward_and_peek(obs, next_obs, action, next_action)
        q = output.item()
        delta = reward / sigma + discount * (next_output.item() - alpha * policy.log_prob) - q

        # The actor ascends Q - alpha * log pi through a fresh action, on the critic from before its step.
        self.critic.peek(obs, policy.sample(heads, self.noise.draw()))
        q_gradient = self.critic.peek_gradient(ITSELF)
        self.critic.learn(ITSELF, delta)
        self.actor.learn(policy.reparameterised_gradient(q_gradient, alpha))
        if ended:
            self.critic.clear_traces()
        else:
            self.pending.append(next_action)
        return td_signals(sigma * delta, sigma, sigma * q, -policy.log_prob)

    def update_rule(self, name: str) -> tuple[type[Rule], dict[str, float]]:
        rule, settings = super().update_rule(name)
        if name != "actor":
            return rule, settings
        return TraceMaxWithoutTrace if rule is TraceMax else rule, settings | {"trace_decay": 0.0}
