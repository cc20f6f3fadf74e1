"""Times sweeps: planning, the overhead of a job, and the gain from all cores. Linux only.

python scripts/bench_sweep.py [--jobs 8] [--steps 100000] [--only planning|overhead|cores]
"""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from hydra.types import RunMode
from joblib import cpu_count

from rlox.config.compose import PRIMARY, ConfigLoader, own_hydra_globals
from rlox.sweep.folder import SweepFolder
from rlox.sweep.plan import make_plan, take_stock
from rlox.sweep.settings import Study

RUN = "import sys; from rlox.cli import main; sys.exit(main())"
PR_SET_CHILD_SUBREAPER = 36
PLANS = {
    "125 seeds of 8 settings": "seed=range(125) algo.pnorm=true,false algo.gamma=0.9,0.95,0.99,1",
    "50 seeds of 5 regimes and 4 responses": (
        "seed=range(50) regime=mass,reverse,reward_scale,sensor_offset,actuator_flip adapt=none,reset,recount,ema"
    ),
    "1,000 values of one setting": "algo.gamma=range(0,1,0.001)",
}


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


def time_planning() -> None:
    with own_hydra_globals(), tempfile.TemporaryDirectory() as folder:
        loader = ConfigLoader()
        started = time.process_time()
        for seed in range(20):
            loader.load_configuration(PRIMARY, [f"seed={seed}"], RunMode.RUN)
        hydra = (time.process_time() - started) / 20 * 1000
        print(
            f"Composing 1,000 configs one by one, as Hydra's own sweeper does (from 20): {hydra:.0f} s of CPU"
        )
        for name, arguments in PLANS.items():
            started = time.process_time()
            plan = make_plan(
                loader, [*arguments.split(), f"cache_dir={folder}"], Study(name="none", arms={}), None
            )
            SweepFolder(folder).place(plan.jobs, plan.name)
            take_stock(plan.jobs)
            seconds = time.process_time() - started
            print(f"Planning {name}: {seconds:.1f} s of CPU, {hydra / seconds:.0f} times as fast")


def time_overhead() -> None:
    """A job of one step is all overhead: its process, environment, agent, files, figure and W&B run."""
    (few_wall, few_cpu), (many_wall, many_cpu) = (sweep_seconds(jobs, 1, "serial") for jobs in (1, 11))
    wall, cpu = (many_wall - few_wall) / 10, (many_cpu - few_cpu) / 10
    print(f"Overhead of a job: {wall:.2f} s ({cpu:.2f} s of CPU)")
    print(f"Overhead of a sweep: {few_wall - wall:.2f} s ({few_cpu - cpu:.2f} s of CPU)")


def time_cores(jobs: int, steps: int) -> None:
    serial, local = (sweep_seconds(jobs, steps, cluster)[0] for cluster in ("serial", "local"))
    print(
        f"{jobs} jobs of {steps:,} steps: {serial:.1f} s in series, {local:.1f} s on {cpu_count()} cores",
        end="",
    )
    print(f", {serial / local:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=8)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--only", choices=["planning", "overhead", "cores"])
    args = parser.parse_args()
    # Adopt the helpers that outlive their parents by a moment, so that their time is counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    if args.only != "planning":
        # Compiles the kernels, if this machine has not yet.
        sweep_seconds(1, 100, "serial")
    if args.only in (None, "overhead"):
        time_overhead()
    if args.only in (None, "cores"):
        time_cores(args.jobs, args.steps)
    if args.only in (None, "planning"):
        time_planning()


if __name__ == "__main__":
    main()
