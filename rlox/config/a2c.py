"""`rlox.A2CConfig`: A2C's settings as an object, with the defaults of `conf/`."""

from typing import Any

from omegaconf import OmegaConf

from rlox.agents.batch.settings import A2CSettings
from rlox.config.compose import CONF


def default_settings(algo: str) -> dict[str, Any]:
    """The settings in `conf/algo/{algo}.yaml`, on the CPU."""
    values: Any = OmegaConf.to_container(OmegaConf.load(CONF / "algo" / f"{algo}.yaml"))
    return {key: value for key, value in values.items() if key not in ("name", "_target_")} | {
        "device": "cpu"
    }


class A2CConfig(A2CSettings):
    """A2C's settings, for `Trainer("a2c", config=...)`. Those that are not given take their defaults."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**dict(A2CSettings.checked(default_settings("a2c") | settings)))
        if "device" not in settings:
            # Leave it to the run's own `device`.
            self.model_fields_set.discard("device")
