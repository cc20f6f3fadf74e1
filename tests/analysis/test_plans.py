"""Reports on a sweep's folder, whose plans are written by the sweeper's own code."""

from types import SimpleNamespace

import pytest
from made_up_runs import regime, write_run

import rlox
from rlox.analysis.report import make_report
from rlox.sweep.folder import SweepFolder


def write_plan(sweep, **arms):
    def job(name):
        return SimpleNamespace(folder=sweep / name, label=name, config=SimpleNamespace(steps=1))

    members = {arm: list(map(job, names)) for arm, names in arms.items()}
    SweepFolder(sweep).write_plan("mine", [job for jobs in members.values() for job in jobs], members)


def test_a_studys_arms_go_by_their_names(tmp_path):
    for rate in (1, 2, 3):
        write_run(tmp_path, algo={"lr": rate}, folder=f"r{rate}")
    write_plan(tmp_path, rates=["r1", "r2"], plain=["r2"], fast=["r3"])
    agents = rlox.load_runs(tmp_path).runs.set_index("algo.lr")["agent"]
    assert agents.to_dict() == {1: "rates", 2: "plain", 3: "fast"}
    differences = make_report([tmp_path], baseline=["plain"]).tables[1].data
    assert list(differences["baseline"]) == ["plain", "plain"]


def test_the_cells_of_a_study_with_tables_go_by_their_settings(tmp_path):
    write_run(tmp_path, algo={"lr": 1}, folder="a")
    write_run(tmp_path, algo={"lr": 2}, folder="b")
    write_plan(tmp_path, **{"q / ant / mass / slow": ["a"], "q / ant / mass / fast": ["b"]})
    assert list(rlox.load_runs(tmp_path).runs["agent"]) == ["algo.lr=1", "algo.lr=2"]


def test_jobs_that_left_no_run_are_counted(tmp_path):
    write_run(tmp_path, folder="a")
    write_plan(tmp_path, only=["a", "b", "c"])
    assert "2 of the 3 jobs planned" in make_report([tmp_path]).notes[0]
    with pytest.warns(UserWarning, match="2 of the 3 jobs planned"):
        rlox.load_runs(tmp_path)
    (tmp_path / "plans/mine.json").write_text("{")
    assert "mine.json cannot be read" in make_report([tmp_path]).notes[0]


def test_a_baseline_that_serves_no_arm_is_noted(tmp_path):
    write_run(tmp_path, folder="a")
    write_run(tmp_path, regime=regime(), folder="b")
    write_plan(tmp_path, twin=["a"], shifted=["b"])
    assert "Not compared" in " ".join(make_report([tmp_path], baseline=["twin"]).notes)
    assert "Not compared" not in " ".join(make_report([tmp_path], baseline=["regime=stationary"]).notes)


def test_of_two_equal_runs_the_one_that_logs_more_is_used(tmp_path):
    for name in "abc":
        write_run(tmp_path, folder=name)
    (tmp_path / "b/metrics.csv").write_text("step,regime,a,b,c,d,e,f,g,kl\n1000,A,1,1,1,1,1,1,1,1\n")
    assert "kl" in rlox.load_runs(tmp_path).metrics
