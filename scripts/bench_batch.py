"""Times a training step of the batch agents beside Stable-Baselines3 and SBX, with the same settings.

All run in this process, on one core and one thread, and take turns, so that they meet the same machine.
A figure is the median over the turns of CPU time per environment step, after a turn that compiles and fills
buffers. rlox's run is a real one, with its folder and offline W&B. The others log nothing.

The bound is the time that the algorithm's matrix products and convolutions would take as dense products, at
the best rate that this core reaches on a 256 x 256 product, plus the time of the bare environment.
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from bench_tables import asked_for, print_table
from sb3_equivalents import make_model

from rlox import Callback, Trainer
from rlox.agents.batch.matmul import multiply
from rlox.envs.make import make_env
from rlox.run.machine import training_mode

TURNS = 5
HALFCHEETAH = "HalfCheetah-v5"
COLUMNS = {
    "rlox": "rlox (µs)",
    "sb3": "SB3 (µs)",
    "sbx": "SBX (µs)",
    "ratio": "Times the faster",
    "bound": "Bound (µs)",
    "share": "Bound / rlox",
}


def products(*sizes: int) -> tuple[int, int]:
    """An MLP's multiplications for one sample: in a forward pass, and in a backward pass to its weights."""
    layers = [inputs * outputs for inputs, outputs in pairwise(sizes)]
    return sum(layers), 2 * sum(layers) - layers[0]


def sac_products() -> float:
    (actor, actor_back), (critic, critic_back) = products(17, 256, 256, 12), products(23, 256, 256, 1)
    # Each critic runs as a target, for its own loss, and forward and back for the actor's.
    return 256 * (2 * actor + actor_back + 2 * (4 * critic + critic_back))


def td3_products() -> float:
    (actor, actor_back), (critic, critic_back) = products(17, 256, 256, 6), products(23, 256, 256, 1)
    return 256 * (actor + 2 * (2 * critic + critic_back) + (actor + actor_back + 2 * critic) / 2)


def atari_products() -> float:
    layers = [20**2 * 32 * 8**2 * 4, 9**2 * 64 * 4**2 * 32, 7**2 * 64 * 3**2 * 64, 3136 * 512, 512 * 7]
    # Forward to act, to learn and, on one step in five, to bootstrap. Then back.
    return (2 + 1 / 5) * sum(layers) + 2 * sum(layers) - layers[0]


class Case(NamedTuple):
    algo: str
    env_id: str
    turn_steps: int
    settings: dict[str, Any]
    products_per_step: float | None = None

    @property
    def label(self) -> str:
        return f"{self.algo} {self.env_id}"


WARM_UP = {"learning_starts": 250}
CASES = [
    Case("a2c", "CartPole-v1", 16_000, {}),
    Case("ppo", HALFCHEETAH, 4096, {"clip_value_loss": False, "vf_coef": 0.5, "anneal": []}),
    Case("a2c", "PongNoFrameskip-v4", 2000, {}, atari_products()),
    Case("sac", HALFCHEETAH, 500, {"critic_lr": 3e-4, "alpha_lr": 3e-4, **WARM_UP}, sac_products()),
    Case("td3", HALFCHEETAH, 500, WARM_UP, td3_products()),
]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    started = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - started) / repeats


def seconds_per_product() -> float:
    left, right, out = torch.randn(3, 256, 256)
    ours = partial(multiply, out.numpy(), left.numpy(), right.numpy(), np.zeros(256, np.float32), False)
    return min(seconds(work, 100) for work in (ours, partial(torch.mm, left, right, out=out))) / 256**3


def bare_step(env_id: str) -> Callable[[], None]:
    """A step on a random action. On Atari it is the emulator's four frames, with no preprocessing."""
    env: Any = make_env(env_id, {})
    env.reset(seed=0)
    action = env.action_space.sample()
    if "NoFrameskip" in env_id:
        env, action = gym.make(env_id, frameskip=4, obs_type="ram").unwrapped, 0
        env.reset(seed=0)

    def step() -> None:
        if any(env.step(action)[2:4]):
            env.reset()

    return step


class TakingTurns(Callback):
    """Stops rlox's clock after each turn, to give the others theirs."""

    def __init__(self, case: Case, models: dict[str, Any]) -> None:
        self.turns: list[dict[str, float]] = []
        self._case, self._models, self._bare_step = case, models, bare_step(case.env_id)
        self._started = time.process_time()

    def on_pause(self, step: int) -> None:
        steps = self._case.turn_steps
        if step % steps:
            return
        turn = {"rlox": (time.process_time() - self._started) / steps}
        for name, model in self._models.items():
            turn[name] = seconds(partial(model.learn, steps, reset_num_timesteps=False)) / steps
        turn["ratio"] = min(turn[name] for name in self._models) / turn["rlox"]
        if count := self._case.products_per_step:
            turn["bound"] = count * seconds_per_product() + seconds(self._bare_step, 200)
            turn["share"] = turn["bound"] / turn["rlox"]
        self.turns.append(turn)
        self._started = time.process_time()


def measure(case: Case, libraries: dict[str, Any]) -> dict[str, float]:
    # Windows end where turns do, and are no longer than the default.
    window = next(steps for steps in (1000, 512, 500) if case.turn_steps % steps == 0)
    log = {"progress": False, "window_steps": window}
    with tempfile.TemporaryDirectory() as folder, training_mode(threads=1):
        trainer = Trainer(
            case.algo, case.env_id, 0, case.settings, run_dir=folder, log=log, wandb={"mode": "offline"}
        )
        able = {name: library for name, library in libraries.items() if hasattr(library, case.algo.upper())}
        clock = TakingTurns(case, {name: make_model(each, trainer.config) for name, each in able.items()})
        trainer.callbacks.append(clock)
        trainer.train((1 + TURNS) * case.turn_steps)
    return {name: float(np.median([turn[name] for turn in clock.turns[1:]])) for name in clock.turns[0]}


def row(case: Case, libraries: dict[str, Any]) -> list[str]:
    cells = {
        name: f"{value:.2f}" if name in ("ratio", "share") else f"{value * 1e6:,.0f}"
        for name, value in measure(case, libraries).items()
    }
    return [f"`{case.label}`", *(cells.get(name, "") for name in COLUMNS)]


def main() -> None:
    cases = asked_for(CASES, __doc__)
    if hasattr(os, "sched_setaffinity"):
        # Before JAX loads, since it starts a thread for each core that it may use.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"
    libraries = {"sb3": import_module("stable_baselines3")}
    if find_spec("sbx"):
        libraries["sbx"] = import_module("sbx")
    else:
        print("Against Stable-Baselines3 alone: SBX comes with the `bench` extra.")

    print_table(["Case", *COLUMNS.values()], (row(case, libraries) for case in cases))


if __name__ == "__main__":
    main()
