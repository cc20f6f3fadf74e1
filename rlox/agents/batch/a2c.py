"""A2C, the synchronous form of A3C (Mnih et al., ICML 2016, arXiv 1602.01783)."""

from typing import Any

from gymnasium.spaces import Box, Discrete
from torch.nn import functional

from rlox.agents.batch.base import Transitions, check_pass
from rlox.agents.batch.on_policy import OnPolicyAgent
from rlox.agents.batch.optimizers import RMSprop
from rlox.agents.batch.settings import A2CSettings


class A2C(OnPolicyAgent):
    """One RMSprop step per rollout, on a network whose actor and critic share their trunk."""

    settings_model = A2CSettings
    diagnostic_names = ("policy_loss", "value_loss", "entropy")
    shares_trunk = True

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, seed: int, **settings: Any
    ) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        s = self.settings
        check_pass(self.rollout.capacity, self.network.activations, "algo.n_steps * algo.n_envs")
        tf_like = self.sees_images if s.rmsprop_tf_like is None else s.rmsprop_tf_like
        self.optimizer = RMSprop(self.network.parameters(), s.learning_rate, s.max_grad_norm, tf_like)
        self.stateful["optimizer"] = self.optimizer

    def update(self, rollout: Transitions) -> None:
        if self.optimizer.steps == 0 and self.settings.scale_value_head and not self.sees_images:
            self._scale_value_head(rollout)
        policy, value = self.network(self.tensor(rollout.obs))
        log_prob, entropy = self.network.head.score(policy, self.tensor(rollout.action))
        advantage = self.advantages(rollout, value)

        policy_loss = -(log_prob * self.normalised(advantage)).mean()
        value_loss = functional.mse_loss(value, advantage + value.detach())
        loss = policy_loss + self.settings.vf_coef * value_loss - self.settings.ent_coef * entropy

        self.record(policy_loss=policy_loss, value_loss=value_loss, entropy=entropy)
        self.optimizer.minimise(loss)

    def _scale_value_head(self, rollout: Transitions) -> None:
        """Finish the initialisation: give the value's weights a norm of a third of the likely returns.

        RMSprop moves a weight by about `learning_rate` per update. From a norm of 1, the value can reach
        returns of 100 only by saturating the trunk, which leaves the policy blind.
        """
        discount = self.settings.gamma * (1 - rollout.terminated.mean())
        likely_return = float(abs(rollout.reward).mean()) / max(1 - discount, 0.01)
        head, _ = self.network.actor.layers()[-1]
        head[-1] *= max(1.0, likely_return / 3)
