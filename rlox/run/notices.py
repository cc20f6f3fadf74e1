"""What a run allows, but its user may not expect."""

import sys
from collections.abc import Iterator

import numpy as np

from rlox.config.groups import changed_keys
from rlox.config.schema import RunConfig
from rlox.run.callback import Callback
from rlox.run.experiment import Experiment

_LARGE_INPUT = 1e4


def idle_settings(config: RunConfig, until: int) -> Iterator[str]:
    """Those that make sense as controls, or for a run that will be extended, but do nothing in this one."""
    regime, change = config.regime, config.schedule.next_change(0)
    if change and change.step >= until:
        yield f"No shift falls in these {until} steps: the first is at {change.step} (regime.first)."
    if unvisited := sorted(regime.regimes.keys() - set(regime.pattern)):
        yield f"regime.pattern={regime.pattern} never comes to {', '.join(unvisited)}."
    if not regime.regimes and (keys := changed_keys("regime", regime.model_dump(exclude={"pattern"}))):
        yield f"With no shift chosen, as in regime=mass, this does nothing: {', '.join(keys)}."
    if not config.rules and (keys := changed_keys("adapt", config.adapt)):
        yield f"With no response chosen, as in adapt=reset, this does nothing: {', '.join(keys)}."
    if change is None and any(rule.trigger == "oracle" for rule in config.rules):
        yield "The oracle never fires in a run with no shift. adapt.trigger=at fires without one."
    if "n_envs" in config.algo:
        steps = until + -until % config.n_envs
        if (warm_up := _count(config, "learning_starts")) >= steps:
            yield f"The agent learns nothing in these {steps} steps: algo.learning_starts is {warm_up}."
        if (rollout := _count(config, "n_steps") * config.n_envs) > steps:
            yield f"The agent learns nothing in these {steps} steps: algo.n_steps * algo.n_envs is {rollout}."


def _count(config: RunConfig, key: str) -> int:
    value = config.algo.get(key)
    return value if isinstance(value, int) else 0


class LargeInputNotice(Callback):
    """One huge entry saturates a network that reads it as it is. The run then goes on, and learns nothing."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def on_pause(self, step: int) -> None:
        experiment = self._experiment
        config, obs = experiment.config, experiment.stream.obs
        # A streaming agent's `obs` is what it sees. PPO standardises its own later.
        if step > config.n_envs or obs is None or getattr(experiment.agent, "obs_norm", None):
            return
        sizes = np.abs(obs).reshape(config.n_envs, -1).max(axis=0)
        if sizes.max() > _LARGE_INPUT:
            print(
                f"Entry {sizes.argmax()} of the observation has the size {sizes.max():.3g}, and "
                f"{config.algo['name']} reads it as it is, which may keep it from learning. Scale it in a wrapper.",
                file=sys.stderr,
            )
