"""Linear models of one step of the world, learned from running sums."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rlox.jit import inlined, light_kernel
from rlox.state import Stateful

# Errors below this share of a channel's usual size count for nothing, however exact the model is.
_FINEST_ERROR = 0.01
# Added to the correlations, which one-hot entries and exact laws make singular.
_RIDGE = 1e-4
# An entry whose variance is below this share of its second moment counts as constant.
_CONSTANT = 1e-8
# While the model is young it remembers this share of its life, so that its first rough fits fade.
_YOUNG_MEMORY = 0.25
# What one step can say for or against a law, so that no spike raises an alarm and no lucky guess undoes one.
_EXCESS_RANGE = -1.0, 2.0
# An error counts as at most this many limits towards the usual size, so that a glitch does not blind a channel.
_GLITCH = 30.0
# An error of this many limits jolts its channel.
_JOLT = 3.0
_LEAST_SQUARE, _MOST_SQUARE = (math.exp(2 * bound) for bound in _EXCESS_RANGE)

# A call costs more with each array, so the kernel's vectors are the rows of two.
# Those of `_vectors`, by entry of the joint vector:
_ORIGIN, _LAST_OBS, _START, _JOINT, _RESIDUAL, _MEAN, _PER_SPREAD, _PER_REST = range(8)
# Those of `_channels`: what a step reads or scribbles on, the sums for `refit`, and the sums for `take_block`.
_PER_SCALE, _PER_EFFECT, _PER_LIMIT, _FROM_STATE, _FROM_ACTION, _PULL = range(6)
_SIZE, _MOVED, _CLIPPED_ERROR, _INSIDE = range(6, 10)
_SQUARE, _EXCESS, _EFFECT, _ERROR, _ERROR_EFFECT, _OUTCOME, _OUTCOME_EFFECT, _OVERALL = range(10, 18)
# The row `_OVERALL` is not by channel. Its columns:
_NEARNESS, _JOLTED = range(2)


class Block(NamedTuple):
    """What a few steps came to. The first four fields are means, by channel."""

    # The square of the law's error, times the nearness.
    square: np.ndarray
    # The log of the root of that over its limit, within `_EXCESS_RANGE`.
    excess: np.ndarray
    # The covariance of the forecast's error with the action's forecast effect, both standardised and clipped.
    response: np.ndarray
    # The same with the effect added back to the error. It is negative where the action does the opposite.
    agreement: np.ndarray
    # The mean of 1 / max(1, d^2), where d is the distance of the inputs from the usual ones.
    nearness: float
    # The most channels that one step jolted.
    jolted: int
    # The first observation of the last episode that began among these steps, if one did.
    start: np.ndarray | None


def forgetting(steps: int | np.ndarray, age: int, memory_steps: int) -> np.ndarray:
    """The weight that a running mean of this age gives to its newest `steps` steps."""
    return np.minimum(1.0, steps / min(_YOUNG_MEMORY * age, memory_steps))


class StepModel(Stateful):
    """Predicts each channel, which is the change of one of the observation's `entries` or, last, the reward.

    The joint vector is the inputs [1, obs, |action|^2, action] and then the channels. A channel's *law* is its
    regression on all that precedes it there, which finds what holds in any state, such as position following
    velocity. Its *forecast* uses the inputs alone, under Huber's loss, and so follows the commonest mode of the
    dynamics where least squares would blur that with contacts. `add` only adds to sums, and `refit` learns.
    """

    def __init__(self, entries: np.ndarray, actuators: np.ndarray, memory_steps: int) -> None:
        self._entries, self._actuators, self._memory_steps = entries, actuators, memory_steps
        self.inputs = inputs = len(entries) + len(actuators) + 2
        self.channels = channels = len(entries) + 1
        size = inputs + channels
        self._age = 0
        self._has_started = False
        self._vectors = np.zeros((_PER_REST + 1, size))
        self._channels = np.zeros((_OVERALL + 1, channels))
        # The map from the joint vector to its residuals, transposed, and the sum of its products.
        self._squares = np.stack([np.eye(size), np.zeros((size, size))])
        # The forecast's weights on the inputs' residuals, and the sum of its gradients.
        self._maps = np.zeros((2, inputs, channels))
        self._moments = np.zeros((size, size))
        self._weights = np.zeros((inputs, channels))
        self._scale, self._size, self._moved = np.zeros((3, channels))
        # How far the action explains each channel, from 0 to 1.
        self.driven = np.zeros(channels)

    @property
    def finest_error(self) -> np.ndarray:
        return _FINEST_ERROR * self._size

    @property
    def is_lively(self) -> np.ndarray:
        """Which channels are mostly not 0. Errors in the rest tell where the agent is, not what the world is."""
        return self._moved > 0.5

    def centre_on(self, obs: np.ndarray) -> None:
        """Call with the first observation. It keeps large offsets out of the moments."""
        self._vectors[_ORIGIN : _LAST_OBS + 1, : len(self._entries)] = obs[self._entries]

    def add(self, obs: np.ndarray, action: np.ndarray, reward: float, next_obs: np.ndarray) -> None:
        if _add(
            obs,
            action,
            reward,
            next_obs,
            self._entries,
            self._actuators,
            self._vectors,
            self._channels,
            self._squares,
            self._maps,
        ):
            self._has_started = True

    def set_limits(self, limits: np.ndarray) -> None:
        """Set what `Block.excess` is measured against."""
        self._channels[_PER_LIMIT] = _inverse(limits)

    def take_block(self, steps: int) -> Block:
        square, excess, effect, *with_effect, overall = self._channels[_SQUARE:] / steps
        error, error_effect, outcome, outcome_effect = with_effect
        start = self._vectors[_START, : len(self._entries)].copy() if self._has_started else None
        self._channels[_SQUARE:], self._has_started = 0, False
        response, agreement = error_effect - error * effect, outcome_effect - outcome * effect
        return Block(
            square, excess, response, agreement, overall[_NEARNESS], round(overall[_JOLTED] * steps), start
        )

    def refit(self, steps: int) -> bool:
        """Learn from the last `steps` steps. Returns False if they overflowed, which leaves the model useless."""
        products, gradient, inputs = self._squares[1], self._maps[1], self.inputs
        if not (products[0, 0] > 0 and math.isfinite(products.sum() + gradient.sum())):
            return False
        size, moved, clipped_error, inside = self._channels[_SIZE:_SQUARE] / steps
        self._age += steps
        rate = forgetting(steps, self._age, self._memory_steps)
        self._moments += rate * (products / steps - self._moments)
        self._size += rate * (size - self._size)
        self._moved += rate * (moved - self._moved)
        self._scale = np.maximum(self._scale + rate * (clipped_error - self._scale), self.finest_error)

        residuals, mean, per_spread, rest = _decorrelate(self._moments / self._moments[0, 0])
        self._squares[0], self._vectors[_MEAN:] = residuals.T, (mean, per_spread, _inverse(rest))
        of_inputs = residuals[:inputs, :inputs]
        whitener = of_inputs * self._vectors[_PER_REST, :inputs, None]
        # A Newton step: Huber's loss curves only where the error is inside the scale.
        curvature = self._moments[0, 0] * np.maximum(inside, 0.5)
        self._weights += whitener.T @ (whitener @ gradient) * (rate / steps / curvature)
        self._maps[0] = lapack.dtrtri(of_inputs, lower=True)[0].T @ self._weights

        # The action is the last input, so its residual is what the observation does not foretell.
        action = slice(inputs - len(self._actuators), inputs)
        effect = np.sqrt(rest[action] ** 2 @ self._maps[0, action] ** 2)
        self.driven = self.is_lively * (effect * _inverse(np.hypot(effect, self._scale))) ** 2
        self._channels[_PER_SCALE], self._channels[_PER_EFFECT] = _inverse(self._scale), _inverse(effect)
        products[:] = gradient[:] = self._channels[_SIZE:_SQUARE] = 0
        return True


def _inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, and 0 where there is no size to speak of."""
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 1e-150)


