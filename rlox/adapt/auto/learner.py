"""What `adapt=auto` does to the agent itself."""

from typing import Any

from rlox.agents.streaming.base import StreamingAgent
from rlox.state import Stateful

# While a task is learned anew, the horizon 1 / (1 - gamma) is this share of the agent's own.
_HORIZON_SHARE = 0.25


class Learner(Stateful):
    """Swaps what the agent has learned, and shortens its horizon for a while."""

    def __init__(self, agent: StreamingAgent) -> None:
        self._agent = agent
        # The step at which it ends, and the gamma to go back to.
        self._short_horizon: tuple[int, float] | None = None

    def become(self, learner: dict[str, Any]) -> None:
        """Take on a learner's weights and statistics. What the run and its other rules have set stays."""
        self._restore_horizon()
        now = self._agent.get_state()
        self._agent.set_state(learner | {key: now[key] for key in ("settings", "frozen", "half_lives")})
        self._agent.abandon_episode()

    def shorten_horizon(self, until: int) -> float | None:
        """Returns the new gamma, or None if the agent has none to change."""
        if "gamma" not in self._agent.settings.changeable:
            return None
        gamma = self._agent.settings.gamma
        self._short_horizon = until, gamma
        self._agent.configure(gamma=_shortened(gamma))
        return _shortened(gamma)

    def ends_short_horizon(self, step: int) -> bool:
        """Go back to the agent's own horizon if that is due, and return whether it did."""
        return bool(self._short_horizon and step >= self._short_horizon[0] and self._restore_horizon())

    def get_state(self) -> dict[str, Any]:
        return {"short_horizon": self._short_horizon}

    def set_state(self, state: dict[str, Any]) -> None:
        self._short_horizon = state["short_horizon"]

    def _restore_horizon(self) -> bool:
        spell, self._short_horizon = self._short_horizon, None
        # Another rule may have set gamma since.
        if not spell or self._agent.settings.gamma != _shortened(spell[1]):
            return False
        self._agent.configure(gamma=spell[1])
        return True


def _shortened(gamma: float) -> float:
    return max(0.0, 1 - (1 - gamma) / _HORIZON_SHARE)
