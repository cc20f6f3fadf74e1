"""The regime that the agent is in, and those that it remembers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rlox.adapt.auto.diagnosis import Diagnosis, Undoable, diagnose
from rlox.adapt.auto.evidence import Evidence, Layout, joined
from rlox.adapt.auto.laws import Laws
from rlox.adapt.auto.units import Units

_SNAPSHOT_STEPS = 1000
# How far back a regime's laws remember.
_MEMORY_STEPS = 20_000
# In the units of a score: an alarm's word against "nothing has changed", and the price of a wrong strength.
_WORD_OF_ALARM, _PRICE_OF_STRENGTH = 1.0, 30.0


class Regime(NamedTuple):
    number: int
    # The agent's whole state.
    learner: dict[str, Any]
    # In the learner's units.
    known: Evidence
    units: Units


@dataclass
class Present:
    """An alarm comes late. So steps join `known`, and a snapshot is trusted, only after a quiet spell."""

    number: int
    units: Units
    known: Evidence | None
    # The agent's state at the start of `pending` and of `recent`.
    snapshots: list[dict[str, Any]]
    # In the world's units: the last two spells, the steps since suspicion arose, and those since a gentle alarm.
    pending: Evidence | None = None
    recent: Evidence | None = None
    suspect: Evidence | None = None
    doubt: Evidence | None = None

    @property
    def is_due_to_settle(self) -> bool:
        return bool(
            self.recent and self.recent.length >= _SNAPSHOT_STEPS and not (self.suspect or self.doubt)
        )

    def settle(self, learner: dict[str, Any], layout: Layout) -> None:
        if self.pending:
            self.known = joined(self.known, self.pending.in_units(self.units, layout), _MEMORY_STEPS)
        self.pending, self.recent, self.snapshots = self.recent, None, [self.snapshots[-1], learner]

    def as_it_was(self) -> Regime:
        assert self.known
        return Regime(self.number, self.snapshots[0], self.known, self.units)


def most_lived_in(regimes: list[Regime], capacity: int) -> list[Regime]:
    """So that a run of false alarms cannot push a true regime out. Among equals, the one left longest ago goes."""
    ranked = sorted(range(len(regimes)), key=lambda index: (-regimes[index].known.length, -index))
    return [regimes[index] for index in sorted(ranked[:capacity])]


def likeliest(
    regimes: list[Regime], seen: Evidence, layout: Layout, undoable: Undoable
) -> tuple[Regime, Diagnosis]:
    """The regime and the units that best explain what was `seen` after an alarm in the last of `regimes`."""
    found = []
    for regime in regimes:
        laws = Laws(regime.known, layout)
        diagnosis = diagnose(laws, seen, regime.units, undoable)
        # A regime's laws are sharp only under its own policy, but the strength of the actions is not tied to one.
        strength = laws.strength(seen, diagnosis.units)
        score = diagnosis.score + _PRICE_OF_STRENGTH * min(abs(strength - 1), 1)
        score += _WORD_OF_ALARM * (regime is regimes[-1] and diagnosis.units.same_as(regime.units))
        found.append((regime, diagnosis._replace(score=float(np.nan_to_num(score, nan=np.inf)))))
    return min(found, key=lambda each: (each[1].is_new_task, each[1].score))
