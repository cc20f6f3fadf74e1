"""Sweeps on a real SLURM. They run only under scripts/local_slurm.py, and so never on a cluster of yours."""

import os
import signal
import subprocess
from contextlib import suppress

import pytest
from sweep_tools import (
    QUIET,
    SMALL,
    alone,
    logs_of,
    results_of,
    run,
    runs_in,
    start,
    status_of,
    wait_for,
    wandb_records,
)

pytestmark = pytest.mark.skipif("RLOX_TEST_SLURM" not in os.environ, reason="needs scripts/local_slurm.py")
SLURM = ["cluster=slurm", "cluster.poll_seconds=1", "hydra.sweep.dir=s"]


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def queue(*options):
    return slurm("squeue", "--noheader", "--array", "--name=rlox", *(options or ["--format=%i"])).split()


def start_requeued_jobs():
    """SLURM holds a requeued job back for two minutes."""
    for job in queue("--states=PENDING", "--format=%i"):
        with suppress(subprocess.CalledProcessError):
            slurm("scontrol", "update", f"JobId={job}", "StartTime=now")


def training(folder):
    """Wait until a job that was not there before takes steps."""
    known = set(folder.glob("pid-*"))
    wait_for(lambda: start_requeued_jobs() or set(folder.glob("pid-*")) - known)
    (job,) = queue("--states=RUNNING", "--format=%i")
    return job


def test_a_preempted_job_saves_requeues_and_ends_like_an_unbroken_one(tmp_path):
    (tmp_path / "slow").touch()
    sweep = start(tmp_path, *SMALL, *SLURM, "steps=30000", "log.checkpoint_seconds=1e6")
    job = training(tmp_path)
    (run_dir,) = runs_in(tmp_path / "s")

    # First by SLURM itself, for a job that needs the whole node.
    urgent = [
        "sbatch",
        "--wait",
        "--partition=urgent",
        "--cpus-per-task=2",
        "--output=/dev/null",
        "--wrap=true",
    ]
    slurm(*urgent)
    first = status_of(run_dir)
    assert first["steps"] > 0

    # Then by the warning that comes before a time limit.
    assert training(tmp_path) == job
    slurm("scancel", "--signal=USR2", job)
    wait_for(lambda: queue("--states=PENDING", "--format=%i"))
    assert status_of(run_dir)["steps"] > first["steps"]

    training(tmp_path)
    (tmp_path / "slow").unlink()
    assert "1 finished, 0 diverged, 0 failed." in sweep.communicate(timeout=300)[0]
    assert "Restarts=2" in slurm("scontrol", "show", "job", job)
    assert results_of(run_dir) == alone(run_dir, tmp_path)
    records = [record for path in run_dir.glob("wandb/offline-*/*.wandb") for record in wandb_records(path)]
    logged = {record["history"]["item"]["step"] for record in records if record["type"] == "history"}
    assert logged == set(range(100, 30001, 100))
    assert [path.name for path in run_dir.glob("wandb/offline-*/*.wandb")] == [
        f"run-{first['wandb_id']}.wandb"
    ] * 3


def test_a_detached_sweep_is_split_waits_for_its_trunks_and_is_not_submitted_twice(tmp_path):
    (tmp_path / "hold").touch()
    shifted = ["regime=reward_scale", "regime.first=400", "regime.size=2,3", "steps=600"]
    setup = "cluster.setup=['while [ -e hold ]; do sleep 0.2; done']"
    command = [*QUIET, *SLURM, *shifted, "+env.kwargs.fault=none,kill", setup, "cluster.partition=normal"]
    assert "Submitted: 6." in run(tmp_path, *command, "cluster.detach=true")
    assert len(set(queue("--format=%F"))) == 3
    assert sum(each.startswith("afterany") for each in queue("--format=%E")) == 4
    assert "Submitted: 0. In the queue already: 6." in run(tmp_path, *command, "cluster.detach=true")

    sweep = start(tmp_path, *command)
    wait_for(lambda: "In the queue already" in sweep.stdout.readline())
    (tmp_path / "hold").unlink()
    output = sweep.stdout.read()
    assert sweep.wait() == 1
    assert "2 finished, 0 diverged, 2 failed." in output
    assert output.count("ended as FAILED") == 3
    forks = [each for each in runs_in(tmp_path / "s") if status_of(each)["status"] == "finished"]
    assert all("trunk" in status_of(each) for each in forks)
    assert all(logs_of(each).items() <= alone(each, tmp_path).items() for each in forks)


def test_ctrl_c_saves_the_running_jobs_and_cancels_all(tmp_path):
    (tmp_path / "slow").touch()
    sweep = start(tmp_path, *QUIET, *SLURM, "seed=range(3)", "log.checkpoint_seconds=1e6")
    wait_for(lambda: len(list(tmp_path.glob("pid-*"))) == 2)
    os.killpg(sweep.pid, signal.SIGINT)
    assert "Traceback" not in sweep.communicate(timeout=120)[0]
    wait_for(lambda: not queue())
    statuses = [status_of(each) for each in runs_in(tmp_path / "s")]
    assert [(status["status"], status["steps"] > 0) for status in statuses] == [("interrupted", True)] * 2


def test_what_the_cluster_refuses_is_a_message(tmp_path):
    assert "invalid partition" in run(tmp_path, *QUIET, *SLURM, "cluster.partition=nowhere", code=2).lower()
