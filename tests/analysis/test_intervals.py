import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rlox.analysis import intervals

SEEDS = 10
# Each with its mean, and the least coverage that it must get.
POPULATIONS = {
    "normal": (lambda rng, size: rng.normal(3, 2, size), 3, 0.95),
    "uniform": (lambda rng, size: rng.random(size), 0.5, 0.95),
    "exponential": (lambda rng, size: rng.exponential(size=size), 1, 0.935),
    "heavy tails": (lambda rng, size: rng.standard_t(3, size), 0, 0.95),
    "3 in 10 fail": (lambda rng, size: (rng.random(size) > 0.3) + rng.normal(0, 0.1, size), 0.7, 0.95),
    "lognormal": (lambda rng, size: rng.lognormal(size=size), np.exp(0.5), 0.89),
}


def shown(case, share):
    """Prints the figures that docs/reports.md quotes."""
    print(f" {case}: {share:.1%}")
    return share


def coverage(found, truth):
    return np.mean([interval.low <= truth <= interval.high for interval in found])


@pytest.mark.parametrize("name", POPULATIONS)
def test_the_mean_is_covered_at_ten_seeds(name):
    draw, truth, least = POPULATIONS[name]
    _, low, high = intervals.mean_band(draw(np.random.default_rng(1), (SEEDS, 4000)), resamples=2000)
    assert least <= shown(name, np.mean((low <= truth) & (truth <= high))) <= 0.985


@pytest.mark.parametrize("seeds", [2, 3, 5, 30])
def test_the_mean_is_covered_at_other_sizes(seeds):
    _, low, high = intervals.mean_band(np.random.default_rng(2).normal(size=(seeds, 3000)), resamples=2000)
    assert 0.94 <= np.mean((low <= 0) & (high >= 0)) <= 0.985


def test_two_seeds_give_students_interval():
    # With one degree of freedom Student's distribution is Cauchy's.
    half = np.tan(np.pi * 0.475)
    assert intervals.mean_interval([1, 3]) == pytest.approx((2, 2 - half, 2 + half))


def test_many_seeds_give_the_normal_interval():
    values = stats.norm.ppf((np.arange(400) + 0.5) / 400)
    assert intervals.mean_interval(values) == pytest.approx((0, -1.96 / 20, 1.96 / 20), abs=0.004)


def test_an_interval_follows_a_change_of_units_and_the_skew():
    values = np.random.default_rng(3).lognormal(size=SEEDS)
    mean, low, high = intervals.mean_interval(values)
    assert high - mean > mean - low
    assert intervals.mean_interval(7 - 1e6 * values) == pytest.approx(7 - 1e6 * np.array([mean, high, low]))


def test_tied_seeds_give_a_finite_interval():
    assert intervals.mean_interval([500] * 10) == (500, 500, 500)
    _, low, high = intervals.mean_interval([500] * 9 + [100])
    assert 300 < low < 460 < high < 600


def test_too_little_data_gives_no_bounds():
    np.testing.assert_equal(intervals.mean_interval([4]), (4, np.nan, np.nan))
    assert np.isnan([*intervals.mean_interval([]), *intervals.mean_interval([1, 2, np.nan])]).all()


def test_differences_pair_by_seed_and_not_by_position():
    baseline = pd.Series({0: 100.0, 1: 900.0, 2: 500.0, 7: 0.0})
    arm = pd.Series({2: 505.0, 0: 105.0, 1: 905.0, 9: 1e6})
    assert intervals.paired_difference(arm, baseline) == (5, 5, 5)


def test_corrected_intervals_hold_all_at_once():
    rng = np.random.default_rng(4)
    plain, corrected = [], []
    for _ in range(300):
        baseline, *arms = map(pd.Series, rng.normal(size=(8, SEEDS)) + 5 * rng.normal(size=SEEDS))
        plain.append(coverage([intervals.paired_difference(arm, baseline) for arm in arms], 0) == 1)
        corrected.append(coverage([intervals.paired_difference(arm, baseline, 7) for arm in arms], 0) == 1)
    assert np.mean(plain) < 0.88
    assert shown("seven differences", np.mean(corrected)) >= 0.94


@pytest.mark.parametrize("shared_trunks", [False, True])
def test_the_shortfall_is_covered(shared_trunks, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 1000)
    rng = np.random.default_rng(5)
    found = []
    for _ in range(500):
        trunk = rng.normal(0, 300, SEEDS) * shared_trunks
        reference = pd.Series(
            trunk + rng.normal(2000, 300, SEEDS), np.arange(SEEDS) + 50 * (not shared_trunks)
        )
        found.append(intervals.shortfall(pd.Series(trunk + rng.normal(1400, 300, SEEDS)), reference, -400))
    assert 0.925 <= shown("shortfall", coverage(found, 600 / 2400)) <= 0.985


def test_the_shortfall_carries_the_references_noise():
    estimate, low, high = intervals.shortfall(pd.Series([50.0] * 4), pd.Series([90.0, 100, 100, 110]), 0)
    assert low < estimate == 0.5 < high


@pytest.mark.parametrize("reference", [[-50.0, 10, 100], [-100.0, -101, -102], [100.0]])
def test_no_shortfall_unless_the_reference_beats_random(reference):
    assert np.isnan(intervals.shortfall(pd.Series([1.0, 2, 3]), pd.Series(reference), 0)).all()


def test_the_interquartile_mean_by_hand():
    tasks = [pd.Series([-1000.0, 1, 2, 3]), pd.Series([4.0, 10, 20, 1000])]
    assert intervals.interquartile_mean(tasks).estimate == (2 + 3 + 4 + 10) / 4


def test_the_bootstrap_keeps_each_tasks_share():
    tasks = [pd.Series([0.0] * 4), pd.Series([1.0] * 4, index=range(4, 8))]
    assert intervals.interquartile_mean(tasks) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize("shared_trunks", [False, True])
def test_the_interquartile_mean_is_covered(shared_trunks, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 1000)
    rng = np.random.default_rng(6)
    found = []
    for _ in range(500):
        trunk = rng.normal(size=SEEDS) * shared_trunks
        tasks = [
            pd.Series(
                centre + trunk + rng.normal(size=SEEDS), np.arange(SEEDS) + 50 * centre * (not shared_trunks)
            )
            for centre in (-1, 0, 1)
        ]
        found.append(intervals.interquartile_mean(tasks))
    assert 0.925 <= shown("interquartile mean", coverage(found, 0)) <= 0.99
