"""The simplest change of units under which evidence obeys a regime's laws."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rlox.adapt.auto.evidence import Evidence
from rlox.adapt.auto.laws import Laws, cost
from rlox.adapt.auto.sensor_fit import SensorFit
from rlox.adapt.auto.units import Units

# In the units of `cost`: what a fitted change must gain, and what each of its values must.
_PRICE_OF_CHANGE, _PRICE_OF_VALUE = 1.0, 0.08
# A few starts are a noisy sample, which a value of its own for each entry would fit by chance.
_PRICE_BY_STARTS = 0.5
# A dead actuator's strength is about 0, and a reversed one's below this.
_REVERSED = -0.2
# Shrinking noisy sensors shrinks the errors too. It is no cure, as it leaves the actions weaker than this.
_LEAST_STRENGTH = 0.5
# Noise in a few starts looks like an offset. So a fit that leaves this much misfit must at least halve it.
_WILD_MISFIT = 10.0
# The reward's law is broken if its mean square is this many times that of the other laws, or of 1.
_BROKEN_REWARD = 20.0
_SCORE = attrgetter("score")


class Undoable(NamedTuple):
    sensors: bool
    actuators: bool
    reward: bool


class Diagnosis(NamedTuple):
    units: Units
    # Lower is likelier. It can be compared between regimes.
    score: float
    misfit: float
    is_new_task: bool


def diagnose(laws: Laws, seen: Evidence, before: Units, undoable: Undoable) -> Diagnosis:
    """`seen` is in the world's units, and `before` are those that were in use at the alarm."""
    signs = _signs(laws, seen, before) if undoable.actuators else before.signs
    in_hand = _in_hand(before._replace(signs=signs))

    found = min((_judge(laws, seen, units, 0.0, undoable.reward) for units in in_hand), key=_SCORE)
    tolerated = max(_WILD_MISFIT, found.misfit / 2)
    # The reward's law joins in only once the sensors are known to have changed, or a new task could pass for that.
    for with_reward in (False, True) if undoable.sensors and laws.varies.any() else ():
        priced = (each for units in in_hand for each in _fitted_sensors(laws, seen, units, with_reward))
        fitted = (_judge(laws, seen, *each, undoable.reward) for each in priced)
        better = [each for each in fitted if each.score < found.score and each.misfit <= tolerated]
        if not better:
            break
        found = min(better, key=_SCORE)
    return found


def without_doubtful_fits(laws: Laws, seen: Evidence, fitted: Units, before: Units) -> Units:
    """The units to keep where the laws fail even in the `fitted` ones. Only the starts can then vouch for those."""
    for units in (*_in_hand(before), fitted):
        if seen.starts.weight and not laws.starts_disagree(seen.in_units(units, laws.layout)):
            break
    else:
        units = before if seen.starts.weight else fitted
    if np.array_equal(units.gain, fitted.gain):
        return units._replace(signs=fitted.signs, reward_gain=fitted.reward_gain)
    # The reward's scale was fitted to go with those gains.
    return units._replace(signs=fitted.signs)


def _in_hand(units: Units) -> list[Units]:
    """These, and the same with the sensors as they were at first."""
    nominal = Units.nominal(len(units.gain), len(units.signs))
    return [units] + [units._replace(gain=nominal.gain, offset=nominal.offset)] * units.moves_sensors


def _signs(laws: Laws, seen: Evidence, before: Units) -> np.ndarray:
    if laws.layout.is_discrete:
        return before.signs
    strengths = laws.strengths(seen.in_units(before, laws.layout).steps)
    return np.where(strengths.surely_below(0) & (strengths.each < _REVERSED), -before.signs, before.signs)


def _fitted_sensors(
    laws: Laws, seen: Evidence, base: Units, with_reward: bool
) -> Iterator[tuple[Units, float]]:
    layout = laws.layout
    for gain, offset, values in SensorFit(laws, seen.in_units(base, layout), with_reward).candidates():
        units = base._replace(gain=gain * base.gain, offset=gain * base.offset + offset)
        if (
            gain.min() >= 1
            or np.median(laws.strengths(seen.in_units(units, layout).steps).each) > _LEAST_STRENGTH
        ):
            price = _PRICE_OF_CHANGE + _PRICE_OF_VALUE * min(values, 2 * len(layout.entries))
            yield units, price + bool(seen.starts.weight) * (_PRICE_OF_CHANGE + _PRICE_BY_STARTS * values)


def _judge(laws: Laws, seen: Evidence, units: Units, price: float, fits_reward: bool) -> Diagnosis:
    """Find the reward's scale that goes with these sensors and signs, and score the whole.

    A gain below 1 pays its log, as in any likelihood. One above 1 earns nothing by the laws: an agent that
    has stalled makes small errors, which must not pass for sensors that have shrunk.
    """
    layout = laws.layout
    unscaled = seen.in_units(units._replace(reward_gain=1.0), layout)
    prices = {1.0: 0.0, units.reward_gain: 0.0}
    if fits_reward and (scale := laws.reward_scale(unscaled.steps)) > 0:
        prices.setdefault(1 / scale, _PRICE_OF_CHANGE / 2)
    steps = {gain: seen.in_units(units._replace(reward_gain=gain), layout).steps for gain in prices}
    scores = {gain: prices[gain] + laws.score(steps[gain]) - min(np.log(gain), 0) for gain in prices}
    gain = min(scores, key=scores.__getitem__)
    misfit = laws.misfit(steps[gain])
    is_new_task = bool(laws.squares(steps[gain])[-1] > _BROKEN_REWARD * misfit)

    log_gain = np.log(units.gain) * laws.varies
    score = price + scores[gain] - np.minimum(log_gain[layout.entries], 0).sum()
    entries, starts = laws.marginals(unscaled)
    score += entries.weight * (cost(np.maximum(entries.squares(), 1)) - np.minimum(log_gain, 0)).sum()
    score += starts.weight * cost(starts.squares(), starts.knee).sum() - starts.log_weights @ log_gain
    return Diagnosis(
        units if is_new_task else units._replace(reward_gain=gain), float(score), misfit, is_new_task
    )
