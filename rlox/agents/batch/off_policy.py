"""What SAC and TD3 share: the replay buffer, the random warm-up, twin critics and their targets."""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor
from torch.nn import functional

from rlox.agents.batch.base import BatchAgent, Transitions, check_pass
from rlox.agents.batch.memory import Memory
from rlox.agents.batch.mlp import BatchMLP
from rlox.agents.batch.optimizers import Adam
from rlox.errors import RloxError


class Batch(NamedTuple):
    """Transitions from the replay buffer. `discount` is 0 after a termination, and otherwise gamma."""

    obs: Tensor
    action: Tensor
    reward: Tensor
    discount: Tensor
    next_obs: Tensor


class OffPolicyAgent(BatchAgent):
    """Acts at random for `learning_starts` steps. After that it makes one `update` per transition.

    Rewards, discounts and values are columns, of shape (batch, 1).
    """

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        if not isinstance(action_space, Box) or len(observation_space.shape) != 1:
            raise RloxError(
                f"{type(self).__name__} needs vector observations and continuous actions. "
                "a2c and ppo also take images and discrete actions."
            )
        self.obs_size, self.action_size = observation_space.shape[0], action_space.shape[0]
        widths = self.obs_size, 2 * self.action_size, *self.settings.hidden
        check_pass(self.settings.batch_size, sum(widths), "algo.batch_size")
        self.replay = Memory(observation_space, action_space, self.settings.buffer_size, "algo.buffer_size")
        self.critics = [self.make_mlp(self.obs_size + self.action_size, 1) for _ in range(2)]
        self.target_critics = [make_target(critic) for critic in self.critics]
        self.critic_modules = torch.nn.ModuleList(self.critics + self.target_critics)
        self.critic_optimizer = Adam((critic.weights for critic in self.critics), self.settings.critic_lr)
        self.stateful |= {"replay": self.replay, "critic_optimizer": self.critic_optimizer}

    def update(self, batch: Batch) -> None:
        raise NotImplementedError

    def policy(self, obs: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        """An action for each row of `obs`, which explores if there is an `rng`."""
        raise NotImplementedError

    def act(self, obs: np.ndarray) -> np.ndarray:
        if self.replay.added < self.settings.learning_starts:
            return self.rng.uniform(-1, 1, (len(obs), self.action_size)).astype(np.float32)
        return self.policy(obs, self.rng)

    def predict(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        return self.policy(obs[None], rng)[0]

    def observe(self, step: Transitions) -> None:
        s = self.settings
        self.replay.add(step)
        for _ in range(min(s.n_envs, self.replay.added - s.learning_starts)):
            obs, action, reward, next_obs, terminated, _ = self.replay.sample(s.batch_size, self.rng)
            discount = np.float32(s.gamma) * ~terminated
            self.update(Batch(*map(self.tensor, (obs, action, reward[:, None], discount[:, None], next_obs))))

    def noise(self, count: int) -> Tensor:
        """Standard normal draws in the shape of `count` actions."""
        return self.tensor(self.rng.standard_normal((count, self.action_size), np.float32))

    def make_mlp(self, inputs: int, outputs: int) -> BatchMLP:
        """A ReLU network, initialised as `torch.nn.Linear` would do it."""
        network = BatchMLP([inputs, *self.settings.hidden, outputs], "relu")
        for matrix, bias in network.layers():
            bound = 1 / math.sqrt(matrix.shape[1])
            matrix.uniform_(-bound, bound, generator=self.weight_generator)
            bias.uniform_(-bound, bound, generator=self.weight_generator)
        return network.to(self.device)

    def fit_critics(self, batch: Batch, next_value: Tensor) -> None:
        """Step both critics on their squared error against r + gamma * `next_value`."""
        target = torch.addcmul(batch.reward, batch.discount, next_value)
        pair = torch.cat([batch.obs, batch.action], 1)
        first, second = (functional.mse_loss(critic(pair), target) for critic in self.critics)
        loss = first + second
        self.record(critic_loss=loss, q_target=target.mean())
        self.critic_optimizer.minimise(loss)

    def move_targets(self, targets: Sequence[BatchMLP], networks: Sequence[BatchMLP]) -> None:
        for target, network in zip(targets, networks, strict=True):
            target.weights.lerp_(network.weights.detach(), self.settings.tau)


def make_target(network: BatchMLP) -> BatchMLP:
    return copy.deepcopy(network).requires_grad_(False)


def lower_q(critics: Sequence[BatchMLP], obs: Tensor, action: Tensor) -> Tensor:
    """The lower of two critics' values. Its gradient reaches the action, but not their weights."""
    pair = torch.cat([obs, action], 1)
    return torch.minimum(*(critic(pair, frozen=True) for critic in critics))
