"""`rlox-run` as a process."""

import signal
import time
from pathlib import Path

import pytest
import torch
from run_helpers import QUIET, assert_same_run, command, rows, small, start_command, status

from rlox import RloxError

ANT = ["env=ant", "algo.hidden=[32,32]", "steps=12000", "log.checkpoint_seconds=0.2", *QUIET]


def wait_for_progress(process, folder, beyond):
    while not (Path(folder, "run.json").exists() and status(folder)["steps"] > beyond):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.01)


def test_a_default_run_writes_its_whole_folder_and_nothing_else():
    code, output = command("steps=2000")
    assert code == 0, output
    assert [path.name for path in Path().iterdir()] == ["outputs"]
    (folder,) = Path("outputs/runs").iterdir()
    assert {path.name for path in folder.iterdir()} - {".lock"} == {
        *("config.yaml", "run.json", "episodes.csv", "metrics.csv", "events.csv"),
        *("checkpoint.pt", "curve.png", "wandb"),
    }
    assert [status(folder)[key] for key in ("status", "steps", "format")] == ["finished", 2000, 1]
    assert [(row["step"], row["length"]) for row in rows(folder / "episodes.csv")] == [
        ("1000", "1000"),
        ("2000", "1000"),
    ]
    assert torch.load(folder / "checkpoint.pt", weights_only=True)["step"] == 2000
    assert "2.00k/2.00k steps" in output
    assert "\r" not in output


def test_a_run_that_is_killed_and_stopped_ends_as_an_unbroken_one():
    reached = 0
    for number in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        process = start_command(*ANT, "run_dir=broken")
        wait_for_progress(process, "broken", reached + 200)
        if number == signal.SIGKILL:
            time.sleep(0.1)
        process.send_signal(number)
        output = process.communicate()[0]
        reached = status("broken")["steps"]
        if number != signal.SIGKILL:
            assert (process.returncode, status("broken")["status"]) == (128 + number, "interrupted")
            assert torch.load("broken/checkpoint.pt")["step"] == reached
            assert "Traceback" not in output
    assert command(*ANT, "run_dir=broken")[0] == 0
    small("ant", "algo.hidden=[32,32]", run_dir="whole").train(12000)
    assert_same_run("broken", "whole")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("env=gym env.id=Nowhere-v0", "Nowhere"),
        ("env=cartpole", "discrete actions"),
        ("algo.critic_lr=-1", "critic_lr"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_folder(arguments, message):
    code, output = command(*arguments.split())
    assert (code, len(output.splitlines())) == (2, 1)
    assert message in output
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("fault", "exit_code", "message"),
    [
        ("obs", 3, "diverged at step 1500, entry 1 of the environment's"),
        ("raise", 1, "at step 1500, RuntimeError"),
    ],
)
def test_a_users_environment_that_fails_ends_the_run_with_its_cause(fault, exit_code, message):
    kwargs = [f"+env.kwargs.fault={fault}", "+env.kwargs.fault_step=1500"]
    code, output = command("env=gym", "env.id=toy_envs:Counting-v0", *kwargs, "run_dir=run", *QUIET)
    assert code == exit_code
    assert message in output
    assert "Traceback" not in output
    assert len(rows("run/episodes.csv")) == 499


@pytest.mark.parametrize(("module", "number"), [("hydra", signal.SIGINT), ("torch", signal.SIGTERM)])
def test_a_signal_during_the_imports_prints_nothing(module, number):
    # As an extension module does, it turns any exception into an ImportError.
    Path(f"{module}.py").write_text(
        f"import signal\ntry: signal.raise_signal({number:d})\nexcept BaseException: raise ImportError"
    )
    assert command(*QUIET) == (128 + number, "")


def test_of_two_launches_at_one_folder_the_second_changes_nothing():
    first = start_command("env=pendulum", "algo.hidden=[16,16]", "steps=1e9", "run_dir=run", *QUIET)
    try:
        wait_for_progress(first, "run", -1)
        first.send_signal(signal.SIGSTOP)
        with pytest.raises(RloxError, match=r"Another process|other settings"):
            small(seed=1, run_dir="run").train(100)
        with pytest.raises(RloxError, match="Another process"):
            small(run_dir="run").train(100)
    finally:
        first.terminate()
        first.send_signal(signal.SIGCONT)
        first.communicate()
    steps = status("run")["steps"] + 100
    for folder in ("run", "whole"):
        small(run_dir=folder).train(steps)
    assert_same_run("run", "whole")
