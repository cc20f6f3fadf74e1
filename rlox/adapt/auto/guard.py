"""Catching a learner that collapses while it adapts to new dynamics."""

from dataclasses import dataclass
from typing import Any

# A spell is poor below this share of the best one's lead over the first policy. This many running are a collapse.
_POOR, _POOR_SPELLS = 0.5, 3
# After each collapse it expects this share of what it did, so that a harder world is accepted in the end.
_LOWERING = 0.7


@dataclass
class Guard:
    until: int
    # The regime that the learner came from, and the first that it watches over. Those after that may be the
    # same world, met by another gait.
    source: int
    regime: int
    # The best learner so far, and its return less that of the first policy.
    learner: dict[str, Any]
    lead: float
    poor_spells: int = 0

    def knows(self, regime: int) -> bool:
        return regime == self.source or regime >= self.regime

    def has_collapsed(self, learner: dict[str, Any], lead: float) -> bool:
        """Take in a spell, and the learner that began it."""
        if lead >= self.lead:
            self.learner, self.lead = learner, lead
        self.poor_spells = self.poor_spells + 1 if lead < _POOR * self.lead and self.lead > 0 else 0
        if self.poor_spells < _POOR_SPELLS:
            return False
        self.lead, self.poor_spells = _LOWERING * self.lead, 0
        return True
