"""Regimes for people with their own agents."""

from pathlib import Path
from typing import Any

import gymnasium as gym

from rlox.config.arguments import plain_setting
from rlox.config.compose import compose, resolve
from rlox.config.groups import checked_regime
from rlox.envs.physics import mujoco_warnings_to_stderr
from rlox.regimes.build import wrap
from rlox.regimes.schedule import Schedule
from rlox.regimes.wrapper import RegimeWrapper
from rlox.seeding import stream_seed


def with_regime(
    env: gym.Env,
    regime: str | None = None,
    *,
    seed: int = 0,
    config_dir: str | Path | None = None,
    **settings: Any,
) -> RegimeWrapper:
    """`env` under an option of the `regime` group, as in `with_regime(env, "mass", size=2, first=10_000)`.

    `seed` draws the jitter. Sensor noise follows the seed of `reset`.
    """
    values = resolve(compose([f"regime='{regime}'"], config_dir))["regime"] if regime else {}
    checked = checked_regime(values | plain_setting(settings))
    with mujoco_warnings_to_stderr():
        return wrap(env, checked, Schedule(checked, stream_seed(seed, "regime")))
