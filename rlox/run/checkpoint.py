"""The checkpoint file: tensors and plain values, which load without running any code."""

import zipfile
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rlox.errors import DivergedError, RloxError
from rlox.files import replace_atomically
from rlox.run.experiment import Experiment
from rlox.run.machine import training_mode
from rlox.run_format import FORMAT

# Marks a value that `torch.load(weights_only=True)` would refuse in its own type.
_KIND = "__rlox_kind__"
_KEYS = {"config", "code", "fingerprint", "step", "state", "record"}


def save_checkpoint(path: Path, experiment: Experiment, record: dict[str, Any] | None = None) -> None:
    """`record` is the run folder's own bookkeeping."""
    # On a busy machine torch's threads wait for each other, and a save takes ten times as long.
    with training_mode(experiment.config.threads):
        if not all(weight.isfinite().all() for weight in experiment.agent.parameters()):
            raise DivergedError("the learner's weights are not finite")
        state = experiment.get_state()
    content = {
        "format": FORMAT,
        "config": experiment.config.values(),
        "code": experiment.code,
        "fingerprint": experiment.fingerprint,
        "step": experiment.step,
        "state": state,
        "record": record,
    }
    with replace_atomically(path) as file:
        try:
            torch.save(_encode(content), file)
        except RuntimeError as error:
            # torch hides a full disk behind an error of its own.
            raise error.__context__ or error from None


def load_checkpoint(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise RloxError(f"There is no checkpoint at {path}.")
    try:
        # torch reads past a flipped bit, so check the archive's own sums.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:
                raise ValueError("a checksum does not match")
        content = _decode(torch.load(path, map_location="cpu", weights_only=True))
        written_as = content["format"]
        if written_as == FORMAT and (missing := _KEYS - content.keys()):
            raise ValueError(f"it has no {min(missing)}")
    except Exception as error:
        reason = (str(error) or type(error).__name__).splitlines()[0].partition(". ")[0]
        raise RloxError(
            f"{path} is damaged, or is no rlox checkpoint ({reason}). It was left as it is."
        ) from error
    if written_as != FORMAT:
        raise RloxError(f"{path} has format {written_as}, and this rlox reads format {FORMAT}. Upgrade rlox.")
    return content


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        array = np.require(value, requirements=["C", "W"])
        return {_KIND: kind, "value": torch.from_numpy(array)}
    if isinstance(value, deque | set):
        return {
            _KIND: type(value).__name__,
            "value": _encode(list(value)),
            "maxlen": getattr(value, "maxlen", None),
        }
    if isinstance(value, dict):
        return {_key(key): _encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_encode, value))
    if isinstance(value, torch.Tensor) or value is None or type(value) in (bool, int, float, str, bytes):
        return value
    raise RloxError(
        f"A checkpoint holds tensors, arrays and plain values, and cannot hold a {type(value).__name__}."
    )


def _key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_key, key))
    return key.item() if isinstance(key, np.generic) else key


def _decode(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_decode, value))
    if not isinstance(value, dict):
        return value
    match value.get(_KIND):
        case "array":
            return value["value"].numpy()
        case "scalar":
            return value["value"].numpy()[()]
        case "deque":
            return deque(_decode(value["value"]), value["maxlen"])
        case "set":
            return set(_decode(value["value"]))
    return {key: _decode(item) for key, item in value.items()}
