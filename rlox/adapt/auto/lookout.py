"""Raising an alarm, by tests of what no policy can change."""

import numpy as np

from rlox.adapt.auto.evidence import Evidence
from rlox.adapt.auto.laws import Laws
from rlox.state import Stateful

BLOCK_STEPS = 250
STRENGTH_SIGNS = ("actions have less effect", "actions have more effect")
_SIGNS = (
    *STRENGTH_SIGNS,
    "an actuator has lost its effect",
    "the reward's law is broken",
    "episodes start elsewhere",
    "the observation's laws are broken",
)
_STARTS = 4
# A fall changes the actions' effect too, but only until the episode ends. So those signs must last longer.
_PACES = np.array([1 / 3, 1 / 3, 1, 1, 1, 1])
# A block adds at most 1, so it takes two.
_ALARM = 1.5
# The actions' strength may be this far from 1, or this many of its usual deviations, or this many standard errors.
_LEAST_TOLERANCE, _DEVIATIONS, _ERRORS = 0.07, 3.5, 3.0
_USUAL_BLOCKS = 200
_LOST_STRENGTH = 0.4
_BROKEN_REWARD = 8.0
# In standard errors, once this many starts are known.
_MOVED_START, _KNOWN_STARTS = 5.5, 8
_STRAINED = 2.0
# The most that an entry of 0 or 1 can vary. One of many one-hot starts is rare, but no sign of a change.
_BIT_VARIANCE = 0.25
# A fall breaks the laws too. So the misfit must be past this, and this many times the worst that has come to nothing.
_LEAST_MISFIT, _WORST_MISFITS = 25.0, 3.0


class Lookout(Stateful):
    """A CUSUM for each of `_SIGNS`, of a block's statistic over its limit."""

    def __init__(self) -> None:
        self._evidence = np.zeros(len(_SIGNS))
        self._blocks = 0
        self._usual_square = 0.0
        self._worst_misfit = 1.0

    @property
    def is_suspicious(self) -> bool:
        return bool(self._evidence.any())

    @property
    def tolerance(self) -> float:
        """How far the actions' strength may be from 1 in an unchanged world."""
        return max(_LEAST_TOLERANCE, _DEVIATIONS * self._usual_square**0.5)

    def drop_suspicion(self) -> None:
        self._evidence[:] = 0

    def weigh(self, laws: Laws, block: Evidence) -> str | None:
        """Returns the reason for an alarm, if there is one. `block` is in the learner's units."""
        strengths = laws.strengths(block.steps)
        deviation, misfit = strengths.overall - 1, laws.misfit(block.steps)
        tolerance = max(self.tolerance, _ERRORS * strengths.overall_error)
        _, starts = laws.marginals(block)
        precision = np.minimum(starts.precision, np.where(laws.is_binary, 1 / _BIT_VARIANCE, np.inf))
        moves = precision * (block.starts.mean - starts.known.mean) ** 2
        has_start = block.starts.weight and starts.known.weight >= _KNOWN_STARTS
        over_limit = [
            -deviation / tolerance,
            deviation / tolerance,
            2 * strengths.surely_below(_LOST_STRENGTH).any(),
            laws.squares(block.steps)[-1] / misfit / _BROKEN_REWARD,
            np.sqrt(moves.max() * block.starts.weight) / _MOVED_START if has_start else 1,
            misfit / max(_LEAST_MISFIT, _WORST_MISFITS * self._worst_misfit),
        ]
        scores = np.clip((np.nan_to_num(over_limit) - 1) * _PACES, -1, 1)
        # Where episodes are long, a second start is far off. One will do if the laws speak against it too.
        scores[_STARTS] *= 1 + (misfit > _STRAINED)
        self._evidence = np.maximum(0, self._evidence + scores)
        if self._evidence.max() >= _ALARM:
            reason = _SIGNS[self._evidence.argmax()]
            self.drop_suspicion()
            return reason
        if not self.is_suspicious and np.isfinite(deviation + misfit):
            self._blocks = min(self._blocks + 1, _USUAL_BLOCKS)
            self._usual_square += (
                min(deviation * deviation, self.tolerance**2) - self._usual_square
            ) / self._blocks
            self._worst_misfit = max(self._worst_misfit, misfit)
        return None
