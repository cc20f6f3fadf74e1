"""Holding back a request to stop until the run is saved."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import Any, Self

# A wrapper such as make or timeout may pass one request on twice. A repeat after this long is impatience.
PATIENCE_SECONDS = 2.0


class Interrupted(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        super().__init__(signal.Signals(signal_number).name)
        self.signal_number = signal_number


def stop_signals() -> list[int]:
    """Ctrl-C, SIGTERM, and the loss of the terminal unless `nohup` has asked to ignore that."""
    hangup = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hangup]


def interrupt(number: int, _: FrameType | None) -> None:
    raise Interrupted(number)


@contextmanager
def handled_by(handler: Callable[[int, FrameType | None], None], numbers: Iterable[int]) -> Iterator[None]:
    displaced = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in displaced.items():
            signal.signal(number, earlier)


def exit_on_stop() -> AbstractContextManager[None]:
    """For a command's imports, which turn a `KeyboardInterrupt` into other errors, or swallow it."""
    return handled_by(lambda number, _: os._exit(128 + number), stop_signals())


class HeldSignals:
    """Notes a signal to stop in `received`, and on exit hands the first to the handler that it displaced.

    SIGUSR2 too where something handles it, as submitit does to requeue a job. That one goes before any other,
    since a preempted job gets SIGTERM just ahead of it.
    """

    def __init__(self) -> None:
        self.received: int | None = None
        self._displaced: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            requeue = [signal.SIGUSR2] if callable(signal.getsignal(signal.SIGUSR2)) else []
            for number in (*stop_signals(), *requeue):
                self._displaced[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._displaced.items():
            signal.signal(number, handler)
        if self.received is not None:
            signal.raise_signal(self.received)
            raise Interrupted(self.received)

    def _note(self, number: int, _: FrameType | None) -> None:
        if self.received is None or number == signal.SIGUSR2:
            self.received, self._received_at = number, time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - self._received_at > PATIENCE_SECONDS:
            raise Interrupted(number)
