"""An agent in its world: all that a run computes, with no files and no clock."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Discrete

from rlox.agents.base import Agent
from rlox.agents.batch.base import BatchAgent
from rlox.agents.catalogue import algorithms_for
from rlox.agents.streaming.base import StreamingAgent
from rlox.config.identity import code_hash
from rlox.config.schema import RunConfig
from rlox.envs.task import Task
from rlox.errors import RloxError
from rlox.run.callback import Callback, Row
from rlox.run.diagnostics import Diagnostics
from rlox.run.machine import check_device, training_mode
from rlox.run.seeds import GlobalGenerators, stream_seed
from rlox.run.stream import Stream
from rlox.run.tally import Tally
from rlox.run.vector_stream import VectorStream
from rlox.run.world import EnvFactory, World
from rlox.targets import construct, find_class

RECENT_EPISODES = 100


class Experiment:
    def __init__(self, config: RunConfig, env_factory: EnvFactory | None = None) -> None:
        check_device(config.device)
        check_device(str(config.algo.get("device", "cpu")))
        self.config = config
        self.recent_returns: deque[float] = deque(maxlen=RECENT_EPISODES)
        self.episodes = 0
        # The steps at which the environment could not be restored exactly, and a fresh episode began.
        self.inexact_resumes: list[int] = []
        # False once an error has broken a step off half done.
        self.is_whole = True
        self._tally = Tally()
        self._generators = GlobalGenerators(stream_seed(config.seed, "global"))
        agent_class = find_class(config.agent_target, Agent)
        self.world = World(config, env_factory, keep_images=not issubclass(agent_class, StreamingAgent))
        with training_mode(config.threads), self._generators.in_use():
            self.task = self.world.training_task()
            self.agent = self._make_agent(agent_class, self.task)
            self.diagnostics: Diagnostics | None = None
            self.stream = self._make_stream(self.task)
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
        """Take at least one step towards `until`, and stop at the end of a window at the latest."""
        window_steps = self.config.log.window_steps
        window_end = (self.step // window_steps + 1) * window_steps
        self.is_whole = False
        try:
            with self._generators.in_use():
                self.stream.advance(min(until, window_end))
        finally:
            self._report_episodes(callbacks)
        if self.step >= window_end:
            row = self.open_window() | self.agent.diagnostics()
            self._tally.start_window(self.step)
            if self.diagnostics:
                self.diagnostics.start_window()
            for callback in callbacks:
                callback.on_window(row)
        self.is_whole = True

    def open_window(self) -> Row:
        """The row of `metrics.csv` for the steps since the last one, or nothing if there are none."""
        tally = self._tally
        if self.step == tally.window_start:
            return {}
        return {
            "step": self.step,
            "regime": "A",
            "reward_per_step": tally.task_reward / (self.step - tally.window_start),
            "terminations": tally.terminations,
            **(self.diagnostics.row() if self.diagnostics else {}),
        }

    def get_state(self) -> dict[str, Any]:
        return {
            "agent": self.agent.get_state(),
            "stream": self.stream.get_state(),
            "generators": self._generators.get_state(),
            "tally": self._tally.get_state(),
            "diagnostics": self.diagnostics and self.diagnostics.get_state(),
            "recent_returns": list(self.recent_returns),
            "episodes": self.episodes,
            "inexact_resumes": list(self.inexact_resumes),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        with training_mode(self.config.threads), self._generators.in_use():
            self.agent.set_state(state["agent"])
            exact = self.stream.set_state(state["stream"])
        self._generators.set_state(state["generators"])
        self._tally.set_state(state["tally"])
        if self.diagnostics and state["diagnostics"]:
            self.diagnostics.set_state(state["diagnostics"])
        self.recent_returns = deque(state["recent_returns"], maxlen=RECENT_EPISODES)
        self.episodes = state["episodes"]
        self.is_whole = True
        self.inexact_resumes = state["inexact_resumes"] + ([] if exact else [self.step])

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
            others = map(self.world.training_task, range(1, self.agent.settings.n_envs))
            return VectorStream(self.agent, [task, *others], self._tally)
        if not isinstance(self.agent, StreamingAgent):
            raise RloxError(f"{self.config.agent_target} is neither a StreamingAgent nor a BatchAgent.")
        if self.config.log.diagnostics:
            self.diagnostics = Diagnostics(self.agent)
        return Stream(self.agent, task, self._tally, self.diagnostics)

    def _report_episodes(self, callbacks: Sequence[Callback]) -> None:
        finished, self._tally.episodes = self._tally.episodes, []
        for step, episode_return, length in finished:
            self.recent_returns.append(episode_return)
            self.episodes += 1
            row = {"step": step, "return": episode_return, "length": length, "regime": "A"}
            for callback in callbacks:
                callback.on_episode(row)
