"""Stream Q(lambda) (Elsayed, Vasan and Mahmood, arXiv 2410.14606)."""

from rlox.agents.streaming.epsilon_greedy import EpsilonGreedyAgent


class StreamQ(EpsilonGreedyAgent):
    def bootstrap(self, next_values: list[float], next_action: int) -> tuple[float, bool]:
        """Watkins's rule: what follows an exploratory action says nothing of the greedy policy."""
        best = max(next_values)
        return best, next_values[next_action] == best
