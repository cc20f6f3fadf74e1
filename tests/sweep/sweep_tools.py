"""Running `rlox-run` as a user does, and reading what it leaves."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
RLOX_RUN = [sys.executable, "-P", "-c", "import sys, rlox.cli; sys.exit(rlox.cli.main())"]
SMALL = ["env.id=sweep_task:Drift-v0", "env=gym", "algo.hidden=[16,16]", "log.window_steps=100"]
QUIET = [*SMALL, "wandb.mode=disabled"]
# Nothing listens there, so no test can reach W&B's own server.
CLOSED_PORT = "http://127.0.0.1:9"


def environment(folder, **more):
    ours = {name: value for name, value in os.environ.items() if not name.startswith("WANDB_")}
    return ours | {
        "PYTHONPATH": str(ROOT),
        "SWEEP_UNDER_TEST": str(folder),
        "NETRC": str(folder / "netrc"),
        "WANDB_BASE_URL": CLOSED_PORT,
        "WANDB_ERROR_REPORTING": "false",
        **dict.fromkeys(
            ["WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"], str(folder / "wandb-home")
        ),
        **more,
    }


def start(folder, *arguments, **variables):
    if not (folder / "sweep_task.py").exists():
        shutil.copy(Path(__file__).with_name("sweep_task.py"), folder)
    return subprocess.Popen(
        [*RLOX_RUN, *arguments],
        cwd=folder,
        env=environment(folder, **variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def run(folder, *arguments, code=0, **variables):
    process = start(folder, *arguments, **variables)
    output = process.communicate(timeout=900)[0]
    assert process.returncode == code, output
    assert "Traceback" not in output, output
    return output


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def processes_of(folder):
    """The pids of all that was started for the test in `folder`, at any depth, and is still alive."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if f"SWEEP_UNDER_TEST={folder}\0".encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


def runs_in(folder):
    return sorted(path.parent for path in folder.glob("*/run.json"))


def status_of(run_dir):
    return json.loads((run_dir / "run.json").read_text())


def config_of(run_dir):
    return yaml.safe_load((run_dir / "config.yaml").read_text())


def logs_of(run_dir):
    return {name: (run_dir / name).read_text() for name in ("episodes.csv", "metrics.csv", "events.csv")}


def results_of(run_dir):
    """All that a run has computed: its logs, and its whole state to the last bit."""
    from rlox.run.checkpoint import load_checkpoint

    state = load_checkpoint(run_dir / "checkpoint.pt")["state"]
    return logs_of(run_dir) | dict(_leaves(state))


def alone(run_dir, scratch):
    """The results of the same run, trained without a sweep and without a stop."""
    from rlox.config.schema import RunConfig
    from rlox.run.experiment import Experiment
    from rlox.run.folder import RunFolder
    from rlox.run.launch import launch

    config = RunConfig.from_values(config_of(run_dir))
    config.wandb.mode, config.cache_dir = "disabled", None
    folder = RunFolder(scratch / "alone" / run_dir.name)
    launch(Experiment(config), config.steps, folder)
    return results_of(folder.path)


def wandb_records(segment):
    """What `wandb leet inspect --json` prints, without the wait for Python."""
    from wandb.util import get_core_path

    command = [
        get_core_path(),
        "leet",
        "inspect",
        "--no-observability",
        "--json",
        f"--run-file={segment}",
        segment.parent,
    ]
    lines = subprocess.run(command, env=environment(segment.parent), capture_output=True, check=True).stdout
    return [json.loads(line) for line in lines.splitlines()]


def _leaves(value, path=""):
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}/{key}")
    else:
        value = value.numpy() if hasattr(value, "numpy") else value
        yield path, hashlib.sha256(value.tobytes()).hexdigest() if hasattr(value, "tobytes") else repr(value)
