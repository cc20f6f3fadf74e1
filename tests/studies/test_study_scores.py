"""What is measured on one run, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from analysis.made_up_runs import read_run, regime, write_run

from rlox.studies.scores import Context, end_of_first_visit, score
from rlox.studies.staleness import with_staleness

SHIFTED, CONTROL = Context("mass"), Context("none")


def test_spans_drop_and_forgetting(tmp_path):
    # A until 20k, B until 40k, then A again. Each value holds up to its step.
    levels = {18_000: 50, 20_000: 100, 22_000: 40, 25_000: 10, 40_000: 60, 42_000: 70, 58_000: 80, 60_000: 90}
    path = write_run(
        tmp_path,
        lambda step: next(level for end, level in levels.items() if step <= end),
        steps=60_000,
        regime=regime(pattern="ABA", first=20_000, every=20_000),
    )
    expected = {"return:before": 100, "return:early": 40, "return:first": 50.5, "return:back": 80}
    expected |= {"return:late": 90, "return": 65.25, "drop": 90, "forgetting": 30}
    assert {name: score(read_run(path), SHIFTED, name) for name in expected} == pytest.approx(expected)


def test_steps_to_regain_each_regime(tmp_path):
    levels = {10_000: 100, 19_000: 20, 20_000: 50, 22_000: 10, 30_000: 95, 34_000: 10, 40_000: 46}
    timing = regime(pattern="ABAB", first=10_000, every=10_000)
    returns = lambda step: next(level for end, level in levels.items() if step <= end)  # noqa: E731
    run = read_run(write_run(tmp_path, returns, steps=40_000, regime=timing))
    assert (score(run, SHIFTED, "steps_to_regain_a"), end_of_first_visit(run)) == (2000, 50)
    assert [score(run, Context("mass", level), "steps_to_regain_b") for level in (50, 60)] == [4000, np.inf]


def test_a_native_is_measured_on_the_steps_after_the_others_shift(tmp_path):
    run = read_run(write_run(tmp_path, lambda step: float(step > 10_000), regime=regime(pattern="B")))
    assert score(run, SHIFTED, "return") == 1


@pytest.mark.parametrize(
    ("alarms", "cell", "delay", "false_alarms"),
    [
        ([4000, 10_250, 15_000], SHIFTED, 250, 2),
        ([10_000], SHIFTED, np.inf, 1),
        ([4000, 10_250], CONTROL, np.nan, 2),
    ],
)
def test_delays_misses_and_false_alarms(tmp_path, alarms, cell, delay, false_alarms):
    path = write_run(tmp_path, regime=regime(), adapt={"trigger": "detector"})
    with (path / "events.csv").open("a") as file:
        file.writelines(f"{step},alarm,\n" for step in alarms)
    measured = [score(read_run(path), cell, name) for name in ("delay", "false_alarms")]
    np.testing.assert_equal(measured, [delay, false_alarms])


def test_auto_has_alarms_to_count_in_a_list_of_rules_too(tmp_path):
    path = write_run(tmp_path, regime=regime(), adapt={"rules": [{"response": "auto"}]})
    with (path / "events.csv").open("a") as file:
        file.write("10500,alarm,\n")
    assert score(read_run(path), SHIFTED, "delay") == 500


def test_a_diverged_run_is_a_miss_and_has_no_count_of_false_alarms(tmp_path):
    record = {"status": "diverged", "steps": 5000}
    run = read_run(write_run(tmp_path, regime=regime(), adapt={"trigger": "detector"}, record=record))
    np.testing.assert_equal(
        [score(run, SHIFTED, name) for name in ("delay", "false_alarms")], [np.inf, np.nan]
    )


def run_with_statistics(tmp_path, first, count):
    """Two entries that swing by 1 and 3 and whose means jump by 4 and -3, and one that never moves."""
    steps = first + 12 * count
    index = np.arange(steps)[:, None]
    obs = (-1) ** index * np.array([1, 3, 0]) + (index >= first) * np.array([4, -3, 0]) + 5.0
    adapt = {"response": "recount", "count": count} if count < first else {}
    path = write_run(tmp_path, episodes=[], steps=steps, regime=regime(first=first), adapt=adapt)
    rows = []
    for end in range(1000, steps + 1, 1000):
        weights = np.where(index[:end, 0] < first, count / first, 1)
        mean = np.average(obs[:end], 0, weights)
        std = np.sqrt(np.average((obs[:end] - mean) ** 2, 0, weights) + 1e-8)
        window = obs[end - 1000 : end]
        moments = {
            "running_mean": mean,
            "running_std": std,
            "window_mean": window.mean(0),
            "window_std": window.std(0),
        }
        rows.append({f"obs{i}_{name}": x for name, xs in moments.items() for i, x in enumerate(xs)})
    pd.read_csv(path / "metrics.csv").join(pd.DataFrame(rows)).to_csv(path / "metrics.csv", index=False)
    return with_staleness(read_run(path))


@pytest.mark.parametrize(("first", "count"), [(4000, 4000), (20_000, 2000)])
def test_a_sample_mean_lags_as_the_theory_says(tmp_path, first, count):
    run = run_with_statistics(tmp_path, first, count)
    after = run.metrics[run.metrics["step"] > first]
    weight = count / (count + after["step"] - first)
    np.testing.assert_allclose(after["old_weight"], weight, atol=1e-6)
    np.testing.assert_allclose(after["old_weight_theory"], weight, atol=1e-3)
    np.testing.assert_allclose(after["inflation"], weight * (1 - weight), atol=1e-3)
    for name in ("lag", "lag_theory"):
        assert 9 * count <= score(run, SHIFTED, name) <= 9 * count + 1000


def test_gaps_are_in_running_deviations_and_skip_an_entry_that_never_moves(tmp_path):
    halfway = run_with_statistics(tmp_path, 4000, 4000).metrics.set_index("step").loc[8000]
    stds = np.sqrt([1 + 4**2 / 4, 9 + 3**2 / 4])
    assert halfway["mean_gap"] == pytest.approx(np.mean([2, 1.5] / stds))
    assert halfway["spread_gap"] == pytest.approx(np.mean(1 - [1, 3] / stds))
