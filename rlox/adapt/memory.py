"""A memory of regimes, under the oracle's labels."""

from typing import Any

from rlox.adapt.response import Moment, Response
from rlox.errors import RloxError
from rlox.stats.statistics import Statistics


class Memory(Response):
    """Stores the parts under the regime that ends, and restores those of the one that begins."""

    def __init__(self, on_new: str, count: float, capacity: int) -> None:
        self.on_new = on_new
        self.count = count
        self.capacity = capacity
        self._current: str | None = None
        # In the order in which the regimes were left.
        self._stored: dict[str, list[Any]] = {}

    def bind(self) -> None:
        self._initial = self.save_parts()
        self._statistics = [part for part in self.parts.values() if isinstance(part, Statistics)]
        if self.on_new == "recount" and not self._statistics:
            raise RloxError("on_new=recount acts on running statistics, and none of these parts is one.")

    def respond(self, moment: Moment) -> str:
        ended, self._current = self._current or moment.first_regime, moment.regime
        if ended == moment.regime:
            return f"still in {ended}"
        remembered = self._stored.pop(moment.regime, None)
        self._stored[ended] = self.save_parts()
        if len(self._stored) > self.capacity:
            del self._stored[next(iter(self._stored))]
        if remembered is not None:
            self.restore_parts(remembered)
        elif self.on_new == "reset":
            self.restore_parts(self._initial)
        elif self.on_new == "recount":
            for statistics in self._statistics:
                statistics.recount(self.count)
        met = f"new {moment.regime} ({self.on_new})" if remembered is None else f"restored {moment.regime}"
        return f"stored {ended}; {met}; holds {bytes_in(self._stored)} bytes"


def bytes_in(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(bytes_in, value)) if isinstance(value, list | tuple) else getattr(value, "nbytes", 8)
