"""The settings of the batch agents. Their defaults and meanings are in `conf/algo/`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rlox.agents.widths import Width, Widths
from rlox.settings import AgentSettings, Count, Fraction, NonNegative, Positive, Whole

MAX_ENVS = 1024
# Transitions in one gradient step.
MAX_BATCH = 65_536
BatchSize = Annotated[Count, Field(le=MAX_BATCH)]


class BatchSettings(AgentSettings):
    n_envs: Annotated[Count, Field(le=MAX_ENVS)]
    gamma: Fraction
    device: str


class OnPolicySettings(BatchSettings):
    learning_rate: NonNegative
    n_steps: Count
    gae_lambda: Fraction
    vf_coef: NonNegative
    ent_coef: NonNegative
    max_grad_norm: Positive
    normalize_advantages: bool
    hidden: Width


class A2CSettings(OnPolicySettings):
    rmsprop_tf_like: bool | None
    scale_value_head: bool

    @model_validator(mode="after")
    def _limit_batch(self) -> Self:
        if (batch := self.n_steps * self.n_envs) > MAX_BATCH:
            raise ValueError(f"n_steps * n_envs is {batch:,}, and one update takes at most {MAX_BATCH:,}")
        return self


class PPOSettings(OnPolicySettings):
    batch_size: BatchSize
    n_epochs: Count
    clip_range: Positive
    clip_value_loss: bool
    obs_norm: bool | None
    reward_norm: bool
    anneal: list[Literal["learning_rate", "clip_range"]]
    schedule_steps: Count | None


class OffPolicySettings(BatchSettings):
    action_kinds = ("continuous",)
    # As in their papers. Clipped, most of the tanh's range on Humanoid would be one and the same action.
    fits_narrow_boxes = True

    actor_lr: NonNegative
    critic_lr: NonNegative
    buffer_size: Count
    batch_size: BatchSize
    learning_starts: Whole
    tau: Fraction
    hidden: Widths


class SACSettings(OffPolicySettings):
    alpha: Positive
    alpha_lr: NonNegative


class TD3Settings(OffPolicySettings):
    exploration_noise: NonNegative
    target_noise: NonNegative
    target_noise_clip: NonNegative
    policy_delay: Count
