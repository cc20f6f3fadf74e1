"""Stream SARSA(lambda) (Elsayed, Vasan and Mahmood, arXiv 2410.14606)."""

from rlox.agents.streaming.epsilon_greedy import EpsilonGreedyAgent


class StreamSARSA(EpsilonGreedyAgent):
    def bootstrap(self, next_values: list[float], next_action: int) -> tuple[float, bool]:
        return next_values[next_action], True
