"""Times sweeps: planning, the overhead of a job, many short jobs, and the gain from all cores. Linux only.

python scripts/bench_sweep.py [--jobs 8] [--steps 100000] [--only planning|overhead|short|cores]
"""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress

from bench_tables import print_table
from hydra.types import RunMode
from joblib import cpu_count

from rlox.config.compose import PRIMARY, ConfigLoader, own_hydra_globals
from rlox.sweep.folder import SweepFolder
from rlox.sweep.plan import make_plan, take_stock
from rlox.sweep.settings import Study

RUN = "import sys; from rlox.cli import main; sys.exit(main())"
PR_SET_CHILD_SUBREAPER = 36
SHORT_JOBS, SHORT_STEPS = 60, 1000
PLANS = {
    "125 seeds of 8 settings": "seed=range(125) algo.pnorm=true,false algo.gamma=0.9,0.95,0.99,1",
    "50 seeds of 5 regimes and 4 responses, with their trunks": (
        "seed=range(50) regime=mass,reverse,reward_scale,sensor_offset,actuator_flip adapt=none,reset,recount,ema"
    ),
    "1,000 values of one setting": "algo.gamma=range(0,1,0.001)",
}


Rows = Iterator[tuple[str, str]]


def sweep_seconds(jobs: int, steps: int, cluster: str) -> tuple[float, float]:
    """Wall and CPU time of a sweep of AVG on HalfCheetah, with every process that it starts."""
    before, started = children_seconds(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        arguments = [
            "-m",
            f"seed=range({jobs})",
            f"steps={steps}",
            f"cluster={cluster}",
            "wandb.mode=offline",
        ]
        subprocess.run([sys.executable, "-c", RUN, *arguments], cwd=folder, check=True, capture_output=True)
        wall = time.perf_counter() - started
        with suppress(ChildProcessError):
            while True:
                os.wait()
    return wall, children_seconds() - before


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_planning() -> Rows:
    with own_hydra_globals(), tempfile.TemporaryDirectory() as folder:
        loader = ConfigLoader()
        started = time.process_time()
        for seed in range(20):
            loader.load_configuration(PRIMARY, [f"seed={seed}"], RunMode.RUN)
        hydra = (time.process_time() - started) / 20 * 1000
        yield "Composing 1,000 configs one by one with Hydra, extrapolated from 20", f"{hydra:.0f} s of CPU"
        for name, arguments in PLANS.items():
            started = time.process_time()
            plan = make_plan(
                loader, [*arguments.split(), f"cache_dir={folder}"], Study(name="none", arms={}), None
            )
            SweepFolder(folder).place(plan.jobs, plan.name)
            take_stock(plan.jobs)
            yield f"Planning 1,000 jobs: {name}", f"{time.process_time() - started:.1f} s of CPU"


def time_overhead() -> Rows:
    """A job of one step is all overhead: its process, environment, agent, files, figure and W&B run."""
    (few_wall, few_cpu), (many_wall, many_cpu) = (sweep_seconds(jobs, 1, "serial") for jobs in (1, 11))
    wall, cpu = (many_wall - few_wall) / 10, (many_cpu - few_cpu) / 10
    yield "Overhead of a job", f"{wall:.2f} s, {cpu:.2f} s of CPU"
    yield "Overhead of a sweep in series", f"{few_wall - wall:.1f} s, {few_cpu - cpu:.1f} s of CPU"


def time_short_jobs() -> Rows:
    wall, cpu = sweep_seconds(SHORT_JOBS, SHORT_STEPS, "local")
    label = f"{SHORT_JOBS} jobs of {SHORT_STEPS:,} steps on {cpu_count()} cores"
    yield label, f"{wall:.1f} s, {cpu:.1f} s of CPU"


def time_cores(jobs: int, steps: int) -> Rows:
    serial, local = (sweep_seconds(jobs, steps, cluster)[0] for cluster in ("serial", "local"))
    label = f"{jobs} jobs of {steps:,} steps"
    yield f"{label} in series", f"{serial:.1f} s"
    yield f"{label} on {cpu_count()} cores", f"{local:.1f} s, {serial / local:.2f} times as fast"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=8)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--only", choices=["overhead", "short", "cores", "planning"])
    args = parser.parse_args()
    # Each is timed only when its rows are read.
    parts = {
        "overhead": time_overhead(),
        "short": time_short_jobs(),
        "cores": time_cores(args.jobs, args.steps),
        "planning": time_planning(),
    }
    # Adopt the helpers that outlive their parents by a moment, so that their time is counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    if args.only != "planning":
        # Compiles the kernels, if this machine has not yet.
        sweep_seconds(1, 100, "serial")
    chosen = [args.only] if args.only else parts
    print_table(["What", "Time"], (row for name in chosen for row in parts[name]))


if __name__ == "__main__":
    main()
