"""The one training loop."""

import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from rlox.errors import DivergedError, RloxError
from rlox.run.callback import Callback, Outcome
from rlox.run.experiment import Experiment
from rlox.run.machine import training_mode
from rlox.signals import HeldSignals

_PAUSE_SECONDS = 0.25


def train(
    experiment: Experiment,
    until: int,
    callbacks: Sequence[Callback],
    signals: HeldSignals,
    save: Callable[[], None],
) -> Outcome:
    """Train to the step `until`, or until something ends the run, and tell the callbacks how it ended.

    `save` is called at the end if the state is whole, which after an error in mid-step it is not.
    """
    try:
        _advance(experiment, until, callbacks, signals)
        save()
        if signals.received is not None and experiment.step < until:
            outcome = Outcome("interrupted", signal.Signals(signals.received).name)
        else:
            outcome = Outcome("finished")
            # After the save: a run that is extended takes this row back, and fills the window.
            if row := experiment.open_window():
                for callback in callbacks:
                    callback.on_window(row)
    except DivergedError as error:
        cause = f"at step {experiment.step}, {error}"
        outcome = Outcome("diverged", cause, DivergedError(f"Diverged: {cause}."))
    except KeyboardInterrupt as error:
        outcome = Outcome("interrupted", "stopped before it could save", error)
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, RloxError) else f"{type(error).__name__}: "
        outcome = Outcome("failed", f"at step {experiment.step}, {kind}{error}", error)
    # Each is told, also if an earlier one raises.
    with ExitStack() as endings:
        for callback in reversed(callbacks):
            endings.callback(callback.on_end, outcome)
    return outcome


def _advance(experiment: Experiment, until: int, callbacks: Sequence[Callback], signals: HeldSignals) -> None:
    stride = 1
    with training_mode(experiment.config.threads):
        while experiment.step < until and signals.received is None:
            first_step, started = experiment.step, time.perf_counter()
            experiment.advance(min(until, first_step + stride), callbacks)
            rate = (experiment.step - first_step) / (time.perf_counter() - started)
            stride = max(1, min(4 * stride, int(rate * _PAUSE_SECONDS)))
            answers = [callback.on_pause(experiment.step) for callback in callbacks]
            if False in answers:
                return
