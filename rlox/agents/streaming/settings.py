"""The streaming agents' settings. `conf/algo/` has their defaults and meanings."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rlox.settings import AgentSettings, Count, Fraction, NonNegative

MAX_WIDTH = 8192
MAX_DEPTH = 32


class EngineSettings(AgentSettings):
    engine: Literal["fused", "autograd"]
    device: str
    hidden: Annotated[list[Annotated[Count, Field(le=MAX_WIDTH)]], Field(min_length=1, max_length=MAX_DEPTH)]
    gamma: Fraction

    @model_validator(mode="after")
    def _fused_needs_the_cpu(self) -> Self:
        if self.engine == "fused" and self.device != "cpu":
            raise ValueError(
                f"the fused engine runs on the CPU, so device={self.device} needs algo.engine=autograd"
            )
        return self


class AVGFamilySettings(EngineSettings):
    actor_lr: NonNegative
    critic_lr: NonNegative
    beta1: Annotated[Fraction, Field(lt=1)]
    obs_norm: bool
    pnorm: bool
    td_scaling: bool


class AVGSettings(AVGFamilySettings):
    action_kinds = ("continuous",)
    changeable = frozenset({"actor_lr", "critic_lr", "beta1", "gamma", "entropy_coef"})

    entropy_coef: NonNegative
