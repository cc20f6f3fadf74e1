"""A shift, a trigger, a response and an agent, as a researcher would write them. See docs/extending.md."""

from collections import deque
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box

from rlox.adapt.response import Moment, Response
from rlox.adapt.triggers import Trigger
from rlox.agents.streaming.base import StreamingAgent
from rlox.nn.torch_parts import module_parts
from rlox.regimes.shift import Shift


class SensorLag(Shift):
    """The agent sees the world as it was `steps` ago."""

    def __init__(self, steps: int) -> None:
        self.recent: deque[np.ndarray] = deque(maxlen=steps + 1)

    def observation(self, obs: np.ndarray) -> np.ndarray:
        self.recent.append(obs.copy())
        return self.recent[0].copy()


class RewardDrop(Trigger):
    """Fires when a quick average of the reward falls `margin` below a slow one."""

    def __init__(self, margin: float, watch_from: int) -> None:
        self.margin = margin
        self.watch_from = watch_from
        self.quick = self.slow = 0.0

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray, signals: Any) -> bool:
        self.quick += (reward - self.quick) / 100
        self.slow += (reward - self.slow) / 1000
        if self.quick > self.slow - self.margin:
            return False
        self.slow = self.quick
        return True


class Dropout(Response):
    """Sets a random `share` of the parts' weights to zero."""

    def __init__(self, share: float) -> None:
        self.share = share

    def respond(self, moment: Moment) -> str:
        for part in self.parts.values():
            tensors = part.get_state()
            part.set_state([w * torch.from_numpy(self.rng.random(w.shape) >= self.share) for w in tensors])
        return f"{self.share:.0%} of the weights"


class TinyActorCritic(StreamingAgent):
    """A one-step actor-critic with a Gaussian policy of fixed spread."""

    def __init__(self, observation_space: Box, action_space: Box, seed: int, lr: float, std: float) -> None:
        super().__init__(observation_space, action_space, seed)
        self.std = std
        self.actor, self.critic = (
            torch.nn.Sequential(
                torch.nn.Linear(self.obs_size, 32), torch.nn.Tanh(), torch.nn.Linear(32, size)
            )
            for size in (self.action_size, 1)
        )
        self.optimizer = torch.optim.Adam(self.parameters(), lr)
        self.normalise_observations()
        self.parts |= module_parts("actor", self.actor, self.optimizer)
        self.parts |= module_parts("critic", self.critic, self.optimizer)

    def act(self, obs: np.ndarray) -> np.ndarray:
        return self.choose(obs, self.rng)

    @torch.no_grad()
    def choose(self, obs: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        mean = self.actor(torch.from_numpy(obs)).numpy()
        return mean if rng is None else mean + self.std * rng.standard_normal(len(mean), np.float32)

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        state, next_state = torch.from_numpy(obs), torch.from_numpy(next_obs)
        delta = reward + 0.99 * (not terminated) * self.critic(next_state).detach() - self.critic(state)
        log_prob = torch.distributions.Normal(self.actor(state), self.std).log_prob(torch.from_numpy(action))
        self.optimizer.zero_grad()
        (delta.square() - delta.detach() * log_prob.sum()).backward()
        self.optimizer.step()
        return {"td_error": delta.item()}
