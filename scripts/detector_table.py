"""Measures the change detector's delays, false alarms and cost, and writes outputs/tables/detector.

The first call records AVG's transitions, which takes about 16 minutes of one core and 3 GB. Later calls replay
them, so another setting, such as `detector.error_ratio=2`, is measured in about a minute. Delete the tapes after
a change to an agent or a task.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from rlox.errors import RloxError
from rlox.regimes.settings import SHIFTS
from scripts.detector_tapes import (
    CORE_SHIFTS,
    DEADLINE_STEPS,
    TRUNK,
    VISIT_STEPS,
    Case,
    advance,
    replay,
    tapes_of,
)

TURNS, TURN_STEPS = 15, 4000


def alarm_rows(case: Case, shifts: Sequence[str], folder: Path, overrides: Sequence[str]) -> Iterator[Any]:
    """A row for each alarm. In a fork, its step counts from the shift."""
    detector = case.make_detector(*overrides)
    tapes = tapes_of(case, folder, shifts)
    alarms = {TRUNK: replay(detector, tapes[TRUNK])}
    state = detector.get_state()
    for shift in shifts:
        detector.set_state(state)
        alarms[shift] = replay(detector, tapes[shift])
    print(case, file=sys.stderr)
    for regime, raised in alarms.items():
        yield from ((case.env, case.seed, regime, *alarm) for alarm in raised)


def cost(case: Case, overrides: Sequence[str]) -> str:
    """Twin runs, with the detector and without, take turns. The first turn covers its warm-up and is dropped."""
    twins = [case.make_experiment(f"log.alarms={alarms}", *overrides) for alarms in ("false", "true")]

    def microseconds(twin: Any) -> float:
        started = time.process_time()
        advance(twin, twin.step + TURN_STEPS)
        return (time.process_time() - started) / TURN_STEPS * 1e6

    turns = [[microseconds(twin) for twin in twins] for _ in range(1 + TURNS)][1:]
    added = statistics.median(watched - plain for plain, watched in turns)
    lost = statistics.median(1 - plain / watched for plain, watched in turns)
    return f"{added:.1f} µs a step, {lost:.1%} of the speed"


def shift_cells(alarms: pd.DataFrame, is_core: bool, seeds: int) -> list[str]:
    """`alarms` are those of one task's forks under one shift."""
    delays = alarms.loc[alarms["step"] <= DEADLINE_STEPS].groupby("seed")["step"].min()
    cells = [f"{len(delays)}/{seeds}", f"{delays.median():,.0f} ({delays.max():,})" if len(delays) else ""]
    if not is_core:
        return [*cells, "", ""]
    within = alarms.loc[alarms["step"] <= VISIT_STEPS, "seed"]
    back = alarms.loc[alarms["step"] > VISIT_STEPS, "seed"]
    return [*cells, str(within.duplicated().sum()), f"{back.nunique()}/{seeds}"]


def table(alarms: pd.DataFrame, arguments: argparse.Namespace, costs: dict[str, str]) -> str:
    seeds, steps = arguments.seeds, arguments.trunk_steps
    lines = [
        f"`{arguments.algo}`, seeds {', '.join(map(str, seeds))}, shifts at their default sizes after {steps:,} steps. "
        f"Settings: {' '.join(arguments.overrides) or 'the defaults'}.\n",
        f"*Caught*: an alarm within {DEADLINE_STEPS:,} steps. A core shift (bold) lasts {VISIT_STEPS:,} steps. "
        f"*Repeats*: further alarms in that time, over all seeds. *Way back*: an alarm within {DEADLINE_STEPS:,} "
        "steps of its end.\n",
        "| Task | Shift | Caught | Median delay (longest) | Repeats | Way back |",
        "|---|---|--:|--:|--:|--:|",
    ]
    for env in arguments.envs:
        for shift in arguments.shifts:
            rows = alarms[(alarms["env"] == env) & (alarms["regime"] == shift)]
            name = f"**`{shift}`**" if shift in CORE_SHIFTS else f"`{shift}`"
            lines.append(
                f"| {' | '.join([env, name, *shift_cells(rows, shift in CORE_SHIFTS, len(seeds))])} |"
            )
    lines += ["", "| Task | Stationary steps | False alarms | Per million | Cost |", "|---|--:|--:|--:|---|"]
    for env in arguments.envs:
        count, total = ((alarms["env"] == env) & (alarms["regime"] == TRUNK)).sum(), steps * len(seeds)
        lines.append(f"| {env} | {total:,} | {count} | {count / total * 1e6:.1f} | {costs[env]} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="settings of the detector, as in detector.error_ratio=2")
    parser.add_argument("--algo", default="avg")
    parser.add_argument("--envs", nargs="+", default=["halfcheetah", "hopper"])
    parser.add_argument(
        "--shifts", nargs="+", choices=SHIFTS, default=[*dict.fromkeys([*CORE_SHIFTS, *SHIFTS])]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(20, 30)))
    parser.add_argument("--trunk-steps", type=int, default=500_000)
    parser.add_argument("--tapes", type=Path, default=Path("outputs/runs/detector-tapes"))
    parser.add_argument("--out", type=Path, default=Path("outputs/tables/detector"))
    arguments = parser.parse_args()
    if not all(override.startswith("detector.") for override in arguments.overrides):
        parser.error("only settings under detector. can differ from those that the tapes were recorded with")
    rows: list[tuple[Any, ...]] = []
    costs = {}
    for seed in arguments.seeds:
        for env in arguments.envs:
            case = Case(arguments.algo, env, seed, arguments.trunk_steps)
            rows += alarm_rows(case, arguments.shifts, arguments.tapes, arguments.overrides)
            if env not in costs:
                costs[env] = cost(case, arguments.overrides)
    alarms = pd.DataFrame(rows, columns=["env", "seed", "regime", "step", "detail"])
    text = table(alarms, arguments, costs)
    arguments.out.mkdir(parents=True, exist_ok=True)
    alarms.sort_values(["env", "seed"], kind="stable").to_csv(arguments.out / "alarms.csv", index=False)
    (arguments.out / "table.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    try:
        main()
    except RloxError as error:
        sys.exit(str(error))
