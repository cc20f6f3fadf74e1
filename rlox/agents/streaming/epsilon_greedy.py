"""What Stream Q and Stream SARSA share: one network of action values, and epsilon-greedy actions from it."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.agents.streaming.base import td_signals
from rlox.agents.streaming.settings import StreamQSettings
from rlox.agents.streaming.stream_x import StreamX
from rlox.errors import RloxError
from rlox.part import Part


class ExplorationClock(Part):
    """The steps for which epsilon has fallen. A reset starts the fall again."""

    steps = 0

    def tick(self) -> None:
        self.steps += not self.frozen

    def get_state(self) -> int:
        return self.steps

    def set_state(self, state: int) -> None:
        self.steps = state


class EpsilonGreedyAgent(StreamX):
    """A subclass says what the target makes of the next action."""

    settings_model = StreamQSettings

    def __init__(self, observation_space: Box, action_space: Discrete, seed: int, **settings: Any) -> None:
        super().__init__(observation_space, action_space, seed, **settings)
        self.critic = self.add_network("critic", self.obs_size, self.action_size)
        self.finish_networks()
        self.clock = self.parts["exploration"] = ExplorationClock()

    def bootstrap(self, next_values: list[float], next_action: int) -> tuple[float, bool]:
        """The value of the next state, and whether the trace outlives this step."""
        raise NotImplementedError

    def act(self, obs: np.ndarray) -> int:
        return self.pending.pop() if self.pending else self.choose(obs, self.rng)

    def learn(
        self,
        obs: np.ndarray,
        action: Any,
        reward: float,
        next_obs: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> dict[str, float]:
        gamma, ended = self.settings.gamma, terminated or truncated
        sigma = self.reward_scale.push(reward, gamma, ended)
        self.clock.tick()
        epsilon = self.epsilon()

        output, next_output = self.critic.forward_and_peek(obs, next_obs)
        q, next_values = output.item(action), next_output.tolist()
        next_action = _pick(next_values, epsilon, self.rng)
        next_value, trace_lives = self.bootstrap(next_values, next_action)
        delta = reward / sigma + (0.0 if terminated else gamma) * next_value - q

        taken = np.zeros(self.action_size, np.float32)
        taken[action] = 1
        self.critic.learn(taken, delta)
        if ended or not trace_lives:
            self.critic.clear_traces()
        if not ended:
            self.pending.append(next_action)
        signals = td_signals(sigma * delta, sigma, sigma * q, _entropy(epsilon, self.action_size))
        signals["epsilon"] = epsilon
        return signals

    def epsilon(self) -> float:
        settings, steps = self.settings, self.clock.steps
        if settings.schedule_steps is None and steps:
            raise RloxError("algo.schedule_steps is not set. Outside a run, give the length of the schedule.")
        fall_steps = settings.exploration_fraction * (settings.schedule_steps or 1)
        if steps >= fall_steps:
            return settings.epsilon_end
        return settings.epsilon_start + (settings.epsilon_end - settings.epsilon_start) * steps / fall_steps

    def choose(self, obs: np.ndarray, rng: np.random.Generator | None) -> int:
        values = self.critic.peek(obs)
        return int(values.argmax()) if rng is None else _pick(values.tolist(), self.epsilon(), rng)

    def policy_distribution(self, obs: np.ndarray) -> tuple[np.ndarray, ...]:
        epsilon = self.epsilon()
        probabilities = np.full(self.action_size, epsilon / self.action_size)
        probabilities[self.choose(obs, None)] += 1 - epsilon
        return (probabilities,)


def _pick(values: list[float], epsilon: float, rng: np.random.Generator) -> int:
    draw = rng.random()
    # A draw that is below epsilon is uniform there, so it also picks the action.
    return int(draw / epsilon * len(values)) if draw < epsilon else values.index(max(values))


def _entropy(epsilon: float, actions: int) -> float:
    other = epsilon / actions
    greedy = 1 - epsilon + other
    return -greedy * math.log(greedy) - (1 - greedy) * math.log(other) if other else 0.0
