import numpy as np
import pytest
from made_up_runs import read_run, regime, write_run

from rlox.analysis import measures
from rlox.analysis.measures import Phase


def test_the_curve_averages_each_window_and_carries_forward(tmp_path):
    episodes = [(400, 10, 400), (1000, 20, 600), (3500, 50, 2500)]
    run = read_run(write_run(tmp_path, episodes=episodes, steps=4500))
    curve = measures.curve(run)
    assert curve.ends.tolist() == [1000, 2000, 3000, 4000, 4500]
    assert curve.values.tolist() == [15, 15, 15, 50, 50]
    assert measures.main_measure(run) == pytest.approx((15 * 3000 + 50 * 1500) / 4500)


def test_nothing_of_the_old_regime_crosses_a_shift(tmp_path):
    episodes = [(1000, 90, 1000), (2000, 55, 1000), (3000, 10, 1000), (4000, 30, 1000)]
    run = read_run(write_run(tmp_path, episodes=episodes, steps=4000, regime=regime(first=1500)))
    curve = measures.curve(run)
    assert dict(zip(curve.ends, curve.values, strict=True)) == {
        1000: 90,
        1500: 90,
        2000: 10,
        3000: 10,
        4000: 30,
    }
    assert measures.main_measure(run) == (10 * 1500 + 30 * 1000) / 2500


@pytest.mark.parametrize(("n_envs", "expected"), [(1, 6), (4, 7)])
def test_an_episode_spans_the_steps_of_all_parallel_environments(tmp_path, n_envs, expected):
    episodes = [(1000, 1, 250), (1600, 5, 250), (2000, 7, 250)]
    path = write_run(
        tmp_path, episodes=episodes, steps=2000, regime=regime(first=1000), algo={"n_envs": n_envs}
    )
    assert measures.main_measure(read_run(path)) == expected


@pytest.mark.parametrize("seed", range(15))
def test_the_main_measure_equals_a_count_step_by_step(tmp_path, seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 1800, 40)
    episodes = list(zip(np.cumsum(lengths), rng.normal(size=40), lengths, strict=True))
    steps = int(lengths.sum() + rng.integers(500))
    shift = int(rng.integers(1, steps // 2))
    run = read_run(write_run(tmp_path, episodes=episodes, steps=steps, regime=regime(first=shift)))

    by_window = {}
    for end, value, length in episodes:
        if end - length >= shift:
            by_window.setdefault((end - 1) // 1000, []).append(value)
    means = {window: sum(values) / len(values) for window, values in by_window.items()}
    level, total = means[min(means)], 0
    for step in range(shift + 1, steps + 1):
        level = means.get((step - 1) // 1000, level)
        total += level
    assert measures.main_measure(run) == pytest.approx(total / (steps - shift))


def test_a_diverged_run_scores_as_random_in_each_regime_still_to_come(tmp_path):
    record = {"status": "diverged", "steps": 12_000, "random_return": {"A": -10, "B": -40}}
    run = read_run(write_run(tmp_path, 100, regime=regime(pattern="ABA"), record=record))
    assert measures.phases(run) == [("A", 0, 10_000), ("B", 10_000, 15_000), ("A", 15_000, 20_000)]
    assert measures.main_measure(run) == pytest.approx((2 * 100 + 3 * -40 + 5 * -10) / 10)
    assert np.isnan(measures.main_measure(run, measure="reward_per_step"))


@pytest.mark.parametrize("record", [{}, {"status": "diverged", "steps": 9000}])
def test_a_pattern_may_cycle_and_repeat_a_letter(tmp_path, record):
    schedule = regime(pattern="AAB", first=4000, every=3000) | {"cycle": True}
    assert measures.phases(read_run(write_run(tmp_path, regime=schedule, record=record))) == [
        ("A", 0, 7000),
        ("B", 7000, 10_000),
        ("A", 10_000, 16_000),
        ("B", 16_000, 19_000),
        ("A", 19_000, 20_000),
    ]


def test_a_divergence_that_cannot_be_scored_is_not_hidden(tmp_path):
    path = write_run(
        tmp_path, 100, record={"status": "diverged", "steps": 5000, "random_return": {"A": None}}
    )
    assert np.isnan(measures.main_measure(read_run(path)))
    assert measures.main_measure(read_run(path, until=4000)) == 100


@pytest.mark.parametrize(
    ("after_shift", "expected"),
    [
        ([80] * 10, 0),
        ([0, 0, 0, 0, 60, 80, 100, 100, 100, 100], 4000),
        ([0, 200, 0, 0, 0, 0, 0, 0, 100, 100], np.inf),
        ([79] * 10, np.inf),
    ],
)
def test_steps_to_recover(tmp_path, after_shift, expected):
    levels = [100] * 10 + after_shift
    run = read_run(write_run(tmp_path, lambda step: levels[step // 1000 - 1], regime=regime()))
    assert measures.steps_to_recover(run, Phase("B", 10_000, 20_000), 100, -100) == expected


def test_a_phase_of_under_three_windows_has_no_recovery(tmp_path):
    run = read_run(write_run(tmp_path, regime=regime(first=18_000)))
    assert np.isnan(measures.steps_to_recover(run, measures.phases(run)[1], 100, 0))


def test_terminations_are_a_rate_where_a_shift_cuts_a_window(tmp_path):
    run = read_run(write_run(tmp_path, steps=2000, regime=regime(first=1500)))
    assert measures.curve(run, "terminations").values.tolist() == [2, 4, 4]
    assert measures.main_measure(run, 0, measure="terminations") == 3
