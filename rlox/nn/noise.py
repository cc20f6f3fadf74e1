"""Standard normal draws, a row at a time."""

from typing import Any

import numpy as np

_BLOCK = 256


class NormalNoise:
    """Draws in blocks, since one call of a generator costs as much as a small layer."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._size = size
        self._rng = rng
        self._refill()

    def draw(self) -> np.ndarray:
        if not self._rows:
            self._refill()
        return self._rows.pop()

    def get_state(self) -> dict[str, Any]:
        return {"block_start": self._block_start, "left": len(self._rows)}

    def set_state(self, state: dict[str, Any]) -> None:
        self._rng.bit_generator.state = state["block_start"]
        self._refill()
        del self._rows[state["left"] :]

    def _refill(self) -> None:
        self._block_start = self._rng.bit_generator.state
        self._rows = list(self._rng.standard_normal((_BLOCK, self._size), np.float32))
