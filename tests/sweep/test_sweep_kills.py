"""`make test-kills`: a sweep that is killed at many random moments. It takes minutes, so `make test` skips it."""

import os
import random
import signal
import subprocess
import time
from collections import Counter

import pytest
from sweep_tools import processes_of, results_of, run, runs_in, start, status_of, wait_for

KILLS = int(os.environ.get("RLOX_TEST_KILLS", 0))
STUDY = """
overrides: [seed=range(2), steps=3000, 'regime=sensor_noise,actuator_gain', regime.first=1050, regime.every=450,
  regime.cycle=true, log.window_steps=100, log.checkpoint_seconds=0, wandb.mode=disabled]
arms:
  avg: ['algo.hidden=[16,16]', 'adapt=none,reset']
  ppo: [algo=ppo, algo.hidden=16, algo.n_envs=2, algo.n_steps=64, algo.n_epochs=2]
  sac: [algo=sac, 'algo.hidden=[16]', algo.batch_size=8, algo.buffer_size=1000, algo.learning_starts=2700]
"""
SWEEP = ["--config-dir=conf", "study=kills", "env=gym", "env.id=sweep_task:Drift-v0", "cluster.jobs=2"]


def command(name):
    return [*SWEEP, f"hydra.sweep.dir={name}/sweep", f"cache_dir={name}/cache"]


def all_of(folder):
    """Each run's files, rows, last state and record, less what is different in every launch."""
    return {
        each.name: (
            sorted(path.name for path in each.iterdir() if path.name != ".lock"),
            results_of(each),
            status_of(each) | {"steps_per_second": None, "wandb_id": None},
        )
        for each in runs_in(folder / "sweep")
    }


def wait_for_a_job(sweep, folder):
    """A job writes `run.json` as it starts, which is after the seconds that torch takes to load."""
    started = time.time_ns()
    wait_for(
        lambda: (
            sweep.poll() is not None
            or any(path.stat().st_mtime_ns > started for path in folder.glob("**/run.json"))
        )
    )


@pytest.mark.skipif(not KILLS, reason="run `make test-kills`")
def test_a_sweep_that_is_killed_again_and_again_ends_like_an_unbroken_one(tmp_path):
    (tmp_path / "conf/study").mkdir(parents=True)
    (tmp_path / "conf/study/kills.yaml").write_text(STUDY)
    assert "16 finished" in run(tmp_path, *command("unbroken"))
    expected = all_of(tmp_path / "unbroken")

    rng, kills, sweeps = random.Random(0), Counter(), 0
    # A sweep that gets to its end is checked, and the remaining kills go to a new one.
    while kills.total() < KILLS:
        name, sweeps = f"killed-{sweeps}", sweeps + 1
        while True:
            sweep = start(tmp_path, *command(name))
            try:
                when = "starting" if rng.random() < 0.2 else "training"
                if when == "training":
                    wait_for_a_job(sweep, tmp_path / name)
                patience = rng.uniform(0, 3 if when == "starting" else 1) if kills.total() < KILLS else 900
                output = sweep.communicate(timeout=patience)[0]
                break
            except subprocess.TimeoutExpired:
                # Without the sweep, its jobs are still saving when the next one starts.
                whom, kill = rng.choice([("the sweep alone", os.kill), ("every process", os.killpg)])
                kill(sweep.pid, signal.SIGKILL)
                sweep.wait()
                sweep.stdout.close()
                kills[when, whom] += 1
        assert "16 finished, 0 diverged, 0 failed." in output, output
        assert all_of(tmp_path / name) == expected
    wait_for(lambda: not processes_of(tmp_path), 90)
    print(f"{sweeps} sweeps equal the unbroken one after these kills: {dict(kills)}")
