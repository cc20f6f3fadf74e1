"""Times whole commands, from start to exit, and reads their peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench_tables import print_table

CASES = {
    "`import rlox`": ["python", "-c", "import rlox"],
    "`rlox-run --help`": ["rlox-run", "--help"],
    "`rlox-report --help`": ["rlox-report", "--help"],
    "a config error": ["rlox-run", "algo.gamma=2"],
    "one step, with the one-time compile": ["rlox-run", "steps=1"],
    "one step": ["rlox-run", "steps=1"],
    "one step, `wandb.mode=disabled`": ["rlox-run", "steps=1", "wandb.mode=disabled"],
    "one step, `env=dog_walk`": ["rlox-run", "steps=1", "env=dog_walk"],
    "100k steps": ["rlox-run", "steps=1e5"],
    "1M steps": ["rlox-run", "steps=1e6"],
}


def row(label: str, folder: str) -> list[str]:
    program, *arguments = CASES[label]
    started = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name(program), *arguments],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": folder, "WANDB_MODE": "offline"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if bool(status) != ("error" in label):
        sys.exit(f"{' '.join(CASES[label])} ended with status {status}.")
    return [label, f"{time.perf_counter() - started:.1f}", f"{usage.ru_maxrss / 1024:.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Command", "Seconds", "Peak memory (MB)"], (row(label, folder) for label in CASES))
