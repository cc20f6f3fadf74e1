"""Forking a run from a cached trunk, and leaving a trunk in the cache for the next."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rlox.config.schema import RunConfig
from rlox.config.trunk import trunk_of
from rlox.errors import RloxError
from rlox.run.callback import Callback, Outcome
from rlox.run.checkpoint import load_checkpoint
from rlox.run.csv_log import CsvLog
from rlox.run.experiment import Experiment
from rlox.run.file_recorder import FileRecorder
from rlox.run.folder import RunFolder
from rlox.run.replay import replay, replay_events


def fork_from_cache(experiment: Experiment, files: FileRecorder, recorders: Sequence[Callback]) -> bool:
    """Bring a run from step 0 to its trunk's end, logs and all, if the cache has that trunk."""
    listens = experiment.adaptation.detector is not None
    for with_detector in (True,) if listens else (True, False):
        trunk = _trunk_for(experiment, with_detector)
        checkpoint = trunk and _finished_checkpoint(trunk, experiment.fingerprint)
        if not (trunk and checkpoint):
            continue
        would_have_acted_otherwise = trunk.adapt != experiment.config.adapt and (listens or trunk.rules)
        if would_have_acted_otherwise and checkpoint["state"]["adaptation"]["alarms"]:
            continue
        if not _restores_exactly(trunk, checkpoint["state"]):
            return False
        experiment.set_state(checkpoint["state"])
        replay(_folder(trunk).path, recorders, checkpoint["record"]["rows"])
        if trunk.rules:
            # It has acted as this run would have. A plain trunk's alarms only come from its passive detector.
            replay_events(_folder(trunk).path, recorders, checkpoint["record"]["rows"])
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
        trunk, self._trunk = self._trunk, None
        if self._experiment.adaptation.firings or _finished_checkpoint(trunk, self._experiment.fingerprint):
            return
        state = self._experiment.get_state()
        if not _restores_exactly(trunk, state):
            return
        try:
            # If another process has the folder, it is writing the same trunk.
            with suppress(RloxError), _folder(trunk).claimed():
                copy = Experiment(trunk)
                files = FileRecorder(_folder(trunk), copy, None)
                copy.set_state(state)
                replay(self._source.path, [files], self._files.record()["rows"])
                files.save()
                files.on_end(Outcome("finished"))
        except OSError as error:
            print(f"The trunk was not cached: {error}", file=sys.stderr)


def _folder(trunk: RunConfig) -> RunFolder:
    assert trunk.run_dir
    return RunFolder(trunk.run_dir)


def _trunk_for(experiment: Experiment, with_detector: bool) -> RunConfig | None:
    has_trunk = experiment.adaptation.waits_for_triggers or experiment.config.adapts_itself
    return trunk_of(experiment.config, with_detector) if has_trunk else None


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
    at_fork = 0 <= checkpoint["step"] - trunk.steps < trunk.n_envs
    return checkpoint if at_fork and checkpoint["fingerprint"] == fingerprint else None


def _restores_exactly(trunk: RunConfig, state: dict[str, Any]) -> bool:
    trial = Experiment(trunk)
    trial.set_state(state)
    return not trial.inexact_resumes
