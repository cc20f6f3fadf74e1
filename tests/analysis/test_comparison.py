from itertools import product

import numpy as np
import pytest
from made_up_runs import compare, regime, write_run

RESET = {"name": "reset"}


def stepped(before, after, shift=10_000):
    return lambda step: before if step <= shift else after


def test_diverged_runs_are_in_the_mean_and_unfinished_ones_are_only_counted(tmp_path):
    write_run(tmp_path, 100, seed=0)
    write_run(tmp_path, 100, seed=1, record={"status": "diverged", "steps": 10_000})
    for seed, status in enumerate(["running", "interrupted", "failed"], 2):
        write_run(tmp_path, 600, seed=seed, record={"status": status, "steps": 5000})
    columns = ["seeds", "diverged", "unfinished", "mean", "final"]
    assert compare(tmp_path).summary.loc[0, columns].tolist() == [2, 1, 3, 75, 50]
    assert compare(tmp_path, until=5000).summary.loc[0, columns].tolist() == [5, 0, 0, 400, 400]


def test_differences_are_paired_after_each_seeds_own_shift(tmp_path):
    for seed, (adapt, gain) in product(range(4), [({}, 0), (RESET, 7), ({"name": "ema"}, -3)]):
        shift = 8000 + 1000 * seed
        returns = stepped(5000, 100 * seed + gain, shift)
        write_run(tmp_path, returns, seed=seed, adapt=adapt, regime=regime(), shifts=[shift])
    rows = compare(tmp_path).differences
    assert rows[
        ["agent", "baseline", "pairs", "comparisons", "corrected_low", "verdict"]
    ].values.tolist() == [
        ["adapt=ema", "adapt=none", 4, 2, -3, "lower"],
        ["adapt=reset", "adapt=none", 4, 2, 7, "higher"],
    ]


def test_a_named_baseline_is_the_nearest_arm_that_matches(tmp_path):
    for (algo, level), (adapt, gain) in product([("avg", 100), ("iac", 10)], [({}, 0), (RESET, 1)]):
        write_run(tmp_path, level + gain, algo={"name": algo}, adapt=adapt)
    rows = compare(tmp_path, baseline=["adapt=reset"]).differences
    assert rows["baseline"].tolist() == ["algo=avg adapt=reset", "algo=iac adapt=reset"]
    assert rows["difference"].tolist() == [-1, -1]


def test_an_unshifted_control_is_measured_over_the_same_steps(tmp_path):
    write_run(tmp_path, stepped(0, 100))
    write_run(tmp_path, stepped(0, 60), regime=regime())
    assert compare(tmp_path).summary[["after_step", "mean"]].values.tolist() == [[10_000, 100], [10_000, 60]]
    assert compare(tmp_path, after=0).summary["mean"].tolist() == [50, 30]
    assert compare(tmp_path).differences.empty
    assert compare(tmp_path, baseline=["regime=stationary"]).differences["difference"].tolist() == [-40]


def test_a_shorter_baseline_gives_no_difference(tmp_path):
    write_run(tmp_path, steps=5000)
    write_run(tmp_path, steps=9000)
    assert compare(tmp_path, baseline=["steps=5e3"]).differences["difference"].isna().all()


@pytest.fixture
def study(tmp_path):
    for seed in range(3):
        write_run(tmp_path, stepped(1, 400 + seed - 1), seed=seed)
        write_run(tmp_path, stepped(1, 200 + seed - 1), seed=seed, regime=regime(pattern="B"))
        write_run(tmp_path, 9999, seed=seed, regime=regime(pattern="B", size=5))
        write_run(tmp_path, 9999, seed=seed, regime=regime(pattern="B"), adapt=RESET)
        for name in ("mass", "sensor_offset"):
            write_run(tmp_path, stepped(900, 100), seed=seed, regime=regime(name))
    return tmp_path


def test_the_reference_has_lived_in_the_same_regime_or_is_the_unshifted_twin(study):
    comparison = compare(study)
    rows = comparison.recovery
    assert rows[["reference_return", "shortfall", "recovered"]].values.tolist() == [
        [200, 0.5, 0],
        [400, 0.75, 0],
    ]
    assert (rows["steps_to_recover"] == np.inf).all()
    assert comparison.across_tasks[["tasks", "runs", "shortfall"]].values.tolist() == [[2, 6, 0.625]]


def test_runs_that_never_recover_stay_in_the_median(study):
    for seed, step in enumerate([11_000, 15_000]):
        write_run(study, stepped(0, 200, step), seed=seed, regime=regime(), adapt=RESET)
    write_run(study, 200, seed=2, regime=regime(), adapt=RESET, record={"status": "diverged", "steps": 3000})
    row = compare(study).recovery.set_index("agent").loc["adapt=reset"]
    assert row[["seeds", "recovered", "steps_to_recover"]].tolist() == [3, 2, 5000]


def test_coming_back_to_a_is_judged_against_the_unshifted_twin(study):
    for seed in range(3):
        write_run(study, stepped(100, 300, 15_000), seed=seed, regime=regime(pattern="ABA"))
    rows = compare(study).recovery.query("task.str.contains('ABA')")
    assert rows[["regime", "after_step", "shortfall"]].values.tolist() == [
        ["B", 10_000, 0.5],
        ["A", 15_000, 0.25],
    ]


def test_without_a_reference_recovery_is_to_the_old_level_and_there_is_no_shortfall(tmp_path):
    write_run(tmp_path, lambda step: 0 if 10_000 < step <= 14_000 else 100, regime=regime())
    row = compare(tmp_path).recovery.loc[0]
    assert row[["reference_return", "steps_to_recover"]].tolist() == [100, 4000]
    assert np.isnan(row["shortfall"])
