"""PPO with the clipped objective (Schulman et al., arXiv 1707.06347)."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor
from torch.nn import functional

from rlox.agents.batch.base import Transitions, check_pass
from rlox.agents.batch.normaliser import ObservationNormaliser, RewardNormaliser
from rlox.agents.batch.on_policy import OnPolicyAgent
from rlox.agents.batch.optimizers import Adam
from rlox.agents.batch.settings import PPOSettings
from rlox.errors import RloxError

# Rows per forward pass over a rollout, whose images would be too large as floats all at once.
_CHUNK = 256


class PPO(OnPolicyAgent):
    """Several epochs of minibatch Adam steps on each rollout."""

    settings_model = PPOSettings
    diagnostic_names = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
    shares_trunk = False

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        s = self.settings
        if s.obs_norm and self.sees_images:
            raise RloxError("algo.obs_norm=true needs vector observations, and these are images.")
        check_pass(min(s.batch_size, self.rollout.capacity), self.network.activations, "algo.batch_size")
        self.optimizer = Adam(self.network.parameters(), s.learning_rate, s.max_grad_norm, eps=1e-5)
        obs_norm = not self.sees_images if s.obs_norm is None else s.obs_norm
        self.obs_norm = ObservationNormaliser(observation_space.shape[0]) if obs_norm else None
        self.reward_norm = RewardNormaliser(s.n_envs, s.gamma) if s.reward_norm else None
        pieces = {"optimizer": self.optimizer, "obs_stats": self.obs_norm, "reward_stats": self.reward_norm}
        self.stateful |= {name: piece for name, piece in pieces.items() if piece}

    def update(self, rollout: Transitions) -> None:
        obs, action = self.tensor(rollout.obs), self.tensor(rollout.action)
        with torch.no_grad():
            policy, value = map(torch.cat, zip(*map(self.network, obs.split(_CHUNK)), strict=True))
            log_prob, _ = self.network.head.score(policy, action)
        columns = obs, action, log_prob, value, self.advantages(rollout, value)

        self.optimizer.lr, clip_range = self._annealed("learning_rate"), self._annealed("clip_range")
        for _ in range(self.settings.n_epochs):
            order = self.tensor(self.rng.permutation(len(obs)))
            shuffled = (column.index_select(0, order).split(self.settings.batch_size) for column in columns)
            for minibatch in zip(*shuffled, strict=True):
                self.optimizer.minimise(self._loss(clip_range, *minibatch))

    def _loss(
        self, clip: float, obs: Tensor, action: Tensor, old_log_prob: Tensor, old_value: Tensor, gae: Tensor
    ) -> Tensor:
        policy, value = self.network(obs)
        log_prob, entropy = self.network.head.score(policy, action)
        log_ratio = log_prob - old_log_prob
        ratio, advantage, target = log_ratio.exp(), self.normalised(gae), gae + old_value

        policy_loss = -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()
        errors = functional.mse_loss(value, target, reduction="none")
        if self.settings.clip_value_loss:
            clipped = old_value + (value - old_value).clamp(-clip, clip)
            errors = torch.max(errors, functional.mse_loss(clipped, target, reduction="none"))
        value_loss = errors.mean()

        self.record(policy_loss=policy_loss, value_loss=value_loss, entropy=entropy)
        change = ratio.detach() - 1
        self.record(
            approx_kl=(change - log_ratio.detach()).mean(),
            clip_fraction=(change.abs() > clip).count_nonzero().item() / len(change),
        )
        return policy_loss + self.settings.vf_coef * value_loss - self.settings.ent_coef * entropy

    def _annealed(self, name: str) -> float:
        """The setting `name`, as it stood on its schedule when this rollout began."""
        s = self.settings
        if name not in s.anneal or s.schedule_steps is None:
            return getattr(s, name)
        # A run that is extended starts the schedule again. Left at 0, it would go on without learning.
        elapsed = (self.rollout.added - self.rollout.capacity) % s.schedule_steps
        return getattr(s, name) * (1 - elapsed / s.schedule_steps)

    def act(self, obs: np.ndarray) -> np.ndarray:
        if self.obs_norm:
            self.obs_norm.push_rows(obs)
        return super().act(self._seen(obs))

    def predict(self, obs: np.ndarray, rng: np.random.Generator | None) -> Any:
        return super().predict(self._seen(obs[None])[0], rng)

    def observe(self, step: Transitions) -> None:
        obs, action, reward, next_obs, terminated, truncated = step
        if self.reward_norm:
            reward = self.reward_norm.push_and_scale(reward, terminated | truncated)
        super().observe(Transitions(self._seen(obs), action, reward, self._seen(next_obs), *step[4:]))

    def restart_episodes(self) -> None:
        super().restart_episodes()
        if self.reward_norm:
            self.reward_norm.sums[:] = 0

    def _seen(self, obs: np.ndarray) -> np.ndarray:
        return self.obs_norm.normalise_rows(obs) if self.obs_norm else obs
