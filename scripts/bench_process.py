"""Times whole `rlox-run` commands, from start to exit, and reads their peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = {
    "`--help`": "--help",
    "a config error": "algo.gamma=2",
    "one step, with the one-time compile": "steps=1",
    "one step": "steps=1",
    "100k steps": "steps=1e5",
    "1M steps": "steps=1e6",
}


def main() -> None:
    command = Path(sys.executable).with_name("rlox-run")
    print("| Command | Seconds | Peak memory (MB) |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"NUMBA_CACHE_DIR": folder, "WANDB_MODE": "offline"}
        for label, argument in CASES.items():
            started = time.perf_counter()
            process = subprocess.Popen(
                [command, argument], cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            if bool(status) != ("error" in label):
                sys.exit(f"rlox-run {argument} ended with status {status}.")
            print(
                f"| {label} | {time.perf_counter() - started:.1f} | {usage.ru_maxrss / 1024:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
