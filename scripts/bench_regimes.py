"""Times what regimes, the detector, `adapt=auto` and the diagnostics add to an AVG step on HalfCheetah.

The runs take turns in one process. Each shift has a size that changes nothing, so all of them take the very same
steps, and differ only in the work that is timed.
"""

import time

import numpy as np
from bench_tables import print_table

from rlox.trainer import Trainer

TURNS, TURN_STEPS = 15, 2000
CASES = {
    "`sensor_offset`": "regime=sensor_offset regime.pattern=B regime.size=0",
    "`sensor_noise`": "regime=sensor_noise regime.pattern=B regime.size=0",
    "`actuator_gain`": "regime=actuator_gain regime.pattern=B regime.size=1",
    "`mass`": "regime=mass regime.pattern=B regime.size=1",
    "`reward_scale`": "regime=reward_scale regime.pattern=B regime.size=1",
    "the detector, `log.alarms=true`": "log.alarms=true",
    "`adapt=auto`": "adapt=auto",
    "`log.diagnostics=false`": "log.diagnostics=false",
}


def seconds_for_a_turn(trainer: Trainer) -> float:
    started = time.perf_counter()
    trainer.train(TURN_STEPS)
    return time.perf_counter() - started


def main() -> None:
    trainers = [
        Trainer("avg", "halfcheetah", overrides=[*overrides.split(), "log.progress=false"])
        for overrides in ("", *CASES.values())
    ]
    _warm_up, *turns = ([seconds_for_a_turn(trainer) for trainer in trainers] for _ in range(1 + TURNS))
    plain, *others = np.transpose(turns)
    added = (f"{np.median(seconds / plain) - 1:.1%}" for seconds in others)
    print_table(["What", "Time added"], zip(CASES, added, strict=True))


if __name__ == "__main__":
    main()
