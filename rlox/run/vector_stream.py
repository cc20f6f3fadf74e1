"""A batch agent in several environments, stepped together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlox.agents.batch.base import BatchAgent, Transitions
from rlox.envs.task import Task
from rlox.run.tally import Tally


class VectorStream:
    """Counts a step for each environment, so `advance` may overshoot by less than their number.

    An environment is reset as soon as its episode ends, so no transition ever joins two episodes. Where
    `advance` pauses makes no difference to any result.
    """

    def __init__(self, agent: BatchAgent, tasks: Sequence[Task], tally: Tally) -> None:
        envs = [task.env.unwrapped for task in tasks]
        self.agent = agent
        self.tasks = tasks
        self.tally = tally
        self.step = 0
        # The observations that the next actions answer.
        self.obs: np.ndarray | None = None
        # By name, because Atari is an extra.
        self._games: list[Any] = [env for env in envs if type(env).__module__ == "rlox.envs.atari"]

    def advance(self, until: int) -> None:
        tasks, tally, act, observe = self.tasks, self.tally, self.agent.act, self.agent.observe
        if self.obs is None:
            self.agent.restart_episodes()
            self.obs = np.array([task.reset() for task in tasks])
        while self.step < until:
            first_step, obs = self.step + 1, self.obs
            self.step += len(tasks)
            action = act(obs)
            results = [task.step(action[index]) for index, task in enumerate(tasks)]
            next_obs, reward, task_reward, terminated, truncated = zip(*results, strict=True)
            terminal = np.array(terminated)
            if self._games:
                # The learner's episode is a life, and the log's is the whole game.
                terminal |= [game.life_lost for game in self._games]
            self.obs = np.array(next_obs)
            observe(Transitions(obs, action, np.array(reward), self.obs, terminal, np.array(truncated)))
            tally.task_reward += sum(task_reward)
            if True in terminated or True in truncated:
                self._restart_finished(self.obs, first_step, terminated, truncated)

    def _restart_finished(
        self, obs: np.ndarray, first_step: int, terminated: Sequence[bool], truncated: Sequence[bool]
    ) -> None:
        for index, task in enumerate(self.tasks):
            if terminated[index] or truncated[index]:
                totals = task.episode_return, task.episode_length
                self.tally.end_episode(first_step + index, *totals, terminated[index])
                obs[index] = task.reset()

    def get_state(self) -> dict[str, Any]:
        if self.obs is None:
            return {"step": self.step, "tasks": [], "obs": None}
        return {"step": self.step, "tasks": [task.get_state() for task in self.tasks], "obs": self.obs}

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether that was exact. If not, the next step starts a fresh episode in every environment."""
        exact = [task.set_state(saved) for task, saved in zip(self.tasks, state["tasks"], strict=False)]
        self.step, self.obs = state["step"], state["obs"] if all(exact) else None
        return all(exact)
