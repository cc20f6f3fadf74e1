"""Sweeps through the real command: results, failures, signals and restarts."""

import os
import random
import signal
import sys
import time
from pathlib import Path

import pytest
from sweep_tools import (
    QUIET,
    ROOT,
    alone,
    config_of,
    logs_of,
    processes_of,
    results_of,
    run,
    runs_in,
    start,
    status_of,
    wait_for,
)

SWEEP = ["-m", *QUIET, "hydra.sweep.dir=s"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")


def job_pids(folder, count):
    wait_for(lambda: len(list(folder.glob("pid-*"))) >= count)
    return [int(path.name.removeprefix("pid-")) for path in folder.glob("pid-*")]


def test_each_failure_is_listed_and_only_those_run_again(tmp_path):
    command = [*SWEEP, "steps=500", "cluster.jobs=2", "+env.kwargs.fault=kill,raise,unmakeable,diverge,none"]
    output = run(tmp_path, *command, "log.checkpoint_seconds=0", code=1)
    lines = {
        line.split(": ")[1]: line for line in output.splitlines() if line.startswith(("Failed", "Diverged"))
    }
    assert "killed by SIGKILL" in lines["env.kwargs.fault=kill"]
    assert "the motor burnt out" in lines["env.kwargs.fault=raise"]
    assert "no such level" in lines["env.kwargs.fault=unmakeable"]
    assert lines["env.kwargs.fault=diverge"].startswith("Diverged")
    assert "1 finished, 1 diverged, 3 failed." in output
    runs = {config_of(each)["env"]["kwargs"]["fault"]: each for each in runs_in(tmp_path / "s")}
    assert status_of(runs["kill"])["status"] == "failed"

    (tmp_path / "mended").touch()
    written = (runs["none"] / "run.json").stat().st_mtime_ns
    output = run(tmp_path, *SWEEP, "steps=500", "cluster=serial", "+env.kwargs.fault=kill,raise,diverge,none")
    assert "2 done and 2 to run" in output
    assert "3 finished, 1 diverged, 0 failed." in output
    assert (runs["none"] / "run.json").stat().st_mtime_ns == written
    assert logs_of(runs["kill"]) == logs_of(runs["raise"]) == logs_of(runs["none"])


def test_jobs_share_no_memory_and_edited_code_is_refused(tmp_path):
    command = [*SWEEP, "cluster=serial", "+env.kwargs.leak=true", "seed=0", "steps=200,300"]
    run(tmp_path, *command)
    short, long = ((each / "episodes.csv").read_text() for each in runs_in(tmp_path / "s"))
    assert short != long
    assert long.startswith(short)

    with (tmp_path / "sweep_task.py").open("a") as file:
        file.write("EDITED = True\n")
    assert "trained by other code" in run(tmp_path, *command, code=2)
    assert "2 done and 0 to run" in run(tmp_path, *command, "allow_code_change=true")


@on_linux
@pytest.mark.parametrize(
    ("number", "send", "cluster"),
    [(signal.SIGINT, os.killpg, "cluster.jobs=2"), (signal.SIGTERM, os.kill, "cluster=serial")],
)
def test_a_signal_saves_every_running_job_and_leaves_no_process(tmp_path, number, send, cluster):
    (tmp_path / "slow").touch()
    command = [*SWEEP, "seed=range(500)", "steps=1e6", cluster, "wandb.mode=offline"]
    sweep = start(tmp_path, *command)
    running = len(job_pids(tmp_path, 1 if "serial" in cluster else 2))
    assert "Another sweep is running" in run(tmp_path, *command, code=2)
    send(sweep.pid, number)
    output = sweep.communicate(timeout=120)[0]
    assert sweep.returncode == 128 + number
    assert "Traceback" not in output
    statuses = [status_of(each) for each in runs_in(tmp_path / "s")]
    assert [status["status"] for status in statuses] == ["interrupted"] * running
    assert all(status["steps"] >= 100 for status in statuses)
    wait_for(lambda: not processes_of(tmp_path), 30)


@on_linux
@pytest.mark.parametrize(
    ("cluster", "starting"),
    [("cluster.jobs=2", "LokyProcess"), ("cluster=serial", "forkserver")],
)
def test_ctrl_c_while_a_process_is_starting_prints_no_traceback(tmp_path, cluster, starting):
    # Holds that process in Python's start-up, before any of rlox's code runs in it.
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import pathlib, sys, time\n"
        f"if {starting!r} in str(sys.orig_argv):\n"
        "    pathlib.Path('starting').touch()\n"
        "    while not pathlib.Path('sent').exists():\n"
        "        time.sleep(0.01)\n"
    )
    sweep = start(tmp_path, *SWEEP, "seed=0,1", cluster, PYTHONPATH=f"{ROOT}:{tmp_path / 'site'}")
    wait_for((tmp_path / "starting").exists)
    os.killpg(sweep.pid, signal.SIGINT)
    (tmp_path / "sent").touch()
    output = sweep.communicate(timeout=120)[0]
    assert sweep.returncode == 128 + signal.SIGINT, output
    assert "Traceback" not in output, output
    wait_for(lambda: not processes_of(tmp_path), 30)


@on_linux
def test_a_sweep_that_is_killed_at_random_ends_like_an_unbroken_one(tmp_path):
    rng = random.Random(0)
    command = [*SWEEP, "seed=range(3)", "steps=2500", "cluster.jobs=2", "log.checkpoint_seconds=0.05"]
    (tmp_path / "slow").touch()
    # The sweep alone, whose jobs are then still saving when the next one starts, and all of it at once.
    for kill in (os.kill, os.killpg):
        for path in tmp_path.glob("pid-*"):
            path.unlink()
        sweep = start(tmp_path, *command)
        job_pids(tmp_path, 1)
        time.sleep(rng.uniform(0, 0.6))
        kill(sweep.pid, signal.SIGKILL)
        sweep.wait()
        sweep.stdout.close()
    wait_for(lambda: not processes_of(tmp_path), 30)

    # Then one of joblib's workers, upon which joblib kills the others.
    for path in tmp_path.glob("pid-*"):
        path.unlink()
    sweep = start(tmp_path, *command)
    worker = job_pids(tmp_path, 1)[0]
    for _ in range(2):
        worker = int(Path(f"/proc/{worker}/stat").read_text().rpartition(")")[2].split()[1])
    assert worker in processes_of(tmp_path)
    assert worker != sweep.pid
    os.kill(worker, signal.SIGKILL)
    (tmp_path / "slow").unlink()
    assert "3 finished, 0 diverged, 0 failed." in sweep.communicate(timeout=300)[0]
    for each in runs_in(tmp_path / "s"):
        assert results_of(each) == alone(each, tmp_path)


def test_forks_share_a_trunk_that_is_built_first_and_outlive_its_failure(tmp_path):
    shifted = ["regime=reward_scale", "regime.first=400", "regime.size=2,3", "steps=600", "cluster.jobs=2"]
    output = run(tmp_path, *SWEEP, *shifted, "+env.kwargs.fault=none,diverge")
    assert "Trunks to build first: 2." in output
    assert "2 finished, 2 diverged, 0 failed." in output
    trunks = {status_of(each)["status"]: each.name for each in runs_in(tmp_path / "outputs/cache/trunks")}
    assert trunks.keys() == {"finished", "diverged"}
    for each in runs_in(tmp_path / "s"):
        if status_of(each)["status"] == "finished":
            assert status_of(each)["trunk"] == trunks["finished"]
            assert logs_of(each).items() <= alone(each, tmp_path).items()
