"""A streaming agent in one environment."""

import math
from typing import Any

import numpy as np

from rlox.adapt.adaptation import Watch
from rlox.agents.streaming.base import StreamingAgent
from rlox.envs.task import Task
from rlox.errors import DivergedError
from rlox.run.diagnostics import SAMPLE_STEPS, Diagnostics
from rlox.run.tally import Tally


class Stream:
    """Hands each transition to the agent once. Where `advance` pauses makes no difference to any result."""

    def __init__(
        self, agent: StreamingAgent, task: Task, tally: Tally, diagnostics: Diagnostics | None
    ) -> None:
        self.agent = agent
        self.task = task
        self.tally = tally
        self.diagnostics = diagnostics
        self.step = 0
        self.watch: Watch | None = None
        # The observation that the next action answers, as the task gave it and as the agent sees it.
        self.raw_obs: np.ndarray | None = None
        self.obs = np.zeros(0, np.float32)

    def advance(self, until: int) -> None:
        """Run to the step `until`, or to the first at which `watch` asks for a pause."""
        task, tally, diagnostics, watch = self.task, self.tally, self.diagnostics, self.watch
        act, observe, learn = self.agent.act, self.agent.observe, self.agent.learn
        if self.raw_obs is None:
            if self.step:
                self.agent.abandon_episode()
            self.raw_obs = task.reset()
            self.obs = observe(self.raw_obs)
        for step in range(self.step + 1, until + 1):
            self.step, obs = step, self.obs
            action = act(obs)
            raw_obs, reward, task_reward, terminated, truncated = task.step(action)
            next_obs = observe(raw_obs)
            if diagnostics and step % SAMPLE_STEPS == 1 and self.agent.learns:
                signals = diagnostics.watch_learning(
                    learn, obs, action, reward, next_obs, terminated, truncated
                )
            else:
                signals = learn(obs, action, reward, next_obs, terminated, truncated)
            if signals and not math.isfinite(sum(signals.values())):
                name = next((name for name, value in signals.items() if not math.isfinite(value)), "signal")
                raise DivergedError(f"the learner's {name} is not finite")
            if diagnostics:
                diagnostics.add(raw_obs, next_obs, action, signals)
            must_pause = watch and watch(self.raw_obs, action, reward, raw_obs, signals)
            tally.task_reward += task_reward
            if terminated or truncated:
                tally.end_episode(step, task.episode_return, task.episode_length, terminated)
                raw_obs = task.reset()
                next_obs = observe(raw_obs)
            self.raw_obs, self.obs = raw_obs, next_obs
            if must_pause:
                return

    def renormalise(self) -> None:
        if self.raw_obs is not None:
            self.obs = self.agent.normalise(self.raw_obs)

    def get_state(self) -> dict[str, Any]:
        return {"step": self.step, "task": self.task.get_state(), "raw_obs": self.raw_obs, "obs": self.obs}

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether that was exact. If not, the next step starts a fresh episode."""
        self.step, self.raw_obs, self.obs = state["step"], state["raw_obs"], state["obs"]
        if self.step == 0 or self.task.set_state(state["task"]):
            return True
        self.raw_obs = None
        return False
