"""Stream AC(lambda) (Elsayed, Vasan and Mahmood, arXiv 2410.14606)."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.agents.streaming.base import td_signals
from rlox.agents.streaming.settings import StreamACSettings
from rlox.agents.streaming.stream_x import StreamX
from rlox.nn.gaussian import Gaussian
from rlox.nn.network import ITSELF
from rlox.nn.softmax import Softmax


class StreamAC(StreamX):
    settings_model = StreamACSettings

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.configure()
        size = self.action_size
        self.actor = self.add_network("actor", self.obs_size, self.head_count("actor") * size)
        self.critic = self.add_network("critic", self.obs_size, 1)
        self.finish_networks()
        self.policy = Gaussian(size, softplus=True) if isinstance(action_space, Box) else Softmax(size)

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        settings, ended = self.settings, terminated or truncated
        sigma = self.reward_scale.push(reward, settings.gamma, ended)
        discount = 0.0 if terminated else settings.gamma

        output, next_output = self.critic.forward_and_peek(obs, next_obs)
        value = output.item()
        delta = reward / sigma + discount * next_output.item() - value

        self.critic.learn(ITSELF, delta)
        # The step is delta times this gradient, so with delta's sign the entropy always rises.
        sign = math.copysign(1, delta) if delta else 0.0
        self.actor.learn(self.policy.score_gradient(1.0, sign * settings.entropy_coef), delta)
        if ended:
            self.critic.clear_traces()
            self.actor.clear_traces()
        return td_signals(sigma * delta, sigma, sigma * value, -self.policy.log_prob)

    def configure(self, **changes: Any) -> None:
        kind = "continuous" if isinstance(self.action_space, Box) else "discrete"
        super().configure(**changes | self.settings.changed(changes, "algo").for_actions(kind))
