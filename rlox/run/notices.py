"""Settings that are allowed, as controls or for a run that will be extended, but do nothing in this run."""

from collections.abc import Iterator

from rlox.config.groups import changed_keys
from rlox.config.schema import RunConfig


def idle_settings(config: RunConfig, until: int) -> Iterator[str]:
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
