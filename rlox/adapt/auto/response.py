"""`adapt=auto`: diagnose a change, undo what is only units, and remember regimes. `docs/auto.md` has the method."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from rlox.adapt.auto.alarm import DOUBT_STEPS, KNOWN_STEPS, alarm_from
from rlox.adapt.auto.diagnosis import Undoable, without_doubtful_fits
from rlox.adapt.auto.evidence import Evidence, Layout, Recorder, joined
from rlox.adapt.auto.inquiry import PROBE_STEPS, REVIEW_STEPS, Inquiry
from rlox.adapt.auto.laws import Laws
from rlox.adapt.auto.learner import Learner
from rlox.adapt.auto.lookout import BLOCK_STEPS, Lookout
from rlox.adapt.auto.packing import pack, unpack
from rlox.adapt.auto.regimes import Present, Regime, most_lived_in
from rlox.adapt.auto.restart import is_a_burden
from rlox.adapt.auto.units import Boundary, Probe, Trial, Units
from rlox.adapt.memory import bytes_in
from rlox.adapt.response import Moment, Response
from rlox.errors import RloxError
from rlox.state import get_generator, set_generator

# A diagnosis inverts matrices with a row for each entry, and for each actuator.
_MOST_ENTRIES = 512
# The most misfit, under its own policy, at which a regime counts as met again.
_SAME_REGIME = 2.0
_HELPERS = ("recorder", "lookout", "learner")
_RECORDS = ("due", "_present", "_memory", "_inquiry", "_first", "_regimes_met")


class Auto(Response):
    def __init__(
        self,
        sensors: bool,
        actuators: bool,
        reward: bool,
        rollback: bool,
        capacity: int,
        restart: bool,
        short_horizon_steps: int,
    ) -> None:
        self._undoable = Undoable(sensors, actuators, reward)
        self._rolls_back = rollback
        self._capacity = capacity
        self._restarts = restart
        self._short_horizon_steps = short_horizon_steps

    def bind(self) -> None:
        agent = self.agent
        if agent.obs_size > _MOST_ENTRIES:
            raise RloxError(
                f"Observations have {agent.obs_size:,} entries, and its limit is {_MOST_ENTRIES}."
            )
        if isinstance(agent.action_space, Box) and agent.action_size > _MOST_ENTRIES:
            raise RloxError(f"Actions have {agent.action_size:,} entries, and its limit is {_MOST_ENTRIES}.")
        # The learner before its first step, with the evidence of its first block once there is some.
        self._first: Regime | None = None
        self._layout = Layout(agent.obs_size, agent.action_space, self.rng)
        self._recorder, self._lookout, self._learner = Recorder(self._layout), Lookout(), Learner(agent)
        self.watching, self.due = True, BLOCK_STEPS
        self._present = Present(
            1, Units.nominal(agent.obs_size, self._layout.action_size), None, [agent.get_state()]
        )
        self._regimes_met = 1
        # The regime that was left last comes last.
        self._memory: list[Regime] = []
        self._inquiry: Inquiry | None = None

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray, signals: Any) -> None:
        self._recorder.add(obs, action, reward, next_obs)

    def stand_in(self) -> Boundary | None:
        units, inquiry = self._present.units, self._inquiry
        if inquiry and not inquiry.probe:
            return Probe(self.agent, units, self.rng)
        if inquiry and not units.same_as(self._acting(inquiry).units):
            return Trial(self.agent, units)
        return Boundary(self.agent, units) if units.causes else None

    # Squares overflow from about 1e150, which must pass without an alarm.
    @np.errstate(all="ignore")
    def follow_up(self, moment: Moment) -> str | None:
        seen = self._recorder.take()
        said = self._review(self._inquiry, seen, moment) if self._inquiry else self._look_out(seen, moment)
        self.due = moment.step + (REVIEW_STEPS if self._inquiry else BLOCK_STEPS)
        return said

    def respond(self, moment: Moment) -> str:
        present = self._present
        if self._inquiry or not present.known:
            return "still examining the last change" if self._inquiry else "too early to compare"
        left = present.as_it_was()
        self._memory.append(left if self._rolls_back else left._replace(learner=self.agent.get_state()))
        if present.doubt and present.doubt.length >= DOUBT_STEPS:
            return f"stored regime {left.number}; new dynamics; {self._begin(left, present.doubt)}"
        present.snapshots, self._inquiry, self.due = [], Inquiry(left.number), moment.step + PROBE_STEPS
        self._recorder.take()
        return f"stored regime {left.number}; probing"

    def get_state(self) -> dict[str, Any]:
        helpers = {name: getattr(self, f"_{name}").get_state() for name in _HELPERS}
        return {"rng": get_generator(self.rng), **helpers} | {
            name: pack(getattr(self, name)) for name in _RECORDS
        }

    def set_state(self, state: dict[str, Any]) -> None:
        set_generator(self.rng, state["rng"])
        for name in _HELPERS:
            getattr(self, f"_{name}").set_state(state[name])
        vars(self).update({name: unpack(state[name]) for name in _RECORDS})

    def _look_out(self, seen: Evidence, moment: Moment) -> str | None:
        present = self._present
        present.recent = joined(present.recent, seen)
        self._first = self._first or Regime(0, present.snapshots[0], seen, present.units)
        if present.known and present.known.length >= KNOWN_STEPS:
            self.alarm = alarm_from(
                seen, Laws(present.known, self._layout), self._lookout, present, self._memory
            )
        if not self.alarm and present.is_due_to_settle:
            present.settle(self.agent.get_state(), self._layout)
        return "the horizon is its own again" if self._learner.ends_short_horizon(moment.step) else None

    def _review(self, inquiry: Inquiry, seen: Evidence, moment: Moment) -> str | None:
        has_changed = inquiry.weigh(seen, self._memory, self._layout, self._undoable)
        regime, said = self._acting(inquiry), None
        assert inquiry.found
        if has_changed:
            self._learner.become(regime.learner)
            self._present.units = inquiry.found.units
            said = "; ".join([f"trying regime {regime.number}", *inquiry.found.units.causes])
        if inquiry.is_over:
            said = self._conclude(inquiry, regime, moment.step)
        moment.renormalise()
        return said

    def _conclude(self, inquiry: Inquiry, regime: Regime, step: int) -> str:
        assert inquiry.found and inquiry.best and inquiry.total
        self._inquiry, units, laws = None, inquiry.found.units, Laws(regime.known, self._layout)
        is_same = abs(laws.strength(inquiry.best, units) - 1) < self._lookout.tolerance
        is_same &= laws.misfit(inquiry.best.in_units(units, self._layout).steps) < _SAME_REGIME
        if inquiry.found.is_new_task:
            return (
                f"new task{self._relearn(regime, inquiry.total, step)}; {self._begin(regime, inquiry.total)}"
            )
        if is_same:
            self._memory = [each for each in self._memory if each is not regime]
            return f"known; {self._begin(regime, None)}"
        self._present.units = without_doubtful_fits(laws, inquiry.total, units, regime.units)
        return f"new dynamics; {self._begin(regime, inquiry.total)}"

    def _relearn(self, regime: Regime, seen: Evidence, step: int) -> str:
        assert self._first
        laws = Laws(seen.in_units(self._present.units, self._layout), self._layout)
        if not (self._restarts and is_a_burden(regime, self._first, laws)):
            return ""
        self._learner.become(self._first.learner)
        gamma = (
            self._learner.shorten_horizon(step + self._short_horizon_steps)
            if self._short_horizon_steps
            else None
        )
        return ", so the learner starts again" + ("" if gamma is None else f", with gamma={gamma:.4g}")

    def _begin(self, source: Regime, new: Evidence | None) -> str:
        """Go on in `source`, or in a regime of its own if there is `new` evidence for one."""
        number, known, units = source.number, source.known, self._present.units
        if new:
            number = self._regimes_met = self._regimes_met + 1
            new = new.in_units(units, self._layout)
            known = (
                new if Laws(known, self._layout).starts_disagree(new) else new._replace(starts=known.starts)
            )
        self._present = Present(number, units, known, [self.agent.get_state()])
        self._lookout.drop_suspicion()
        self._memory = most_lived_in(self._memory, self._capacity)
        # Two snapshots are kept, and a third is taken before the oldest goes.
        held = bytes_in([self._memory, self._first, self._present.snapshots * 3, known])
        return "; ".join([f"now in regime {number}", *units.causes, f"holds {held} bytes"])

    def _acting(self, inquiry: Inquiry) -> Regime:
        return next(each for each in self._memory if each.number == inquiry.acting)
