"""Making the environments that a config describes."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym

from rlox.config.schema import RunConfig
from rlox.envs.make import make_env
from rlox.envs.task import Task
from rlox.errors import RloxError
from rlox.run.seeds import stream_seed

EnvFactory = Callable[..., gym.Env]


class World:
    def __init__(self, config: RunConfig, factory: EnvFactory | None, keep_images: bool) -> None:
        self._config = config
        self._factory = factory
        self._keep_images = keep_images

    def training_task(self, index: int = 0) -> Task:
        """The task of the `index`-th parallel environment."""
        return self._task(self._nominal_env(), stream_seed(self._config.seed, "env", index))

    def side_task(self, seed: int, **kwargs: Any) -> Task:
        """A task of its own, for evaluation."""
        return self._task(self._nominal_env(**kwargs), seed)

    def _nominal_env(self, **kwargs: Any) -> gym.Env:
        settings = self._config.env
        if self._factory is None:
            if settings.id is None:
                raise RloxError(f"This run's environment came from {settings.factory}. Pass that as `env`.")
            return make_env(settings.id, settings.kwargs | kwargs)
        env = self._factory(**settings.kwargs)
        if not isinstance(env, gym.Env):
            raise RloxError(f"The environment factory returned a {type(env).__name__}, not a gymnasium.Env.")
        return env

    def _task(self, env: gym.Env, seed: int) -> Task:
        return Task(env, seed, self._config.env.action_map, self._keep_images)
