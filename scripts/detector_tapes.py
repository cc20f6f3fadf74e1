"""Records what the change detector would see of a run: a stationary trunk, and a fork for each shift.

The detector only watches, so replaying a tape raises the very alarms of `log.alarms=true`, and another setting
of the detector can be measured without training again.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rlox.adapt.detector import Detector
from rlox.config.arguments import config_from_arguments
from rlox.errors import RloxError
from rlox.files import replace_atomically
from rlox.run.experiment import Experiment
from rlox.run.machine import training_mode

CORE_SHIFTS = ("sensor_offset", "actuator_flip", "mass", "reward_scale", "reverse")
# A shift counts as caught within this many steps.
DEADLINE_STEPS = 1000
# A core shift lasts this long, and then the world is A again for the length of the deadline.
VISIT_STEPS = 5000
TRUNK = "stationary"
COLUMNS = ("obs", "action", "reward", "next_obs")


class Case(NamedTuple):
    algo: str
    env: str
    seed: int
    trunk_steps: int

    def make_experiment(self, *overrides: str) -> Experiment:
        arguments = [f"seed={self.seed}", "log.diagnostics=false", *overrides]
        return Experiment(config_from_arguments(self.algo, self.env, None, {}, {}, arguments, None))

    def make_detector(self, *overrides: str) -> Detector:
        detector = self.make_experiment("log.alarms=true", *overrides).adaptation.detector
        if detector is None:
            raise RloxError(f"The detector watches streaming agents, and {self.algo} is a batch agent.")
        return detector


class _Recorder(Detector):
    """Takes the detector's place in a run."""

    def __init__(self) -> None:
        self.transitions: list[tuple[Any, ...]] = []

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray) -> bool:
        self.transitions.append((obs, np.array(action), reward, next_obs))
        return False


def advance(experiment: Experiment, until: int) -> None:
    with training_mode(1):
        while experiment.step < until:
            experiment.advance(until, [])


def replay(detector: Detector, tape: Sequence[np.ndarray]) -> list[tuple[int, str]]:
    """Each alarm's step, counted from the start of the tape, and its detail."""
    with training_mode(1):
        transitions = enumerate(zip(*tape, strict=True), 1)
        return [(step, detector.detail) for step, transition in transitions if detector.watch(*transition)]


def tapes_of(case: Case, folder: Path, shifts: Collection[str]) -> dict[str, list[np.ndarray]]:
    """By regime, the columns of its transitions. They are recorded unless `folder` has them all."""
    path, names = folder / f"{'-'.join(map(str, case))}.npz", (TRUNK, *shifts)
    arrays = {}
    if path.exists():
        with np.load(path) as stored:
            arrays = dict(stored)
    if not all(f"{name}.obs" in arrays for name in names):
        arrays |= _record(case, shifts)
        folder.mkdir(parents=True, exist_ok=True)
        with replace_atomically(path) as file:
            np.savez(file, allow_pickle=False, **arrays)
    return {name: [arrays[f"{name}.{column}"] for column in COLUMNS] for name in names}


def _record(case: Case, shifts: Collection[str]) -> dict[str, np.ndarray]:
    timing = [f"regime.first={case.trunk_steps}", f"regime.every={VISIT_STEPS}", "regime.pattern=ABA"]
    # First, so that a shift that cannot act is refused before any training.
    forks = {shift: case.make_experiment(f"regime={shift}", *timing) for shift in shifts}
    trunk = case.make_experiment()
    arrays = _run(trunk, TRUNK, case.trunk_steps)
    for shift, fork in forks.items():
        fork.set_state(trunk.get_state())
        arrays |= _run(fork, shift, case.trunk_steps + VISIT_STEPS * (shift in CORE_SHIFTS) + DEADLINE_STEPS)
    return arrays


def _run(experiment: Experiment, name: str, until: int) -> dict[str, np.ndarray]:
    recorder = experiment.adaptation.detector = _Recorder()
    advance(experiment, until)
    experiment.adaptation.detector = None
    columns = zip(*recorder.transitions, strict=True)
    return {f"{name}.{column}": np.array(values) for column, values in zip(COLUMNS, columns, strict=True)}
