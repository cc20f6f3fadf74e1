"""A regime's linear laws, and how well evidence in given units obeys them."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from rlox.adapt.auto.evidence import Evidence, Layout, Moments
from rlox.adapt.auto.units import Units

# No law is taken to be more exact than these shares of its entry's usual change, or of the usual reward.
_FINEST_CHANGE, _FINEST_REWARD = 0.05, 0.02
_RIDGE = 1e-4
# An entry whose variance is below this share of its second moment counts as constant.
_CONSTANT = 1e-18
# The least spread of the starts, as a share of that over all steps.
_FINEST_START = 0.02
# Beside a law, which weighs 1. A policy in the wrong units goes elsewhere, so where it goes says little.
_ENTRY_WEIGHT, _START_WEIGHT, _MOST_STARTS = 0.1, 0.5, 10
# The mean square from which a start's cost grows only as a log. A law's does from 1 on.
_START_KNEE = 9.0
# The mean square past which an entry does not start as it did.
_STRANGE_START = 12.0
# However well an actuator's strength is known, it stands for that of the others only this closely.
_ACTUATOR_SPREAD = 0.1
# An action that varies this little, as a saturated one does, proves nothing by itself in any number of steps.
_FAINTEST_NOISE = 0.02
_SURE = 3.0
# The actions' effects must stand this far above their sampling noise, in mean square. Effects that are only noise
# do not come again, so they would look like lost strength.
_CLEAR_EFFECTS = 4.0


class Marginal(NamedTuple):
    """What each entry of the observation should be like, and was like."""

    weight: float
    knee: float
    known: Moments
    precision: np.ndarray
    seen: Moments

    @property
    def log_weights(self) -> np.ndarray:
        """Of -log(gain) in the cost. An entry that always starts alike would otherwise ask for an endless gain."""
        return self.weight * self.precision * self.known.spread

    def squares(self, gain: np.ndarray | float = 1.0, offset: np.ndarray | float = 0.0) -> np.ndarray:
        error = gain * self.seen.mean + offset - self.known.mean
        return self.precision * (gain**2 * self.seen.spread + error**2)


class Strengths(NamedTuple):
    """Each actuator's effect as a multiple of that in the laws, with its standard error."""

    each: np.ndarray
    errors: np.ndarray
    # What the other inputs leave of each action's spread: the experiment that shows its effect.
    noise: np.ndarray

    def surely_below(self, level: float) -> np.ndarray:
        return self.each + _SURE * np.hypot(self.errors, _FAINTEST_NOISE / self.noise) < level

    @property
    def overall(self) -> float:
        return float(np.average(self.each, weights=1 / (self.errors**2 + _ACTUATOR_SPREAD**2)))

    @property
    def overall_error(self) -> float:
        return float((self.errors**-2).sum() ** -0.5)


def cost(squares: np.ndarray, knee: float = 1.0) -> np.ndarray:
    """A Gaussian's negative log likelihood, whose variance gives way where the mean square is past the knee."""
    return (np.minimum(squares, knee) + knee * np.log(np.maximum(squares / knee, 1))) / 2


