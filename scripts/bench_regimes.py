"""Times what regimes, the detector and the diagnostics add to an AVG step on HalfCheetah.

The runs take turns in one process. Each shift has a size that changes nothing, so all of them take the very same
steps, and differ only in the work that is timed.
"""

import statistics
import time

from rlox.trainer import Trainer

TURNS, TURN_STEPS = 15, 2000
CASES = [
    "regime=sensor_offset regime.pattern=B regime.size=0",
    "regime=sensor_noise regime.pattern=B regime.size=0",
    "regime=actuator_gain regime.pattern=B regime.size=1",
    "regime=mass regime.pattern=B regime.size=1",
    "regime=reward_scale regime.pattern=B regime.size=1",
    "log.alarms=true",
    "log.diagnostics=false",
]


def seconds_for_a_turn(trainer: Trainer) -> float:
    started = time.perf_counter()
    trainer.train(TURN_STEPS)
    return time.perf_counter() - started


def main() -> None:
    trainers = {
        case: Trainer("avg", "halfcheetah", overrides=[*case.split(), "log.progress=false"])
        for case in ("", *CASES)
    }
    turns = [{case: seconds_for_a_turn(each) for case, each in trainers.items()} for _ in range(1 + TURNS)][
        1:
    ]
    print("| Case | Time added |\n|---|--:|")
    for case in CASES:
        print(f"| `{case}` | {statistics.median(turn[case] / turn[''] for turn in turns) - 1:+.1%} |")


if __name__ == "__main__":
    main()
