"""The MuJoCo simulator behind a Gymnasium or dm_control environment."""

import ctypes
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache, cached_property
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from numba import types

from rlox.jit import light_kernel
from rlox.state import equal

# Larger arrays are meshes and textures.
_MAX_FIELD_SIZE = 50_000
_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
# Computed from the state one physics step ago. Tasks such as Ant read them before they step.
_DERIVED = (
    *("xpos", "xquat", "xmat", "xipos", "ximat", "geom_xpos", "geom_xmat", "site_xpos", "site_xmat"),
    *("subtree_com", "cinert", "cvel", "cfrc_ext", "qacc", "qfrc_actuator", "sensordata"),
)


class Physics:
    """An environment's model and data, and exact snapshots of both."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, is_dm_control: bool) -> None:
        self.model = model
        self.data = data
        self._is_dm_control = is_dm_control
        self._nominal = self.model_values()

    @classmethod
    def find(cls, env: gym.Env) -> "Physics | None":
        if (inner := dm_control_env(env)) is not None:
            return cls(inner.physics.model.ptr, inner.physics.data.ptr, is_dm_control=True)
        attributes = vars(env.unwrapped)
        model, data = attributes.get("model"), attributes.get("data")
        if isinstance(model, mujoco.MjModel) and isinstance(data, mujoco.MjData):
            return cls(model, data, is_dm_control=False)
        return None

    def blow_ups(self) -> np.ndarray:
        """A live view of how often the simulation has blown up, after which MuJoCo resets it and goes on."""
        kinds = mujoco.mjtWarning
        return self.data.warning.number[int(kinds.mjWARN_BADQPOS) : int(kinds.mjWARN_BADQACC) + 1]

    @cached_property
    def fingerprint(self) -> int:
        """Tells the model as it was compiled from that of an edited file."""
        return zlib.crc32(b"".join(np.asarray(value).tobytes() for value in self._nominal.values()))

    def model_values(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """A copy of the model's numbers, by name."""
        return {
            name: copy(getattr(*self._fields[name])) for name in (self._fields if names is None else names)
        }

    def set_model_values(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            setattr(*self._fields[name], value)

    def recompute_constants(self) -> None:
        """What MuJoCo derives from the masses. On the live data, this would teleport the robot."""
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))

    def get_state(self) -> dict[str, Any]:
        integration = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION))
        mujoco.mj_getState(self.model, self.data, integration, _INTEGRATION)
        return {
            "integration": integration,
            "derived": {name: getattr(self.data, name).copy() for name in _DERIVED},
            # Tasks keep targets and random draws in the model.
            "edits": self._edits(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.set_model_values({name: self._nominal[name] for name in self._edits()} | state["edits"])
        mujoco.mj_setState(self.model, self.data, state["integration"], _INTEGRATION)
        if self._is_dm_control:
            # dm_control ends each of its steps with the first half of the next.
            mujoco.mj_step1(self.model, self.data)
        for name, values in state["derived"].items():
            getattr(self.data, name)[...] = values

    def _edits(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.model_values().items()
            if not equal(value, self._nominal[name])
        }

    @cached_property
    def _fields(self) -> dict[str, tuple[Any, str]]:
        owners = {"": self.model, "opt.": self.model.opt, "stat.": self.model.stat}
        return {
            prefix + name: (owner, name)
            for prefix, owner in owners.items()
            for name in dir(owner)
            if not name.startswith("_") and _is_editable(getattr(owner, name), owner is not self.model)
        }


def _is_editable(value: Any, is_option: bool) -> bool:
    # The model's own scalars are its sizes.
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf" and 0 < value.size <= _MAX_FIELD_SIZE
    return is_option and type(value) in (int, float)


def dm_control_env(env: gym.Env) -> Any:
    """The dm_control environment under Shimmy's adapter, or None."""
    inner = vars(env.unwrapped).get("_env")
    return inner if type(inner).__module__ == "dm_control.rl.control" else None


@contextmanager
def mujoco_warnings_to_stderr() -> Iterator[None]:
    """MuJoCo would otherwise drop a log file in the working folder."""
    previous = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(_warn)
    try:
        yield
    finally:
        mujoco.set_mju_user_warning(previous)


def _warn(message: str) -> None:
    # The stock models use deprecated attributes, which no user can mend.
    if "deprecated" not in message:
        print(f"MuJoCo: {message}", file=sys.stderr)


@contextmanager
def mujoco_profiler_off() -> Iterator[None]:
    """MuJoCo times its own stages for `data.timer`, which takes a sixth of a HalfCheetah step.

    No physics depends on it. A clock that the user has installed stays.
    """
    previous = mujoco.get_mjcb_time()
    mujoco.set_mjcb_time(previous or _stopped_clock())
    try:
        yield
    finally:
        mujoco.set_mjcb_time(previous)


@cache
def _stopped_clock() -> Any:
    """A C function, since the bindings take None to mean their own clock."""
    compiled: Any = types.CompileResultWAP(_zero.get_compile_result(types.float64()))
    return ctypes.CFUNCTYPE(ctypes.c_double)(compiled.address)


@light_kernel
def _zero() -> float:
    return 0.0
