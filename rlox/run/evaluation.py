"""Running a policy without learning, in an environment and on random streams of its own."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from rlox.envs.make import import_extra
from rlox.envs.task import Task
from rlox.errors import DivergedError, RloxError
from rlox.run.experiment import Experiment
from rlox.run.machine import training_mode
from rlox.run.seeds import GlobalGenerators, stream_seed

Policy = Callable[[np.ndarray], Any]
_RANDOM_STEPS = 5000


def evaluate(
    experiment: Experiment, n_episodes: int, deterministic: bool, seed: int | None, max_episode_steps: int
) -> dict[str, Any]:
    with _side_task(experiment, seed) as (task, rng):
        policy = _policy(experiment, None if deterministic else rng)
        episodes = [_episode(task, policy, max_episode_steps) for _ in range(n_episodes)]
    returns, lengths, ended = map(list, zip(*episodes, strict=True))
    return {
        "mean_reward": float(np.mean(returns)),
        "std_reward": float(np.std(returns)),
        "returns": returns,
        "lengths": lengths,
        "cut_short": ended.count(False),
    }


def record_video(
    experiment: Experiment, path: Path, deterministic: bool, seed: int | None, max_steps: int
) -> float:
    import_extra("video", "imageio", "imageio_ffmpeg")
    import imageio.v2 as imageio

    if (suffix := path.suffix.lower()) not in (".mp4", ".gif"):
        raise RloxError(f"A video is an .mp4 or a .gif, and {path.name} is neither.")
    with _side_task(experiment, seed, render_mode="rgb_array") as (task, rng):
        if task.env.render_mode != "rgb_array":
            raise RloxError("A video needs an environment with render_mode='rgb_array'.")
        rate = task.frames_per_second
        pace: dict[str, Any] = (
            {"duration": 1000 / rate} if suffix == ".gif" else {"fps": rate, "macro_block_size": 2}
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        writer: Any = imageio.get_writer(path.absolute(), **pace)
        with writer:
            for _ in islice(_steps(task, _policy(experiment, None if deterministic else rng)), max_steps):
                writer.append_data(_frame(task))
        return task.episode_return


def random_returns(experiment: Experiment) -> dict[str, float | None]:
    """A uniformly random policy's mean return, from a fixed seed. None where no episode ends soundly."""
    returns, steps_left = [], _RANDOM_STEPS
    with _side_task(experiment, 0) as (task, rng):
        space = task.action_space

        def policy(_: np.ndarray) -> Any:
            return (
                rng.integers(space.n)
                if isinstance(space, Discrete)
                else rng.uniform(-1, 1, space.shape).astype(np.float32)
            )

        try:
            while steps_left > 0:
                episode_return, length, ended = _episode(task, policy, _RANDOM_STEPS)
                returns += [episode_return] * ended
                steps_left -= length
        except DivergedError:
            pass
    return {"A": float(np.mean(returns)) if returns else None}


@contextmanager
def _side_task(
    experiment: Experiment, seed: int | None, **kwargs: Any
) -> Iterator[tuple[Task, np.random.Generator]]:
    seed = experiment.config.seed if seed is None else seed
    generators = GlobalGenerators(stream_seed(seed, "evaluation", 0))
    with training_mode(experiment.config.threads), generators.in_use():
        task = experiment.world.side_task(stream_seed(seed, "evaluation", 1), **kwargs)
        with closing(task.env):
            yield task, np.random.default_rng(stream_seed(seed, "evaluation", 2))


def _policy(experiment: Experiment, rng: np.random.Generator | None) -> Policy:
    return lambda obs: experiment.agent.predict(obs, rng)


def _steps(task: Task, policy: Policy) -> Iterator[bool]:
    """One episode. Yields after each step whether it was the last."""
    obs, ended = task.reset(), False
    while not ended:
        obs, _, _, terminated, truncated = task.step(policy(obs))
        ended = terminated or truncated
        yield ended


def _episode(task: Task, policy: Policy, max_steps: int) -> tuple[float, int, bool]:
    ended = any(islice(_steps(task, policy), max_steps))
    return task.episode_return, task.episode_length, ended


def _frame(task: Task) -> Any:
    try:
        return task.env.render()
    except Exception as error:
        raise RloxError(
            f"Cannot render: {error}. Without a display, MuJoCo needs MUJOCO_GL=egl or osmesa."
        ) from error
