"""What a stream counts for the logs."""

from rlox.state import Stateful


class Tally(Stateful):
    def __init__(self) -> None:
        # (step, return, length) of the episodes that no recorder has had yet.
        self.episodes: list[tuple[int, float, int]] = []
        self.start_window(0)

    def start_window(self, step: int) -> None:
        self.window_start = step
        self.task_reward = 0.0
        self.terminations = 0

    def end_episode(self, step: int, episode_return: float, length: int, terminated: bool) -> None:
        self.episodes.append((step, episode_return, length))
        self.terminations += terminated
