"""What follows an alarm: a probe, and then reviews of the answer under the policy that it chose."""

from dataclasses import dataclass

from rlox.adapt.auto.diagnosis import Diagnosis, Undoable
from rlox.adapt.auto.evidence import Evidence, Layout, joined
from rlox.adapt.auto.regimes import Regime, likeliest

PROBE_STEPS, REVIEW_STEPS = 300, 1000
_MOST_REVIEWS = 3


@dataclass
class Inquiry:
    """Its evidence is in the world's units."""

    # The number of the regime whose learner acts, and the answer so far.
    acting: int
    found: Diagnosis | None = None
    reviews: int = 0
    is_over: bool = False
    probe: Evidence | None = None
    # The review that obeyed the laws best, and all steps since the alarm.
    best: Evidence | None = None
    total: Evidence | None = None

    def weigh(self, seen: Evidence, regimes: list[Regime], layout: Layout, undoable: Undoable) -> bool:
        """Take in the probe or the next review, and return whether the answer has changed."""
        total = self.total = joined(self.total, seen)
        # A fall takes the agent far from where the laws were learned, so one bad review must not spoil the fit.
        reviews = [each for each in (self.best, seen) if each] if self.probe else [None]
        self.reviews += bool(self.probe)
        probe = self.probe = self.probe or seen
        answers = [
            (
                *likeliest(regimes, joined(review, probe)._replace(starts=total.starts), layout, undoable),
                review,
            )
            for review in reviews
        ]
        regime, found, self.best = min(answers, key=lambda each: each[1].score)
        before, was_acting, self.acting, self.found = self.found, self.acting, regime.number, found
        has_changed = not (before and was_acting == regime.number and before.units.same_as(found.units))
        self.is_over = self.reviews == _MOST_REVIEWS or not has_changed
        return has_changed