def _decorrelate(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The triangular map that takes from each entry its regression on those before it.

    Also each entry's mean, the inverse of its spread, and the spread of what that map leaves of it.
    Entry 0 is the constant 1, and stays so. Other constant entries only lose their mean, and have no spread.
    """
    mean, second = moments[0], moments.diagonal()
    variance = second - mean**2
    spread = np.sqrt(np.where(variance > _CONSTANT * second, variance, 0))
    per_spread = _inverse(spread)
    correlation = (moments - mean[:, None] * mean) * per_spread[:, None] * per_spread
    np.fill_diagonal(correlation, 1 + _RIDGE)
    root = np.linalg.cholesky(correlation)
    rest = spread * root.diagonal()
    residuals = lapack.dtrtri(root, lower=True)[0] * rest[:, None] * per_spread
    np.fill_diagonal(residuals, 1)
    residuals[1:, 0], rest[0] = -residuals[1:] @ mean, 1
    return residuals, mean, per_spread, rest


@inlined
def _clip(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@inlined
def _z_score(vectors: np.ndarray, i: int) -> float:
    return (vectors[_JOINT, i] - vectors[_MEAN, i]) * vectors[_PER_SPREAD, i]


@inlined
def _excess(square: float) -> float:
    return math.log(min(square, _MOST_SQUARE)) / 2 if square > _LEAST_SQUARE else _EXCESS_RANGE[0]


@light_kernel
def _add(
    obs: np.ndarray,
    action: np.ndarray,
    reward: float,
    next_obs: np.ndarray,
    entries: np.ndarray,
    actuators: np.ndarray,
    vectors: np.ndarray,
    channels: np.ndarray,
    squares: np.ndarray,
    maps: np.ndarray,
) -> bool:
    """Add one step to the sums. Returns whether it began an episode: `obs` is not the last `next_obs`."""
    joint, residual = vectors[_JOINT], vectors[_RESIDUAL]
    size, first_action, inputs, width = len(joint), len(entries) + 2, maps.shape[1], maps.shape[2]
    starts, effort = False, 0.0
    for i, entry in enumerate(entries):
        joint[1 + i], joint[inputs + i] = obs[entry] - vectors[_ORIGIN, i], next_obs[entry] - obs[entry]
        starts |= obs[entry] != vectors[_LAST_OBS, i]
        vectors[_LAST_OBS, i] = next_obs[entry]
    if starts:
        for i, entry in enumerate(entries):
            vectors[_START, i] = obs[entry]
    for i, actuator in enumerate(actuators):
        joint[first_action + i] = command = _clip(action.flat[actuator], 1.0)
        effort += command * command
    joint[0], joint[first_action - 1], joint[-1] = 1.0, effort, reward

    residual[:] = 0.0
    for j in range(size):
        value = joint[j]
        for i in range(size):
            residual[i] += squares[0, j, i] * value
    plain_square = input_square = joint_square = 0.0
    for i in range(size):
        square = (residual[i] * vectors[_PER_REST, i]) ** 2
        if i < inputs:
            plain_square += _z_score(vectors, i) ** 2
            input_square += square
        joint_square += square
    # A linear model errs in proportion to how far it extrapolates, and that is no news about the world.
    # Mahalanobis's distance alone would excuse too much, since a steady gait ties the inputs tightly together.
    nearness = 1 / max(1.0, math.sqrt(plain_square * input_square) / inputs)
    channels[_OVERALL, _NEARNESS] += nearness
    # However odd a step is, it teaches little more than any other.
    weight = 1 / max(1.0, joint_square / (2 * size))

    channels[_FROM_STATE : _FROM_ACTION + 1] = 0.0
    for j in range(inputs):
        value, row = residual[j], _FROM_STATE if j < first_action else _FROM_ACTION
        for i in range(width):
            channels[row, i] += maps[0, j, i] * value
    jolted = 0
    for i in range(width):
        target = joint[inputs + i]
        error = target - channels[_FROM_STATE, i] - channels[_FROM_ACTION, i]
        scaled = error * channels[_PER_SCALE, i]
        channels[_PULL, i] = weight * error / max(1.0, abs(scaled))
        channels[_SIZE, i] += weight * abs(target)
        channels[_CLIPPED_ERROR, i] += abs(error) / max(1.0, abs(scaled) / 2)
        channels[_INSIDE, i] += abs(scaled) <= 1
        # An entry that sticks or a reward that stays away is something that the agent can bring about.
        moved = target != 0
        channels[_MOVED, i] += moved
        # One entry far out, such as a contact force, hardly moves the distance, but excuses its own channel.
        own_square = _z_score(vectors, 1 + i) ** 2 / 4 if i < len(entries) else 0.0
        square = residual[inputs + i] ** 2 * nearness / max(1.0, own_square * nearness)
        over_limit = square * channels[_PER_LIMIT, i] ** 2
        channels[_SQUARE, i] += square / max(1.0, over_limit / _GLITCH**2)
        jolted += moved and over_limit > _JOLT**2
        channels[_EXCESS, i] += _excess(over_limit * moved)
        effect = _clip(channels[_FROM_ACTION, i] * channels[_PER_EFFECT, i], 2.0)
        outcome = moved * _clip(scaled + channels[_FROM_ACTION, i] * channels[_PER_SCALE, i], 1.0)
        scaled = moved * _clip(scaled, 1.0)
        channels[_EFFECT, i] += effect
        channels[_ERROR, i] += scaled
        channels[_ERROR_EFFECT, i] += scaled * effect
        channels[_OUTCOME, i] += outcome
        channels[_OUTCOME_EFFECT, i] += outcome * effect
    channels[_OVERALL, _JOLTED] = max(channels[_OVERALL, _JOLTED], jolted)

    for j in range(size):
        value = weight * joint[j]
        for i in range(size):
            squares[1, j, i] += value * joint[i]
    for j in range(inputs):
        value = joint[j]
        for i in range(width):
            maps[1, j, i] += value * channels[_PULL, i]
    return starts
