"""Making the environments that a config describes."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium.spaces import Box

from rlox.config.schema import RunConfig
from rlox.envs.make import make_env
from rlox.envs.task import Task
from rlox.errors import RloxError, unknown_choice
from rlox.regimes.build import wrap
from rlox.regimes.schedule import Schedule
from rlox.regimes.shift import Nominal
from rlox.regimes.wrapper import RegimeWrapper
from rlox.run.global_generators import GlobalGenerators
from rlox.seeding import stream_seed

EnvFactory = Callable[..., gym.Env]


class World:
    def __init__(
        self, config: RunConfig, factory: EnvFactory | None, keep_images: bool, fit_narrow_box: bool
    ) -> None:
        self.config = config
        self.regime_labels = ["A", *config.regime.regimes]
        self._factory = factory
        self._keep_images = keep_images
        self._fit_narrow_box = fit_narrow_box
        self._in_training: list[gym.Env] = []
        self._nominal = Nominal(self._nominal_env, lambda: GlobalGenerators(0).in_use())

    def training_task(self, index: int = 0) -> Task:
        """The task of the `index`-th parallel environment."""
        config, env = self.config, self._nominal_env()
        if config.regime.regimes:
            env = self._under_regimes(env, config.regime.pattern, config.n_envs)
        self._in_training.append(env)
        return self._task(env, stream_seed(config.seed, "env", index))

    def side_task(self, seed: int, label: str, for_agent: bool = True, **kwargs: Any) -> Task:
        """A task of its own that stays in one regime, for evaluation.

        One that is not `for_agent` takes actions as the config says, whichever the algorithm.
        """
        if label not in self.regime_labels:
            raise unknown_choice("regime", label, self.regime_labels)
        env = self._nominal_env(**kwargs)
        return self._task(
            self._under_regimes(env, label) if self.config.regime.regimes else env, seed, for_agent
        )

    def set_clock(self, step: int) -> None:
        for env in self._in_training:
            if isinstance(env, RegimeWrapper):
                env.set_clock(step)

    def _under_regimes(self, env: gym.Env, pattern: str, stride: int = 1) -> RegimeWrapper:
        regime, seed = self.config.regime.model_copy(update={"pattern": pattern}), self.config.schedule.seed
        # What a shift draws as it is built must not move the run, which is the trunk's until the shift.
        with GlobalGenerators(seed).in_use():
            return wrap(env, regime, Schedule(regime, seed), self._nominal, stride)

    def _nominal_env(self, **kwargs: Any) -> gym.Env:
        settings = self.config.env
        if self._factory is None:
            if settings.id is None:
                raise RloxError(f"This run's environment came from {settings.factory}. Pass that as `env`.")
            return make_env(settings.id, settings.kwargs | kwargs)
        env = self._factory(**settings.kwargs)
        if not isinstance(env, gym.Env):
            raise RloxError(f"The environment factory returned a {type(env).__name__}, not a gymnasium.Env.")
        if any(env.unwrapped is other.unwrapped for other in self._in_training):
            raise RloxError(
                "The factory should make a new environment each time, but gave the one in training."
            )
        return env

    def _task(self, env: gym.Env, seed: int, for_agent: bool = True) -> Task:
        fit = for_agent and self._fit_narrow_box and _is_narrow(env.action_space)
        return Task(env, seed, "affine" if fit else self.config.env.action_map, self._keep_images)


def _is_narrow(space: gym.Space) -> bool:
    return isinstance(space, Box) and bool((space.low >= -1).all() and (space.high <= 1).all())
