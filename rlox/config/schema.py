"""The settings of a run, checked before anything is built."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue

from rlox.adapt.detector_settings import DetectorSettings
from rlox.adapt.settings import RuleSettings, rules_in
from rlox.agents.catalogue import SETTINGS_MODELS
from rlox.config.groups import checked_adapt, checked_regime
from rlox.config.identity import identity_settings
from rlox.errors import RloxError
from rlox.regimes.schedule import Schedule
from rlox.regimes.settings import RegimeSettings
from rlox.seeding import stream_seed
from rlox.settings import Count, NonNegative, Settings, Text, Whole, as_list

Probe = Literal["kl", "rank", "gradient_variance", "regime_returns", "obs_entries"]


class EnvSettings(Settings):
    name: Text
    id: str | None
    kwargs: dict[str, JsonValue]
    action_map: Literal["affine", "clip"]
    # Describes the function that `Trainer` was given in place of an id.
    factory: str | None = None


class LogSettings(Settings):
    window_steps: Count
    checkpoint_seconds: NonNegative
    progress: bool
    diagnostics: bool
    alarms: bool
    probes: Annotated[list[Probe], BeforeValidator(as_list)]
    probe_steps: Count


class WandbSettings(Settings):
    mode: Literal["offline", "online", "disabled"]
    project: Text
    entity: Text | None
    group: Text | None
    name: Text | None
    tags: list[Text]


class RunConfig(Settings):
    seed: Annotated[Whole, Field(lt=2**63)]
    steps: Annotated[Count, Field(le=10**12)]
    device: str
    threads: Annotated[Count, Field(le=1024)]
    run_dir: Annotated[Text, Field(min_length=1)] | None
    cache_dir: Text | None
    allow_code_change: bool
    log: LogSettings
    wandb: WandbSettings
    # `name`, `_target_`, and the keyword arguments of that class.
    algo: dict[str, JsonValue]
    env: EnvSettings
    regime: RegimeSettings
    # As `checked_adapt` leaves it.
    adapt: dict[str, JsonValue]
    detector: DetectorSettings

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """Check a resolved config. Equal settings come out equal, however they were spelt."""
        for group, check in (("regime", checked_regime), ("adapt", checked_adapt)):
            if isinstance(values.get(group), dict):
                values = values | {group: check(values[group])}
        config = cls.checked(values)
        if config.log.probes and not config.log.diagnostics:
            raise RloxError("log.probes needs log.diagnostics=true.")
        if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", config.device):
            raise RloxError(f"device={config.device!r}: should be cpu, cuda, cuda:N or mps.")
        if not isinstance(config.algo.get("_target_"), str):
            raise RloxError("algo._target_ is not set. It names the agent's class, as in my_module.MyAgent.")
        config.algo.setdefault("name", config.agent_target.rpartition(".")[2])
        if model := SETTINGS_MODELS.get(config.agent_target):
            config.algo |= model.checked(config.agent_settings, "algo").model_dump(mode="json")
        return config

    @property
    def agent_target(self) -> str:
        return str(self.algo["_target_"])

    @property
    def agent_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.algo.items() if key not in ("name", "_target_")}

    @property
    def n_envs(self) -> int:
        """How many environments step together, and so the steps that a run takes at a time."""
        return int(self.agent_settings.get("n_envs", 1))

    @property
    def rules(self) -> list[RuleSettings]:
        return rules_in(self.adapt)

    @property
    def uses_detector(self) -> bool:
        return self.log.alarms or any(rule.trigger == "detector" for rule in self.rules)

    @property
    def adapts_itself(self) -> bool:
        return [rule.response for rule in self.rules] == ["auto"]

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.regime, stream_seed(self.seed, "regime"))

    def differences(self, stored: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
        """Where a stored config describes another run: its value and ours, by dotted key."""
        theirs, ours = identity_settings(stored), identity_settings(self.values())
        if ours.get("algo.schedule_steps") is None:
            # Left open, it is whatever the first launch made it.
            theirs.pop("algo.schedule_steps", None)
        pairs = {key: (theirs.get(key), ours.get(key)) for key in sorted(theirs.keys() | ours.keys())}
        return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}

    def values(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
