"""Shifts of the physics: in a MuJoCo model, or through an environment's named attributes."""

from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv

from rlox.envs.physics import Physics
from rlox.errors import RloxError, unknown_choice
from rlox.regimes.edits import attributes_of, is_numeric
from rlox.regimes.shift import Nominal, SizedShift, pick


class _DynamicsShift(SizedShift):
    # The size that changes nothing, which is allowed as a control.
    neutral = 1.0

    def bind(self, env: gym.Env, nominal: Nominal) -> None:
        self._physics = Physics.find(env)
        if self._physics:
            self._nominal_gravity = self._physics.model.opt.gravity.copy()

    def dynamics(self, env: gym.Env) -> None:
        if self._physics is None:
            self._edit_attributes(env)
            return
        model = self._physics.model
        before = self._effect(model)
        self._edit_model(model)
        if self.size != self.neutral and np.allclose(self._effect(model), before, rtol=1e-9, atol=1e-9):
            raise RloxError(self._no_effect(model))

    def _edit_model(self, model: mujoco.MjModel) -> None:
        raise NotImplementedError

    def _edit_attribute(self, value: Any) -> Any:
        return value * self.size

    def _effect(self, model: mujoco.MjModel) -> np.ndarray:
        """The free accelerations in an arbitrary pose, under an arbitrary push."""
        data, rng = mujoco.MjData(model), np.random.default_rng(0)
        mujoco.mj_integratePos(model, data.qpos, rng.normal(size=model.nv), 0.1)
        data.qfrc_applied[:] = rng.normal(size=model.nv)
        mujoco.mj_forward(model, data)
        return data.qacc_smooth.copy()

    def _no_effect(self, model: mujoco.MjModel) -> str:
        return "It would not change how this model moves."

    def _bodies(self, model: mujoco.MjModel) -> list[int]:
        if self.targets is None:
            return list(range(model.nbody))
        return pick("body", self.targets, [model.body(index).name for index in range(model.nbody)])

    def _refuse_targets(self) -> None:
        if self.targets is not None:
            raise RloxError("It acts on the whole MuJoCo model, and takes no targets.")

    def _edit_attributes(self, env: gym.Env) -> None:
        attributes = {name: value for name, value in attributes_of(env).items() if is_numeric(value)}
        choices = [name for name in attributes if not name.startswith("_")]
        if self.targets is None:
            raise RloxError(
                "This is no MuJoCo task, so name the attributes to change, as in regime.targets=[NAME]. "
                f"Choices: {', '.join(choices) or 'none'}."
            )
        for name in dict.fromkeys(map(str, self.targets)):
            if name not in attributes:
                raise unknown_choice("attribute", name, choices)
            value = self._edit_attribute(attributes[name])
            if self.size != self.neutral and np.array_equal(value, attributes[name]):
                raise RloxError(f"It would leave {name} at {value}.")
            setattr(env, name, value if np.ndim(value) else float(value))
        if isinstance(env, CartPoleEnv):
            # CartPole's equations read these, which it works out only once.
            derived = {
                "total_mass": env.masspole + env.masscart,
                "polemass_length": env.masspole * env.length,
            }
            vars(env).update({name: value for name, value in derived.items() if name not in self.targets})


class Mass(_DynamicsShift):
    def _edit_model(self, model: mujoco.MjModel) -> None:
        bodies = self._bodies(model)
        model.body_mass[bodies] *= self.size
        model.body_inertia[bodies] *= self.size


class Friction(_DynamicsShift):
    """Sliding friction. By default every geom's, since a contact takes the larger of its two."""

    def _edit_model(self, model: mujoco.MjModel) -> None:
        geoms = np.isin(model.geom_bodyid, self._bodies(model))
        model.geom_friction[geoms, 0] *= self.size
        model.pair_friction[geoms[model.pair_geom1] | geoms[model.pair_geom2], :2] *= self.size

    def _effect(self, model: mujoco.MjModel) -> np.ndarray:
        """The friction of each contact that can come about."""
        may_touch = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
        bodies = model.body_weldid[model.geom_bodyid]
        rubs = (may_touch | may_touch.T) & (bodies[:, None] != bodies)
        rubs &= np.maximum.outer(model.geom_condim, model.geom_condim) > 1
        friction, priority = model.geom_friction[:, 0], model.geom_priority
        # A geom's friction counts unless the other has a higher priority.
        counted = np.where(priority[:, None] >= priority, friction[:, None], 0)
        return np.concatenate([np.maximum(counted, counted.T)[rubs], model.pair_friction[:, 0]])

    def _no_effect(self, model: mujoco.MjModel) -> str:
        bodies = ", ".join(model.body(index).name for index in range(model.nbody))
        return f"No contact would change: each takes the larger friction of its two geoms. Bodies: {bodies}."


class Gravity(_DynamicsShift):
    def _edit_model(self, model: mujoco.MjModel) -> None:
        self._refuse_targets()
        model.opt.gravity += (self.size - 1) * self._nominal_gravity


class Wind(_DynamicsShift):
    """A steady push along -x on every body, as a share of its weight. To an attribute, `size` is added.

    As a tilt of gravity: `opt.wind` does nothing in a vacuum, and Ant would be charged for an applied force.
    """

    neutral = 0.0

    def _edit_model(self, model: mujoco.MjModel) -> None:
        self._refuse_targets()
        model.opt.gravity[0] -= self.size * np.linalg.norm(self._nominal_gravity)

    def _edit_attribute(self, value: Any) -> Any:
        return value + self.size