class Laws:
    """Each entry of the next observation, and then the reward, regressed on all before it in the joint vector.

    `errors @ (joint - mean)` are those regressions' errors, each with a mean square of at most 1 in the regime.
    """

    def __init__(self, known: Evidence, layout: Layout) -> None:
        self.known, self.layout = known, layout
        _, self.mean, covariance = known.steps
        variance = covariance.diagonal()
        self.is_binary = np.isclose(
            known.entries.spread, known.entries.mean * (1 - known.entries.mean), 1e-9, 0
        )
        self.varies = known.entries.spread > _CONSTANT * known.entries.mean**2
        change = variance[layout.obs] + variance[layout.next_obs]
        change -= 2 * covariance[layout.obs, layout.next_obs].diagonal()
        floor = _RIDGE * variance
        floor[layout.next_obs] += _FINEST_CHANGE**2 * np.abs(change)
        floor[-1] = _FINEST_REWARD**2 * (variance[-1] + self.mean[-1] ** 2)
        is_used = layout.joint(self.varies, 1, 1, 1).astype(bool) & (floor > 0)
        root = np.linalg.cholesky((covariance + np.diag(floor))[np.ix_(is_used, is_used)])
        errors = np.zeros_like(covariance)
        errors[np.ix_(is_used, is_used)] = solve_triangular(root, np.eye(len(root)), lower=True)
        self.errors = errors[layout.inputs :]
        self._reward_weights = -errors[-1, :-1] / (errors[-1, -1] or 1)
        sharpness = errors.diagonal()[layout.inputs :]
        self.is_tested = sharpness > 0
        self._vagueness = -np.log(np.where(self.is_tested, sharpness, 1))
        # The actions' columns of the root are what the observation leaves of them, made uncorrelated.
        is_action = layout.joint(np.zeros(layout.obs_size), 0, 1, 0).astype(bool) & is_used
        shown = self.errors[:-1, is_action] @ root[np.ix_(is_action[is_used], is_action[is_used])]
        squares = known.length * (shown**2).sum()
        self._clarity = squares / max(1, is_action.sum() * self.is_tested[:-1].sum())

    def squares(self, steps: Moments) -> np.ndarray:
        """The mean square of each law's error."""
        errors = self.errors
        return ((errors @ steps.spread) * errors).sum(axis=1) + (errors @ (steps.mean - self.mean)) ** 2

    def score(self, steps: Moments) -> float:
        """Lower is likelier, also between regimes. Errors below the usual earn nothing, since a stall has those."""
        return float((cost(np.maximum(self.squares(steps), 1)) + self._vagueness).sum())

    def misfit(self, steps: Moments) -> float:
        """The geometric mean of the observation's laws' mean squares, each taken as at least 1."""
        logs = np.log(np.maximum(self.squares(steps)[:-1], 1))
        return float(np.exp(logs.sum() / max(1, self.is_tested[:-1].sum())))

    def marginals(self, seen: Evidence) -> list[Marginal]:
        entries, starts = self.known.entries, self.known.starts
        variance = np.where(self.varies, entries.spread, np.inf)
        start_weight = _START_WEIGHT * min(seen.starts.weight, starts.weight / 4, _MOST_STARTS)
        start_precision = 1 / (starts.spread + _FINEST_START**2 * variance)
        return [
            Marginal(_ENTRY_WEIGHT, 1.0, entries, 1 / variance, seen.entries),
            Marginal(start_weight, _START_KNEE, starts, start_precision, seen.starts),
        ]

    def strengths(self, steps: Moments) -> Strengths:
        """The effects are regressed afresh, so neither an offset nor another gait disturbs them much."""
        layout, inputs = self.layout, slice(self.layout.inputs)
        if self._clarity < _CLEAR_EFFECTS:
            ones = np.ones(layout.action_size)
            return Strengths(ones, ones, ones)
        expected, outcomes = -self.errors[:-1, layout.action], self.errors[:-1].copy()
        outcomes[:, inputs] = 0
        variance = steps.spread.diagonal()[inputs]
        inverse = np.linalg.inv(steps.spread[inputs, inputs] + np.diag(_RIDGE * variance + (variance == 0)))
        with_inputs = outcomes @ steps.spread[:, inputs]
        effects = with_inputs @ inverse
        unexplained = ((outcomes @ steps.spread) * outcomes).sum(axis=1) - (effects * with_inputs).sum(axis=1)
        weighted = expected / np.maximum(unexplained, 1)[:, None]
        information = np.maximum((weighted * expected).sum(axis=0), 1e-12)
        strengths = (weighted * effects[:, layout.action]).sum(axis=0) / information
        noise = np.sqrt(np.maximum((variance > 0) / inverse.diagonal(), 1e-12))[layout.action]
        return Strengths(strengths, 1 / (np.sqrt(information * steps.weight) * noise), noise)

    def strength(self, seen: Evidence, units: Units) -> float:
        """That of all actuators together, from what was `seen` in the world's units."""
        return self.strengths(seen.in_units(units, self.layout).steps).overall

    def expected_reward(self, steps: Moments) -> float:
        return float(self.mean[-1] + self._reward_weights @ (steps.mean - self.mean)[:-1])

    def starts_disagree(self, seen: Evidence) -> bool:
        _, starts = self.marginals(seen)
        return bool(starts.weight and starts.squares().max() > _STRANGE_START)

    def reward_scale(self, steps: Moments) -> float:
        """The reward as a multiple of what its law foretells."""
        forecast, mean = self._reward_weights, self.expected_reward(steps)
        with_reward = forecast @ steps.spread[:-1, -1] + mean * steps.mean[-1]
        with_itself = forecast @ steps.spread[:-1, :-1] @ forecast + mean * mean
        return float(with_reward / with_itself) if with_itself else 1.0
