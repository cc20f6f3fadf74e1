"""The streaming agents' settings. `conf/algo/` has their defaults and meanings."""

from itertools import chain
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rlox.agents.widths import Widths
from rlox.settings import AgentSettings, Count, Fraction, NonNegative, Positive


class EngineSettings(AgentSettings):
    engine: Literal["fused", "autograd"]
    device: str
    hidden: Widths
    gamma: Fraction

    @model_validator(mode="after")
    def _fused_needs_the_cpu(self) -> Self:
        if self.engine == "fused" and self.device != "cpu":
            raise ValueError(
                f"the fused engine runs on the CPU, so device={self.device} needs algo.engine=autograd"
            )
        return self


class AVGFamilySettings(EngineSettings):
    changeable = frozenset({"actor_lr", "critic_lr", "beta1", "gamma"})

    actor_lr: NonNegative
    critic_lr: NonNegative
    beta1: Annotated[Fraction, Field(lt=1)]
    obs_norm: bool
    pnorm: bool
    td_scaling: bool


class AVGSettings(AVGFamilySettings):
    action_kinds = ("continuous",)
    changeable = AVGFamilySettings.changeable | {"entropy_coef", "estimator"}

    entropy_coef: NonNegative
    estimator: Literal["reparameterised", "likelihood"]


class IACSettings(AVGFamilySettings):
    changeable = AVGFamilySettings.changeable | {"entropy_coef"}

    entropy_coef: NonNegative


class SAC1Settings(AVGFamilySettings):
    action_kinds = ("continuous",)
    changeable = AVGFamilySettings.changeable | {"temperature_lr", "tau"}

    initial_temperature: Positive
    temperature_lr: NonNegative
    tau: Fraction


# What each optimiser reads, as `actor_NAME` and `critic_NAME`.
STEP_SETTINGS = {"trace_max": ("lr",), "obgd": ("lr", "kappa"), "intentional": ("eta",)}


class StreamXSettings(EngineSettings):
    changeable = frozenset({"critic_lr", "critic_kappa", "critic_eta", "gamma", "trace_decay"})

    optimizer: Literal["trace_max", "obgd", "intentional"]
    critic_lr: NonNegative | None
    critic_kappa: NonNegative | None
    critic_eta: NonNegative | None
    trace_decay: Fraction
    sparsity: Annotated[Fraction, Field(lt=1)]
    sparsity_over: Literal["agent", "layer"]
    obs_norm: bool
    layer_norm: bool
    reward_scaling: bool
    # Defaults that depend on the optimiser or on the kind of actions, under its name.
    presets: dict[str, dict[str, float | str]]

    @model_validator(mode="after")
    def _step_settings_fit_the_optimizer(self) -> Self:
        wanted = STEP_SETTINGS[self.optimizer]
        for key, value in self:
            network, _, name = key.partition("_")
            # A subclass may have settings of its own that start alike.
            if network not in ("actor", "critic") or name not in chain(*STEP_SETTINGS.values()):
                continue
            if value is not None and name not in wanted:
                instead = " and ".join(f"{network}_{name}" for name in wanted)
                raise ValueError(f"optimizer={self.optimizer} does not use {key}. It takes {instead}")
            if value is None and name in wanted and key not in self.set_by_actions():
                raise ValueError(f"optimizer={self.optimizer} needs a value for {key}")
        return self

    def set_by_actions(self) -> list[str]:
        """The settings that may be left null until the kind of actions is known."""
        return []


class StreamActorCriticSettings(StreamXSettings):
    changeable = StreamXSettings.changeable | {"actor_lr", "actor_kappa", "actor_eta", "entropy_coef"}

    actor_lr: NonNegative | None
    actor_kappa: NonNegative | None
    actor_eta: NonNegative | None


class StreamACSettings(StreamActorCriticSettings):
    entropy_coef: NonNegative | None

    def set_by_actions(self) -> list[str]:
        return ["entropy_coef", "critic_lr"] if self.optimizer == "trace_max" else ["entropy_coef"]

    def for_actions(self, kind: str) -> dict[str, Any]:
        """Values for those that were left null."""
        return {
            name: self.presets[kind][name] for name in self.set_by_actions() if getattr(self, name) is None
        }


class StreamRACSettings(StreamActorCriticSettings):
    action_kinds = ("continuous",)

    entropy_coef: NonNegative


class StreamQSettings(StreamXSettings):
    action_kinds = ("discrete",)
    changeable = StreamXSettings.changeable | {"epsilon_start", "epsilon_end", "exploration_fraction"}

    epsilon_start: Fraction
    epsilon_end: Fraction
    exploration_fraction: Fraction
    schedule_steps: Count | None
