"""Forking a run from a cached trunk, and leaving a trunk in the cache for the next."""

import csv
import heapq
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from rlox import run_format
from rlox.config.schema import RunConfig
from rlox.config.trunk import trunk_of
from rlox.errors import RloxError
from rlox.run.callback import Callback, Outcome, Row
from rlox.run.checkpoint import load_checkpoint
from rlox.run.csv_log import CsvLog
from rlox.run.experiment import Experiment
from rlox.run.file_recorder import FileRecorder
from rlox.run.folder import RunFolder

_WHOLE_NUMBERS = ("step", "length", "terminations")


def fork_from_cache(experiment: Experiment, files: FileRecorder, recorders: Sequence[Callback]) -> bool:
    """Bring a run from step 0 to its trunk's end, logs and all, if the cache has that trunk."""
    listens = experiment.adaptation.detector is not None
    for with_detector in (True,) if listens else (True, False):
        trunk = _trunk_for(experiment, with_detector)
        checkpoint = trunk and _finished_checkpoint(trunk, experiment.fingerprint)
        if not (trunk and checkpoint) or (listens and checkpoint["state"]["adaptation"]["alarms"]):
            continue
        if not _restores_exactly(trunk, checkpoint["state"]):
            return False
        experiment.set_state(checkpoint["state"])
        _replay(_folder(trunk).path, checkpoint["record"], recorders)
        files.status["trunk"] = _folder(trunk).path.name
        files.save()
        return True
    return False


class TrunkKeeper(Callback):
    """Copies a run that began at step 0 into the cache as it passes its fork."""

    def __init__(self, experiment: Experiment, folder: RunFolder, files: FileRecorder) -> None:
        self._experiment = experiment
        self._source = folder
        self._files = files
        self._trunk = _trunk_for(experiment, with_detector=experiment.config.uses_detector)

    def on_pause(self, step: int) -> None:
        if self._trunk is None or step < self._trunk.steps:
            return
        trunk, self._trunk, state = self._trunk, None, self._experiment.get_state()
        is_cached = _finished_checkpoint(trunk, self._experiment.fingerprint)
        if self._experiment.adaptation.firings or is_cached or not _restores_exactly(trunk, state):
            return
        try:
            # If another process has the folder, it is writing the same trunk.
            with suppress(RloxError), _folder(trunk).claimed():
                copy = Experiment(trunk)
                files = FileRecorder(_folder(trunk), copy, None)
                copy.set_state(state)
                _replay(self._source.path, self._files.record(), [files])
                files.save()
                files.on_end(Outcome("finished"))
        except OSError as error:
            print(f"The trunk was not cached: {error}", file=sys.stderr)


def _folder(trunk: RunConfig) -> RunFolder:
    assert trunk.run_dir
    return RunFolder(trunk.run_dir)


def _trunk_for(experiment: Experiment, with_detector: bool) -> RunConfig | None:
    return trunk_of(experiment.config, with_detector) if experiment.adaptation.waits_for_triggers else None


def _finished_checkpoint(trunk: RunConfig, fingerprint: str) -> dict[str, Any] | None:
    """None where the trunk is absent, unfinished, damaged or of another robot: the run then trains from step 0."""
    folder = _folder(trunk)
    try:
        checkpoint = load_checkpoint(folder.checkpoint)
        for name, rows in checkpoint["record"]["rows"].items():
            CsvLog.check(folder.path / name, rows)
    except RloxError:
        return None
    # Parallel environments overshoot by less than their number.
    n_envs: Any = trunk.algo.get("n_envs", 1)
    at_fork = 0 <= checkpoint["step"] - trunk.steps < n_envs
    return checkpoint if at_fork and checkpoint["fingerprint"] == fingerprint else None


def _restores_exactly(trunk: RunConfig, state: dict[str, Any]) -> bool:
    trial = Experiment(trunk)
    trial.set_state(state)
    return not trial.inexact_resumes


def _replay(folder: Path, record: dict[str, Any], recorders: Sequence[Callback]) -> None:
    """Hand a folder's episodes and windows to `recorders`, in the order in which they came about."""
    episodes, windows = (
        _rows(folder / name, record["rows"][name]) for name in (run_format.EPISODES, run_format.METRICS)
    )
    for row in heapq.merge(episodes, windows, key=lambda row: row["step"]):
        for recorder in recorders:
            (recorder.on_window if "reward_per_step" in row else recorder.on_episode)(row)


def _rows(path: Path, count: int) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        for row in islice(csv.DictReader(file), count):
            yield {
                name: text if name == "regime" else int(text) if name in _WHOLE_NUMBERS else float(text)
                for name, text in row.items()
                if text
            }
