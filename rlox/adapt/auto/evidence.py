"""What a stretch of steps leaves behind: means and covariances, and no transition."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.adapt.auto.units import Units
from rlox.adapt.detector import sample_entries
from rlox.jit import light_kernel
from rlox.state import Stateful
from rlox.stats.statistics import welford

# Of the observation, and of a discrete action. The work of a step grows with the square of this.
_MOST_JOINT_ENTRIES = 48
# Longer episodes count as this long, since a stretch may be too short to tell.
_LONGEST_EPISODE = 1000
# Rows of `Recorder`'s array by entry, and its counts.
_MEAN, _VARIANCE, _START_MEAN, _START_VARIANCE, _LAST_OBS = range(5)
_STEPS, _STARTS = range(2)


class Moments(NamedTuple):
    """`spread` is a covariance matrix, or the variances alone."""

    weight: float
    mean: np.ndarray
    spread: np.ndarray

    def scaled(self, gain: np.ndarray, offset: np.ndarray) -> "Moments":
        return Moments(self.weight, gain * self.mean + offset, self._square(gain) * self.spread)

    def merged(self, newer: "Moments", most: float = np.inf) -> "Moments":
        """The older samples give way where the weight would pass `most`."""
        weight = max(newer.weight, min(self.weight + newer.weight, most))
        share, move = newer.weight / max(weight, 1), newer.mean - self.mean
        spread = (1 - share) * (self.spread + share * self._square(move)) + share * newer.spread
        return Moments(weight, self.mean + share * move, spread)

    def _square(self, vector: np.ndarray) -> np.ndarray:
        return np.outer(vector, vector) if self.spread.ndim == 2 else vector**2


class Layout:
    """The joint vector of a step: [obs, |action|^2, action, next_obs, reward], with some `entries` of each obs."""

    def __init__(self, obs_size: int, action_space: Box | Discrete, rng: np.random.Generator) -> None:
        self.obs_size = obs_size
        self.entries = sample_entries(obs_size, _MOST_JOINT_ENTRIES, rng)
        self.is_discrete = isinstance(action_space, Discrete)
        entries = len(self.entries)
        # One discrete action is the yardstick for the others. With a column of its own, no effect could be told.
        self.action_size = (
            min(max(int(action_space.n) - 1, 1), _MOST_JOINT_ENTRIES)
            if isinstance(action_space, Discrete)
            else action_space.shape[0]
        )
        self.inputs = entries + 1 + self.action_size
        self.size = self.inputs + entries + 1
        self.obs, self.action = slice(entries), slice(entries + 1, self.inputs)
        self.next_obs = slice(self.inputs, self.size - 1)

    def joint(self, by_entry: np.ndarray, effort: float, action: Any, reward: float) -> np.ndarray:
        seen = by_entry[self.entries]
        return np.concatenate([seen, [effort], np.broadcast_to(action, self.action_size), seen, [reward]])


class Evidence(NamedTuple):
    steps: Moments
    # Each entry of the observation, over all steps and at the starts of episodes.
    entries: Moments
    starts: Moments
    # The share of the steps that began an episode.
    start_rate: float

    @property
    def length(self) -> float:
        return self.steps.weight

    @property
    def episode_steps(self) -> float:
        return 1 / max(self.start_rate, 1 / _LONGEST_EPISODE)

    def in_units(self, units: Units, layout: Layout) -> "Evidence":
        gain, offset, signs, reward_gain = units
        steps = self.steps.scaled(layout.joint(gain, 1, signs, reward_gain), layout.joint(offset, 0, 0, 0))
        return Evidence(
            steps, self.entries.scaled(gain, offset), self.starts.scaled(gain, offset), self.start_rate
        )


def joined(older: Evidence | None, newer: Evidence, most_steps: float = np.inf) -> Evidence:
    """No policy has a say in the starts, so they do not go out of date as the agent learns."""
    if older is None:
        return newer
    steps = older.steps.merged(newer.steps, most_steps)
    return Evidence(
        steps,
        older.entries.merged(newer.entries, most_steps),
        older.starts.merged(newer.starts),
        older.start_rate + (newer.start_rate - older.start_rate) * newer.length / max(steps.weight, 1),
    )


class Recorder(Stateful):
    def __init__(self, layout: Layout) -> None:
        self._entries = layout.entries
        self._one_hot = np.eye(layout.action_size + 1, layout.action_size) if layout.is_discrete else None
        # The square of a one-hot action says nothing new.
        self._effort_weight = float(not layout.is_discrete)
        self._counts = np.zeros(_STARTS + 1)
        self._by_entry = np.zeros((_LAST_OBS + 1, layout.obs_size))
        # The covariances' sums, and below them the mean and the newest vector.
        self._joint = np.zeros((layout.size + 2, layout.size))

    def add(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray) -> None:
        if self._one_hot is not None:
            action = self._one_hot[min(int(action), len(self._one_hot) - 1)]
        elif type(action) is not np.ndarray:
            action = np.asarray(action, np.float32)
        _add(
            obs,
            action,
            reward,
            next_obs,
            self._entries,
            self._effort_weight,
            self._counts,
            self._by_entry,
            self._joint,
        )

    def take(self) -> Evidence:
        """The steps since the last call."""
        (steps, starts), by_entry, joint = self._counts.tolist(), self._by_entry.copy(), self._joint.copy()
        self._counts[:] = self._by_entry[:_LAST_OBS] = self._joint[:] = 0
        return Evidence(
            Moments(steps, joint[-2], joint[:-2] / max(steps, 1)),
            Moments(steps, by_entry[_MEAN], by_entry[_VARIANCE]),
            Moments(starts, by_entry[_START_MEAN], by_entry[_START_VARIANCE]),
            starts / max(steps, 1),
        )


@light_kernel
def _add(
    obs: np.ndarray,
    action: np.ndarray,
    reward: float,
    next_obs: np.ndarray,
    entries: np.ndarray,
    effort_weight: float,
    counts: np.ndarray,
    by_entry: np.ndarray,
    joint: np.ndarray,
) -> None:
    counts[_STEPS] += 1
    share, starts = 1 / counts[_STEPS], False
    for i in range(len(obs)):
        starts |= obs[i] != by_entry[_LAST_OBS, i]
        by_entry[_LAST_OBS, i] = next_obs[i]
        by_entry[_MEAN, i], by_entry[_VARIANCE, i] = welford(
            by_entry[_MEAN, i], by_entry[_VARIANCE, i], obs[i], share
        )
    if starts:
        counts[_STARTS] += 1
        for i in range(len(obs)):
            by_entry[_START_MEAN, i], by_entry[_START_VARIANCE, i] = welford(
                by_entry[_START_MEAN, i], by_entry[_START_VARIANCE, i], obs[i], 1 / counts[_STARTS]
            )

    mean, newest, size, seen = joint[-2], joint[-1], joint.shape[1], len(entries)
    for i, entry in enumerate(entries):
        newest[i], newest[size - 1 - seen + i] = obs[entry], next_obs[entry]
    newest[seen], newest[-1] = 0.0, reward
    for i, command in enumerate(action.flat):
        newest[seen + 1 + i] = min(max(command, -1.0), 1.0)
        newest[seen] += effort_weight * newest[seen + 1 + i] ** 2
    for i in range(size):
        newest[i] -= mean[i]
        mean[i] += share * newest[i]
    for j in range(size):
        value = (1 - share) * newest[j]
        for i in range(size):
            joint[j, i] += value * newest[i]
