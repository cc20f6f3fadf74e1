"""Sequential tests that weigh a `StepModel`'s errors, one block of steps at a time.

Each has `weigh`, which returns how far it is on the way to an alarm, so that 1 or more raises one.
"""

import numpy as np

from rlox.adapt.detector_model import Block, StepModel, forgetting
from rlox.adapt.detector_settings import DetectorSettings
from rlox.state import Stateful

BLOCK_STEPS = 50
# A mean over few channels wanders more, since one contact or joint limit moves all of it.
_LONE_CHANNEL_TOLERANCE = 0.5
_DISSENT = 0.3
# Levels of a block's nearness: the forecast is less trusted below the first, and the second marks strange inputs.
_TRUSTED, _STRANGE = 0.2, 0.1
_KNOWN_STARTS = 8
# A contact can turn an action's effect on one channel round for a while, but only weakly.
_REVERSAL_TOLERANCE = 0.25
_BLOCKS_AFTER_JUMP = 3


def _cusum(evidence: np.ndarray, per_step: np.ndarray) -> np.ndarray:
    return np.maximum(0, evidence + BLOCK_STEPS * per_step)


class BrokenLaws(Stateful):
    """By channel: are the law's errors far larger than usual?"""

    def __init__(self, channels: int, settings: DetectorSettings) -> None:
        self._settings = settings
        self.evidence = np.zeros(channels)
        self._usual_square = np.zeros(channels)
        # Errors under suspicion wait here, and become usual only once it is dropped.
        self._held_squares, self._held_blocks = np.zeros((2, channels))

    def weigh(self, block: Block, model: StepModel, age: int, is_armed: bool) -> np.ndarray:
        settings = self._settings
        if is_armed:
            self.evidence = _cusum(self.evidence, block.excess) * model.is_lively
        self._held_squares += block.square
        self._held_blocks += 1
        held = self.evidence > 0
        rate = forgetting(self._held_blocks * BLOCK_STEPS, age, settings.memory_steps) * ~held
        self._usual_square += rate * (self._held_squares / self._held_blocks - self._usual_square)
        self._held_squares *= held
        self._held_blocks *= held
        model.set_limits(settings.error_ratio * np.maximum(np.sqrt(self._usual_square), model.finest_error))
        return self.evidence / settings.error_threshold


class ChangedStrength(Stateful):
    """Over all channels: do the actions do less than forecast, or more?

    Exploration noise is an experiment that the agent runs all the time. Wherever its learning takes it, the
    errors stay nearly uncorrelated with that noise, unless the noise has a new effect.
    """

    def __init__(self, settings: DetectorSettings) -> None:
        self._settings = settings
        self._evidence = np.zeros(2)

    def weigh(self, block: Block, model: StepModel) -> np.ndarray:
        channels = max(1.0, model.driven.sum())
        # Far out, the forecasts of both the action and the channel go astray together, which correlates them.
        trust = min(1.0, block.nearness / _TRUSTED)
        response = trust * (block.response @ model.driven) / channels
        # A new gait or a fall moves a few channels, some of them the other way. A heavier body moves all alike.
        spread = np.sqrt((trust * block.response - response) ** 2 @ model.driven / channels)
        tolerance = self._settings.action_tolerance + _LONE_CHANNEL_TOLERANCE / channels + _DISSENT * spread
        self._evidence = _cusum(self._evidence, np.array([-response - tolerance, response - tolerance]))
        return self._evidence / self._settings.action_threshold


class ReversedEffects(Stateful):
    """By channel: in familiar states, do the actions do the opposite of what is forecast?

    A joint at its limit takes the agreement to 0. Only a reversal takes it well below.
    """

    def __init__(self, channels: int, settings: DetectorSettings) -> None:
        self._settings = settings
        self._evidence = np.zeros(channels)

    def weigh(self, block: Block, model: StepModel) -> np.ndarray:
        against = block.agreement * model.driven * -(block.nearness**2)
        self._evidence = _cusum(self._evidence, against - _REVERSAL_TOLERANCE)
        return self._evidence / self._settings.reversal_threshold


class Jump(Stateful):
    """Did one step break most laws at once, and have the observations been strange ever since?

    The laws excuse errors in strange states, since the agent may have gone there. But it cannot get there in one
    step, and a glitch does not stay.
    """

    def __init__(self) -> None:
        self._blocks_since: int | None = None

    def weigh(self, block: Block, model: StepModel) -> float:
        if self._blocks_since is not None and block.nearness < _STRANGE:
            self._blocks_since += 1
        else:
            self._blocks_since = 0 if block.jolted > max(1, model.is_lively.sum() / 2) else None
        return (self._blocks_since or 0) / _BLOCKS_AFTER_JUMP


class MovedStarts(Stateful):
    """By entry: do strange observations outlast a reset?

    The agent has no say in where an episode starts.
    """

    def __init__(self, entries: int) -> None:
        self._starts = 0
        self._low, self._high = np.full(entries, np.inf), np.full(entries, -np.inf)
        self._was_strange = False

    def weigh(self, block: Block) -> np.ndarray | None:
        was_strange, self._was_strange = self._was_strange, bool(block.nearness < _STRANGE)
        if block.start is None:
            return None
        if was_strange and self._was_strange and self._starts >= _KNOWN_STARTS:
            width = self._high - self._low
            moved = (width > 0) & (np.maximum(self._low - block.start, block.start - self._high) > 2 * width)
            if moved.any():
                return moved.astype(float)
        self._starts += 1
        self._low, self._high = np.minimum(self._low, block.start), np.maximum(self._high, block.start)
        return None
