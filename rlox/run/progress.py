"""Showing how far a run has come: a bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections import deque
from statistics import fmean
from typing import Any

from tqdm import tqdm

from rlox.run.callback import Callback, Outcome, Row

_LINE_SECONDS = 10
_FORMAT = "{n_fmt}/{total_fmt} steps, {rate_noinv_fmt}, {remaining} left{postfix}"


class Meter:
    def __init__(self, step: int, until: int) -> None:
        self._meter: dict[str, Any] = {"total": until, "initial": step, "unit": " steps", "unit_scale": True}
        self._bar = (
            # The mean rate since the start, because a sweep's steps arrive in bursts.
            tqdm(
                **self._meter,
                bar_format="{l_bar}{bar}| " + _FORMAT,
                dynamic_ncols=True,
                smoothing=0,
                miniters=0,
            )
            if sys.stderr.isatty()
            else None
        )
        self._started = self._printed = time.monotonic()
        self._step, self._remark = step, ""

    def show(self, step: int, remark: str) -> None:
        # Parallel environments can pass the end, where tqdm would forget its total.
        step = min(step, self._meter["total"])
        self._step, self._remark = step, remark
        if self._bar is not None:
            self._bar.set_postfix_str(remark, refresh=False)
            self._bar.update(step - self._bar.n)
        elif time.monotonic() - self._printed >= _LINE_SECONDS:
            self._print_line()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        else:
            self._print_line()

    def _print_line(self) -> None:
        self._printed = time.monotonic()
        elapsed = self._printed - self._started
        line = tqdm.format_meter(
            self._step, elapsed=elapsed, bar_format=_FORMAT, postfix=self._remark, **self._meter
        )
        print(line, file=sys.stderr, flush=True)


class Progress(Callback):
    def __init__(self, step: int, until: int) -> None:
        self._returns: deque[float] = deque(maxlen=10)
        self._meter = Meter(step, until)

    def on_episode(self, row: Row) -> None:
        self._returns.append(row["return"])

    def on_pause(self, step: int) -> None:
        self._meter.show(step, f"return {fmean(self._returns):.1f}" if self._returns else "")

    def on_end(self, outcome: Outcome) -> None:
        self._meter.close()
