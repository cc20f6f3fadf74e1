"""Whether a long run of AVG holds its speed and memory, under a regime that changes every 100k steps."""

import resource
import tempfile
import time
from collections.abc import Iterator

from bench_tables import print_table

from rlox.trainer import Trainer

MILLIONS = 10
REGIME = ["regime=mass", "regime.pattern=AB", "regime.cycle=true", "regime.first=1e5", "regime.every=1e5"]


def rows(folder: str) -> Iterator[list[str]]:
    trainer = Trainer("avg", "halfcheetah", run_dir=folder, overrides=[*REGIME, "log.progress=false"])
    for million in range(1, MILLIONS + 1):
        started = time.process_time()
        trainer.train(1_000_000)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        yield [str(million), f"{time.process_time() - started:.1f}", f"{peak:.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Million", "CPU time of a step (µs)", "Peak memory (MB)"], rows(folder))
