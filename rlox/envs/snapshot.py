"""Saving an environment, with its wrappers, in mid-episode."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
from gymnasium.envs.mujoco import MujocoEnv

from rlox.envs.physics import Physics, dm_control_env
from rlox.state import get_attributes, get_generator, set_attributes, set_generator

# Gymnasium's records of how a layer was made, which a layer that is made again may well differ in.
_SKIPPED = {
    *("metadata", "_metadata", "spec", "_cached_spec", "_saved_kwargs", "_ezpickle_args", "_ezpickle_kwargs"),
    *("render_mode", "render_kwargs", "fullpath"),
}


class Snapshots:
    """A layer with `get_state()` and `set_state(state)` is saved through them, any other by its attributes."""

    def __init__(self, env: gym.Env) -> None:
        self.physics = Physics.find(env)
        self._env = env
        # By name, so that a state can move between stacks that differ by a wrapper.
        self._layers: dict[str, Any] = {}
        for layer in _inside_out(env):
            name = type(layer).__name__
            while name in self._layers:
                name += "+"
            self._layers[name] = layer

    def get_state(self) -> dict[str, Any]:
        return {
            "physics": self.physics and self.physics.get_state(),
            "generator": get_generator(self._env.unwrapped.np_random),
            "layers": {
                name: layer.get_state() if _saves_itself(layer) else get_attributes(layer, _SKIPPED)
                for name, layer in self._layers.items()
            },
        }

    def set_state(self, state: dict[str, Any]) -> None:
        if self.physics:
            self.physics.set_state(state["physics"])
        set_generator(self._env.unwrapped.np_random, state["generator"])
        for name, layer in self._layers.items():
            if name not in state["layers"]:
                continue
            if _saves_itself(layer):
                layer.set_state(state["layers"][name])
            else:
                set_attributes(layer, state["layers"][name])


def _inside_out(env: gym.Env) -> Iterator[Any]:
    if isinstance(env, gym.Wrapper):
        yield from _inside_out(env.env)
    elif (inner := dm_control_env(env)) is not None:
        yield from (inner.task, inner)
    yield env


def _saves_itself(layer: Any) -> bool:
    # MujocoEnv's own `set_state` takes positions and velocities.
    setter = getattr(type(layer), "set_state", MujocoEnv.set_state)
    return hasattr(type(layer), "get_state") and setter is not MujocoEnv.set_state
