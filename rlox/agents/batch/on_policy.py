"""What A2C and PPO share: collecting a rollout, and estimating its advantages."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from rlox.agents.batch.actor_critic import ActorCritic
from rlox.agents.batch.base import BatchAgent, Transitions, finite
from rlox.agents.batch.memory import Memory, gae


class OnPolicyAgent(BatchAgent):
    """Collects `n_steps` transitions from each environment, calls `update` on them, and drops them.

    The weights stand still during a rollout, so acting computes no values or log-probabilities: `update`
    gets them for the whole rollout at once.
    """

    shares_trunk: ClassVar[bool]

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        size = self.settings.n_steps * self.settings.n_envs
        self.rollout = Memory(observation_space, action_space, size, "algo.n_steps * algo.n_envs")
        self.network = ActorCritic(
            observation_space, action_space, self.settings.hidden, self.shares_trunk, self.weight_generator
        ).to(self.device)
        self.sees_images = self.network.convolutions is not None
        self.stateful["rollout"] = self.rollout

    def update(self, rollout: Transitions) -> None:
        """Learn from a full rollout, whose row `t * n_envs + env` is step t of one environment."""
        raise NotImplementedError

    def act(self, obs: np.ndarray) -> np.ndarray:
        return self._sample(obs, self.rng)

    def predict(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        action = self._sample(obs[None], rng)[0]
        return int(action) if isinstance(self.action_space, Discrete) else action

    def _sample(self, obs: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        network = self.network
        return network.head.sample(finite(network.infer_policy(obs)), rng)

    def observe(self, step: Transitions) -> None:
        self.rollout.add(step)
        if self.rollout.added % self.rollout.capacity == 0:
            self.update(self.rollout.columns)

    def restart_episodes(self) -> None:
        if end := self.rollout.added % self.rollout.capacity:
            self.rollout.columns.truncated[end - self.settings.n_envs : end] = True

    def advantages(self, rollout: Transitions, values: Tensor) -> Tensor:
        """GAE, given the value of each `rollout.obs`."""
        s, value = self.settings, values.numpy(force=True).copy()
        # Only after a time limit, and on the last step, is `next_obs` not the `obs` of a later row.
        unseen = rollout.truncated.copy()
        unseen[-s.n_envs :] = True
        next_value = np.empty_like(value)
        next_value[: -s.n_envs] = value[s.n_envs :]
        with torch.no_grad():
            next_value[unseen] = self.network(self.tensor(rollout.next_obs[unseen]))[1].numpy(force=True)
        ends = rollout.terminated, rollout.truncated
        return self.tensor(gae(rollout.reward, value, next_value, *ends, s.n_envs, s.gamma, s.gae_lambda))

    def normalised(self, advantage: Tensor) -> Tensor:
        # A lone sample has no spread, and centring it would erase it.
        if not self.settings.normalize_advantages or len(advantage) == 1:
            return advantage
        std, mean = torch.std_mean(advantage)
        return (advantage - mean) / (std + 1e-8)
