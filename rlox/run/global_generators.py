"""Keeping users' draws from the global generators inside their own run."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


class GlobalGenerators:
    """A run's own copy of the global generators of torch, NumPy and Python, which users' code draws from."""

    def __init__(self, seed: int) -> None:
        self._state = {
            "torch": torch.Generator().manual_seed(seed).get_state(),
            "numpy": np.random.RandomState(seed).get_state(legacy=False),
            "python": random.Random(seed + 1).getstate(),
        }

    @contextmanager
    def in_use(self) -> Iterator[None]:
        host = _exchange(self._state)
        try:
            yield
        finally:
            self._state = _exchange(host)

    def get_state(self) -> dict[str, Any]:
        return self._state

    def set_state(self, state: dict[str, Any]) -> None:
        self._state = state


def _exchange(state: dict[str, Any]) -> dict[str, Any]:
    old = {
        "torch": torch.get_rng_state(),
        "numpy": np.random.get_state(legacy=False),
        "python": random.getstate(),
    }
    torch.set_rng_state(state["torch"])
    np.random.set_state(state["numpy"])
    random.setstate(state["python"])
    return old
