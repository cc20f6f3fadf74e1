"""The settings of a run, checked before anything is built."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue

from rlox.agents.catalogue import SETTINGS_MODELS
from rlox.config.identity import identity_settings
from rlox.errors import RloxError
from rlox.settings import Count, NonNegative, Settings, Whole

# `run_dir=2027` and `wandb.name=1` are names, though Hydra reads them as numbers.
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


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
    cache_dir: Text
    allow_code_change: bool
    log: LogSettings
    wandb: WandbSettings
    # `name`, `_target_`, and the keyword arguments of that class.
    algo: dict[str, JsonValue]
    env: EnvSettings

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """Check a resolved config. Equal settings come out equal, however they were spelt."""
        config = cls.checked(values)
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
