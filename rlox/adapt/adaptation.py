"""A run's triggers and responses, and the detector that some of them listen to."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlox.adapt.detector import Detector
from rlox.adapt.response import Moment, Response
from rlox.adapt.settings import RESPONSES, RuleSettings
from rlox.adapt.triggers import OnAlarm, Trigger, make_trigger
from rlox.agents.streaming.base import StreamingAgent
from rlox.errors import RloxError, unknown_choice
from rlox.regimes.schedule import Schedule
from rlox.seeding import stream_seed
from rlox.state import equal
from rlox.targets import construct, find_class

# Sees (obs, action, reward, next_obs, signals) after a step, and returns whether the loop must pause.
Watch = Callable[[np.ndarray, Any, float, np.ndarray, Any], bool]
_SWITCHES = {
    "obs_stats": "algo.obs_norm",
    "td_scale": "algo.td_scaling or algo.reward_scaling",
    "weight_scale": "algo.pnorm",
}


class _Rule(NamedTuple):
    trigger: Trigger
    response: Response
    trigger_name: str
    # The response with its parts, as `events.csv` shows it.
    label: str


class Adaptation:
    """All of it happens between two steps, in `act`."""

    def __init__(
        self,
        rules: Sequence[RuleSettings],
        agent: Any,
        schedule: Schedule,
        seed: int,
        detector: Detector | None,
    ) -> None:
        self.detector = detector
        self._agent = agent
        self.firings = 0
        self._alarms = 0
        before = any(isinstance(rule.response, dict) for rule in rules) and agent.get_state()
        self._rules = [_make_rule(rule, agent, schedule, seed, index) for index, rule in enumerate(rules)]
        # Whether the run is a plain one until a trigger fires. A user's response may start work in `bind`.
        changed_the_agent = before and not equal(before, agent.get_state())
        has_begun = any(rule.response.watching or rule.response.due is not None for rule in self._rules)
        self.waits_for_triggers = not (changed_the_agent or has_begun)
        self._alarmed = False
        self._wanting: set[int] = set()

    @property
    def acting_agent(self) -> Any:
        """The agent, or what a response has put in its place."""
        return next(filter(None, (rule.response.stand_in() for rule in self._rules)), self._agent)

    def act(self, moment: Moment) -> Iterator[tuple[str, str]]:
        """Do what is due, and yield each (event, detail)."""
        alarmed, wanting, self._alarmed, self._wanting = self._alarmed, self._wanting, False, set()
        if alarmed and self.detector:
            yield "alarm", self.detector.detail
        for index, (trigger, response, trigger_name, label) in enumerate(self._rules):
            if response.due is not None and response.due <= moment.step:
                response.due = None
                if detail := response.follow_up(moment):
                    yield "response", f"{label}: {detail}"
            on_alarm = alarmed and isinstance(trigger, OnAlarm)
            if response.alarm:
                yield "alarm", response.alarm
                response.alarm, on_alarm, trigger_name = None, True, "its own alarm"
                self._alarms += 1
            if on_alarm or index in wanting or trigger.next_step(moment.step) == moment.step:
                self.firings += 1
                detail = response.respond(moment)
                yield "response", f"{label} on {trigger_name}" + (f": {detail}" if detail else "")

    def next_pause(self, step: int) -> int | None:
        """The first step after `step` at which something is known to be due."""
        steps = [
            due
            for trigger, response, *_ in self._rules
            for due in (trigger.next_step(step + 1), response.due, trigger.watch_from)
        ]
        return min((int(due) for due in steps if due is not None and due > step), default=None)

    def watch_from(self, step: int) -> Watch | None:
        """What must see each step up to the next pause, or None if nothing must."""
        detector = self.detector
        responses = [rule.response for rule in self._rules if rule.response.watching]
        triggers = [(index, rule.trigger) for index, rule in enumerate(self._rules)]
        triggers = [(index, each) for index, each in triggers if each.watches and step >= each.watch_from]

        def watch(obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray, signals: Any) -> bool:
            for response in responses:
                response.watch(obs, action, reward, next_obs, signals)
            for index, trigger in triggers:
                if trigger.watch(obs, action, reward, next_obs, signals):
                    self._wanting.add(index)
            if detector and detector.watch(obs, action, reward, next_obs):
                self._alarmed = True
                self._alarms += 1
            return self._alarmed or bool(self._wanting)

        return watch if detector or responses or triggers else None

    def get_state(self) -> dict[str, Any]:
        return {
            "detector": self.detector and {"state": self.detector.get_state(), "alarmed": self._alarmed},
            "rules": [(rule.trigger.get_state(), rule.response.get_state()) for rule in self._rules],
            "wanting": sorted(self._wanting),
            "firings": self.firings,
            "alarms": self._alarms,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        if self.detector and state["detector"]:
            self.detector.set_state(state["detector"]["state"])
            self._alarmed = state["detector"]["alarmed"]
        # A trunk has no rules, or none with a trigger, and leaves ours as they start.
        for rule, (trigger, response) in zip(self._rules, state["rules"], strict=False):
            if trigger is not None:
                rule.trigger.set_state(trigger)
            rule.response.set_state(response)
        self._wanting, self.firings, self._alarms = set(state["wanting"]), state["firings"], state["alarms"]


def check_parts(names: Any, agent: StreamingAgent) -> None:
    for name in (name for name in names if name not in agent.parts):
        hint = f" It needs {_SWITCHES[name]}=true, where the agent has that." if name in _SWITCHES else ""
        raise RloxError(f"{unknown_choice('part', name, agent.parts)}{hint}")


def _make_rule(rule: RuleSettings, agent: Any, schedule: Schedule, seed: int, index: int) -> _Rule:
    if not isinstance(agent, StreamingAgent):
        raise RloxError("Adaptation acts on a streaming agent's parts. With a batch agent, leave adapt=none.")
    settings: Any = dict(rule.model_extra or {}) if isinstance(rule.response, str) else dict(rule.response)
    target = RESPONSES[rule.response].target if isinstance(rule.response, str) else settings.pop("_target_")
    response = construct(find_class(target, Response), **settings)
    check_parts(rule.parts, agent)
    if isinstance(rule.response, str) and bool(rule.parts) == (rule.response in ("set", "auto")):
        need = "takes no parts" if rule.parts else f"needs parts to act on. Choices: {', '.join(agent.parts)}"
        raise RloxError(f"adapt={rule.response} {need}.")
    response.agent, response.parts = agent, {name: agent.parts[name] for name in rule.parts}
    response.rng = np.random.default_rng(stream_seed(seed, "response", index))
    response_name = rule.response if isinstance(rule.response, str) else type(response).__name__
    try:
        response.bind()
    except RloxError as error:
        raise RloxError(f"The response {response_name} cannot act. {error}") from None
    trigger = make_trigger(rule, schedule, stream_seed(seed, "trigger", index))
    trigger_name = rule.trigger if isinstance(rule.trigger, str) else type(trigger).__name__
    return _Rule(trigger, response, trigger_name, " ".join([response_name, *response.parts]))
