"""Running a policy without learning, in an environment and on random streams of its own."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from rlox.config.identity import digest
from rlox.envs.make import import_extra
from rlox.envs.task import Task
from rlox.errors import RloxError
from rlox.run.global_generators import GlobalGenerators
from rlox.run.machine import training_mode
from rlox.run.world import World
from rlox.seeding import stream_seed

_RANDOM_STEPS = 5000
# The jobs of a sweep that share a process mostly ask the same.
_known_random_returns: dict[str, float | None] = {}


@dataclass
class Rehearsal:
    """A frozen policy in one regime. With no `policy`, actions are uniformly random."""

    world: World
    policy: Callable[[np.ndarray, np.random.Generator | None], Any] | None
    regime: str
    seed: int
    deterministic: bool

    def evaluate(self, n_episodes: int, max_episode_steps: int) -> dict[str, Any]:
        returns, lengths, ended = zip(*self.episodes(max_episode_steps, n_episodes), strict=True)
        return {
            "mean_reward": float(np.mean(returns)),
            "std_reward": float(np.std(returns)),
            "returns": list(returns),
            "lengths": list(lengths),
            "cut_short": ended.count(False),
        }

    def episodes(
        self, max_episode_steps: int, n_episodes: float = np.inf, budget_steps: float = np.inf
    ) -> list[tuple[float, int, bool]]:
        """Each episode's return, its length and whether it ended by itself, until either limit is reached."""
        episodes: list[tuple[float, int, bool]] = []
        with self._stage() as (task, rng):
            while len(episodes) < n_episodes and budget_steps > 0:
                ended = any(islice(self._steps(task, rng), max_episode_steps))
                episodes.append((task.episode_return, task.episode_length, ended))
                budget_steps -= task.episode_length
        return episodes

    def record_video(self, path: Path, max_steps: int) -> float:
        import_extra("video", "imageio", "imageio_ffmpeg")
        import imageio.v2 as imageio

        if (suffix := path.suffix.lower()) not in (".mp4", ".gif"):
            raise RloxError(f"A video is an .mp4 or a .gif, and {path.name} is neither.")
        with self._stage(render_mode="rgb_array") as (task, rng):
            if task.env.render_mode != "rgb_array":
                raise RloxError("A video needs an environment with render_mode='rgb_array'.")
            rate = task.frames_per_second
            pace: Any = (
                {"duration": 1000 / rate} if suffix == ".gif" else {"fps": rate, "macro_block_size": 2}
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            writer: Any = imageio.get_writer(path.absolute(), **pace)
            with writer:
                for _ in islice(self._steps(task, rng), max_steps):
                    writer.append_data(_frame(task))
            return task.episode_return

    @contextmanager
    def _stage(self, **kwargs: Any) -> Iterator[tuple[Task, np.random.Generator]]:
        for_globals, for_task, for_policy = (
            stream_seed(self.seed, "evaluation", index) for index in range(3)
        )
        with training_mode(self.world.config.threads), GlobalGenerators(for_globals).in_use():
            task = self.world.side_task(for_task, self.regime, self.policy is not None, **kwargs)
            with closing(task.env):
                yield task, np.random.default_rng(for_policy)

    def _steps(self, task: Task, rng: np.random.Generator) -> Iterator[bool]:
        """One episode. Yields after each step whether it was the last."""
        obs, ended, space = task.reset(), False, task.action_space
        while not ended:
            if self.policy:
                action = self.policy(obs, None if self.deterministic else rng)
            elif isinstance(space, Discrete):
                action = rng.integers(space.n)
            else:
                action = rng.uniform(-1, 1, space.shape).astype(np.float32)
            obs, _, _, terminated, truncated = task.step(action)
            ended = terminated or truncated
            yield ended


def random_returns(world: World, code: str, fingerprint: str) -> dict[str, float | None]:
    """A random policy's mean return in each regime, from a fixed seed. None where no episode ends soundly."""
    config, means = world.config, {}
    for label in world.regime_labels:
        shifts = config.regime.regimes.get(label, [])
        # A user's shift may draw its size from the seed.
        seed = any("_target_" in shift for shift in shifts) and config.seed
        key = digest([config.env.model_dump(), shifts, seed, code, fingerprint])
        if config.env.id is None or key not in _known_random_returns:
            _known_random_returns[key] = _random_return(world, label)
        means[label] = _known_random_returns[key]
    return means


def _random_return(world: World, label: str) -> float | None:
    # Whatever the environment makes of random actions must not undo a run that has ended.
    with suppress(Exception):
        episodes = Rehearsal(world, None, label, 0, False).episodes(_RANDOM_STEPS, budget_steps=_RANDOM_STEPS)
        if returns := [episode_return for episode_return, _, ended in episodes if ended]:
            return float(np.mean(returns))
    return None


def _frame(task: Task) -> Any:
    try:
        return task.env.render()
    except Exception as error:
        raise RloxError(
            f"Cannot render: {error}. Without a display, MuJoCo needs MUJOCO_GL=egl or osmesa."
        ) from error
