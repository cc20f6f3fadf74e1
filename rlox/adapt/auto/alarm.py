"""Whether what the lookout has seen is worth an alarm."""

from rlox.adapt.auto.diagnosis import Undoable
from rlox.adapt.auto.evidence import Evidence, joined
from rlox.adapt.auto.laws import Laws
from rlox.adapt.auto.lookout import STRENGTH_SIGNS, Lookout
from rlox.adapt.auto.regimes import Present, Regime, likeliest

# The steps that laws need behind them before they can raise an alarm, and that a gentle alarm must last.
KNOWN_STEPS, DOUBT_STEPS = 2000, 2000
# A fall can move the actions' strength this far, and then looks like a change of units.
_GENTLE = 0.3


def alarm_from(
    seen: Evidence, laws: Laws, lookout: Lookout, present: Present, memory: list[Regime]
) -> str | None:
    """A change of strength alone is often a fall, so unless there is something to do about it, it must last.

    It adds the block that was `seen` to the `present` regime's suspicion and doubt.
    """
    reason = lookout.weigh(laws, seen.in_units(present.units, laws.layout))
    present.suspect = joined(present.suspect, seen) if reason or lookout.is_suspicious else None
    if (
        reason
        and present.suspect
        and (reason not in STRENGTH_SIGNS or _has_remedy(present.suspect, laws, present.as_it_was(), memory))
    ):
        present.doubt = None
        return reason
    present.doubt = joined(present.doubt, seen) if present.doubt or reason else None
    if present.doubt and present.doubt.length >= DOUBT_STEPS:
        if abs(excess := laws.strength(present.doubt, present.units) - 1) > lookout.tolerance:
            return STRENGTH_SIGNS[excess > 0]
        present.doubt = None
    return None


def _has_remedy(seen: Evidence, laws: Laws, here: Regime, memory: list[Regime]) -> bool:
    fits = abs(laws.strength(seen, here.units) - 1) > _GENTLE
    regime, found = likeliest([*memory, here], seen, laws.layout, Undoable(fits, fits, fits))
    return regime is not here or not found.units.same_as(here.units)
