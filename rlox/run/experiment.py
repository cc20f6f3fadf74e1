"""An agent in its world: all that a run computes, with no files and no clock."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from gymnasium.spaces import Discrete

from rlox.adapt.adaptation import Adaptation, check_parts
from rlox.adapt.detector import Detector
from rlox.adapt.response import Moment
from rlox.agents.base import Agent
from rlox.agents.batch.base import BatchAgent
from rlox.agents.catalogue import algorithms_for
from rlox.agents.streaming.base import StreamingAgent
from rlox.config.code_hash import code_hash
from rlox.config.groups import changed_keys
from rlox.config.identity import digest
from rlox.config.schema import RunConfig
from rlox.envs.task import Task
from rlox.errors import RloxError
from rlox.run.callback import Callback, Row
from rlox.run.diagnostics import Diagnostics
from rlox.run.global_generators import GlobalGenerators
from rlox.run.machine import check_device, training_mode
from rlox.run.probes import ProbingDiagnostics
from rlox.run.stream import Stream
from rlox.run.tally import Tally
from rlox.run.vector_stream import VectorStream
from rlox.run.world import EnvFactory, World
from rlox.seeding import stream_seed
from rlox.state import is_plain, noting_losses
from rlox.targets import construct, find_class

RECENT_EPISODES = 100


class Experiment:
    def __init__(self, config: RunConfig, env_factory: EnvFactory | None = None) -> None:
        check_device(config.device)
        check_device(str(config.algo.get("device", "cpu")))
        self.config = config
        self.recent_returns: deque[float] = deque(maxlen=RECENT_EPISODES)
        self.episodes = 0
        # The attributes of the agent, triggers and responses that the last `set_state` could not restore.
        self.unrestored: list[str] = []
        # The steps at which those, or the environment, could not be restored.
        self.inexact_resumes: list[int] = []
        # False once an error has broken a step off half done.
        self.is_whole = True
        self._schedule = config.schedule
        # The label of the last step's regime.
        self.regime = self._schedule.label_at(0)
        self._tally = Tally()
        self._generators = GlobalGenerators(stream_seed(config.seed, "global"))
        agent_class = find_class(config.agent_target, Agent)
        self.world = World(
            config,
            env_factory,
            keep_images=not issubclass(agent_class, StreamingAgent),
            fit_narrow_box=getattr(agent_class.settings_model, "fits_narrow_boxes", False),
        )
        with training_mode(config.threads), self._generators.in_use():
            self.task = self.world.training_task()
            self.agent = self._make_agent(agent_class, self.task)
            self.diagnostics: Diagnostics | None = None
            self.stream = self._make_stream(self.task)
        with training_mode(config.threads), GlobalGenerators(stream_seed(config.seed, "adapt")).in_use():
            detector = self._make_detector()
            self.adaptation = Adaptation(config.rules, self.agent, self._schedule, config.seed, detector)
        if isinstance(self.agent, StreamingAgent) and "adapt.parts" in changed_keys("adapt", config.adapt):
            check_parts(config.adapt["parts"], self.agent)
        # What the config does not say of the environment: its compiled model, and a factory's own choices.
        spec = self.task.env.unwrapped.spec if env_factory else None
        made_with = spec and [spec.id, {key: repr(x) for key, x in spec.kwargs.items() if is_plain(x)}]
        self.fingerprint = digest([self.task.physics and self.task.physics.fingerprint, made_with])
        factory_modules = [getattr(env_factory, "func", env_factory).__module__] if env_factory else []
        self.code = code_hash(config.values(), *factory_modules)

    @property
    def step(self) -> int:
        return self.stream.step

    def fix_schedule(self, steps: int) -> None:
        """Give the agent's schedules their length, unless they have one. Extending a run leaves it be."""
        if self.config.algo.get("schedule_steps", 0) is None:
            self.config.algo["schedule_steps"] = self.agent.settings.schedule_steps = steps

    def advance(self, until: int, callbacks: Sequence[Callback]) -> None:
        """Do what is due now, and then take at least one step towards `until`.

        It pauses at each window's end, shift and response. What is due at a step is done only on the way to
        the next, so the state at a shift's step is that of a run without the shift.
        """
        self.is_whole = False
        # Parallel environments may have stepped past a shift by less than their number.
        change = self._schedule.next_change(self.step - self.config.n_envs + 1)
        if change and change.step <= self.step:
            self._close_window(callbacks)
            _report_event(callbacks, self.step, "shift", f"{change.old}->{change.new}")
            if self.diagnostics:
                self.diagnostics.start_regime()
        first_step, self.regime = self.step, self._schedule.label_at(self.step)
        change = self._schedule.next_change(self.step + 1)
        window_steps = self.config.log.window_steps
        window_end = (self.step // window_steps + 1) * window_steps
        events: list[tuple[str, str]] = []
        try:
            with self._generators.in_use():
                events += self._adapt()
                pauses = until, window_end, change and change.step, self.adaptation.next_pause(self.step)
                self.stream.advance(min(filter(None, pauses)))
        finally:
            for event in events:
                _report_event(callbacks, first_step, *event)
            self._report_episodes(callbacks)
        if self.step >= window_end:
            self._close_window(callbacks)
        self.is_whole = True

    def open_window(self) -> Row:
        """The row of `metrics.csv` for the steps since the last one, or nothing if there are none."""
        tally = self._tally
        if self.step == tally.window_start:
            return {}
        return {
            "step": self.step,
            "regime": self.regime,
            "reward_per_step": tally.task_reward / (self.step - tally.window_start),
            "terminations": tally.terminations,
            **(self.diagnostics.row(self.step) if self.diagnostics else {}),
        }

    def get_state(self) -> dict[str, Any]:
        return {
            "spaces": self._spaces(),
            "agent": self.agent.get_state(),
            "stream": self.stream.get_state(),
            "generators": self._generators.get_state(),
            "tally": self._tally.get_state(),
            "diagnostics": self.diagnostics and self.diagnostics.get_state(),
            "recent_returns": list(self.recent_returns),
            "episodes": self.episodes,
            "adaptation": self.adaptation.get_state(),
            "inexact_resumes": list(self.inexact_resumes),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        # Flat weights can have the right size for other spaces, and would then load without complaint.
        if state["spaces"] != self._spaces():
            raise RloxError(
                f"The checkpoint does not fit this environment: it is for {state['spaces']}, not {self._spaces()}."
            )
        with training_mode(self.config.threads), self._generators.in_use(), noting_losses() as lost:
            self.agent.set_state(state["agent"])
            exact = self.stream.set_state(state["stream"])
            self.adaptation.set_state(state["adaptation"])
        self._generators.set_state(state["generators"])
        self._tally.set_state(state["tally"])
        if self.diagnostics and state["diagnostics"]:
            self.diagnostics.set_state(state["diagnostics"])
        self.recent_returns = deque(state["recent_returns"], maxlen=RECENT_EPISODES)
        self.episodes = state["episodes"]
        self.regime = self._schedule.label_at(max(0, self.step - self.config.n_envs))
        # A trunk's state has no clock of the regimes.
        self.world.set_clock(self.step)
        self.is_whole = True
        self.unrestored = list(dict.fromkeys(lost))
        is_exact = exact and not (lost and self.step)
        self.inexact_resumes = state["inexact_resumes"] + ([] if is_exact else [self.step])

    def _spaces(self) -> str:
        space = self.task.action_space
        actions = f"{space.n} discrete" if isinstance(space, Discrete) else f"{space.shape[0]} continuous"
        return f"observations of shape {self.task.observation_space.shape} and {actions} actions"

    def _make_agent(self, agent_class: type[Agent], task: Task) -> Agent:
        config = self.config
        kind = "discrete" if isinstance(task.action_space, Discrete) else "continuous"
        if kind not in getattr(agent_class.settings_model, "action_kinds", [kind]):
            able = ", ".join(algorithms_for(kind)) or "none"
            raise RloxError(
                f"algo={config.algo['name']} cannot take the {kind} actions of {config.env.id or 'this environment'} "
                f"({task.env.action_space}). Algorithms that can: {able}."
            )
        spaces = task.observation_space, task.action_space
        return construct(agent_class, *spaces, stream_seed(config.seed, "agent"), **config.agent_settings)

    def _make_stream(self, task: Task) -> Stream | VectorStream:
        if isinstance(self.agent, BatchAgent):
            if self.config.log.probes:
                raise RloxError("log.probes look inside streaming agents, and this is a batch agent.")
            others = map(self.world.training_task, range(1, self.agent.settings.n_envs))
            return VectorStream(self.agent, [task, *others], self._tally)
        if not isinstance(self.agent, StreamingAgent):
            raise RloxError(f"{self.config.agent_target} is neither a StreamingAgent nor a BatchAgent.")
        if self.config.log.probes:
            self.diagnostics = ProbingDiagnostics(
                self.agent, self.world, lambda: self.adaptation.acting_agent
            )
        elif self.config.log.diagnostics:
            self.diagnostics = Diagnostics(self.agent, lambda: self.adaptation.acting_agent)
        return Stream(self.agent, task, self._tally, self.diagnostics)

    def _make_detector(self) -> Detector | None:
        if not (self.config.uses_detector and isinstance(self.agent, StreamingAgent)):
            return None
        seed = stream_seed(self.config.seed, "detector")
        return Detector(self.agent.obs_size, self.task.action_space, seed, self.config.detector)

    def _adapt(self) -> Iterator[tuple[str, str]]:
        if isinstance(self.stream, Stream):
            stream, adaptation = self.stream, self.adaptation

            def renormalise() -> None:
                stream.agent = adaptation.acting_agent
                stream.renormalise()

            yield from adaptation.act(Moment(self.step, self._schedule.label_at(0), self.regime, renormalise))
            stream.agent, stream.watch = adaptation.acting_agent, adaptation.watch_from(self.step)

    def _close_window(self, callbacks: Sequence[Callback]) -> None:
        if row := self.open_window():
            row |= self.agent.diagnostics()
            self._tally.start_window(self.step)
            if self.diagnostics:
                self.diagnostics.start_window()
            for callback in callbacks:
                callback.on_window(row)

    def _report_episodes(self, callbacks: Sequence[Callback]) -> None:
        finished, self._tally.episodes = self._tally.episodes, []
        for step, episode_return, length in finished:
            self.recent_returns.append(episode_return)
            self.episodes += 1
            row = {"step": step, "return": episode_return, "length": length, "regime": self.regime}
            for callback in callbacks:
                callback.on_episode(row)


def _report_event(callbacks: Sequence[Callback], step: int, event: str, detail: str) -> None:
    for callback in callbacks:
        callback.on_event({"step": step, "event": event, "detail": " ".join(detail.split())})
