"""From a regime's settings to its wrapper."""

import gymnasium as gym

from rlox.regimes.schedule import Schedule
from rlox.regimes.settings import RegimeSettings, shift_class_and_settings
from rlox.regimes.shift import Nominal, Shift
from rlox.regimes.wrapper import RegimeWrapper
from rlox.targets import construct, find_class


def wrap(
    env: gym.Env,
    settings: RegimeSettings,
    schedule: Schedule,
    nominal: Nominal | None = None,
    stride: int = 1,
) -> RegimeWrapper:
    regimes = {
        label: [
            construct(find_class(target, Shift), **arguments)
            for target, arguments in map(shift_class_and_settings, entries)
        ]
        for label, entries in settings.regimes.items()
    }
    return RegimeWrapper(env, schedule, regimes, nominal, stride)
