"""Confidence intervals over seeds that keep their coverage when there are only about ten.

A plain percentile bootstrap does not: at ten normal samples its 95% interval holds the mean 90% of the time.
Resampling has a fixed seed, so the same runs always give the same interval.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

CONFIDENCE = 0.95
RESAMPLES = 10_000
# Seeds often tie (a ceiling on the return, diverged runs). A resample of the tied ones alone has no spread,
# and would make the studentised interval endless.
LEAST_RESAMPLED_ERROR = 1 / 3


class Interval(NamedTuple):
    """An estimate with its bounds. What the data cannot give is NaN."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


def mean_band(samples: np.ndarray, confidence: float = CONFIDENCE, resamples: int = RESAMPLES) -> np.ndarray:
    """The rows (mean, low, high) for each column of `samples`, which has a row per seed.

    The interval is the bootstrap-t, which follows skew, widened to Student's where that is wider.
    A column with a NaN is NaN throughout, and a single seed has no bounds.
    """
    seeds, columns = samples.shape
    band = np.full((3, columns), np.nan)
    if seeds:
        band[0] = samples.mean(axis=0)
    if seeds < 2:
        return band
    error = samples.std(axis=0, ddof=1) / np.sqrt(seeds)
    standard = ((samples - band[0]) / np.where(error > 0, error, 1)).T
    weights = _resampling_weights(seeds, resamples)
    means = standard @ weights
    variances = (standard**2 @ weights - means**2) / (seeds - 1)
    pivots = np.sort(means / np.sqrt(np.maximum(variances, LEAST_RESAMPLED_ERROR**2)), axis=1)
    tail = (1 - confidence) / 2
    rank = int(tail * resamples)
    student = _student_quantile(tail, seeds)
    band[1] = band[0] - error * np.maximum(pivots[:, -1 - rank], student)
    band[2] = band[0] + error * np.maximum(-pivots[:, rank], student)
    return band


def mean_interval(values: ArrayLike, confidence: float = CONFIDENCE) -> Interval:
    """The mean of one value per seed, with the interval of `mean_band`."""
    return Interval(*mean_band(np.asarray(values, dtype=float)[:, None], confidence)[:, 0].tolist())


def paired_difference(arm: pd.Series, baseline: pd.Series, comparisons: int = 1) -> Interval:
    """The mean of arm - baseline over the seeds (the index) that both have.

    By Bonferroni's correction, `comparisons` such intervals hold all at once with 95% confidence.
    """
    arm, baseline = arm.align(baseline, join="inner")
    return mean_interval(arm - baseline, 1 - (1 - CONFIDENCE) / comparisons)


def shortfall(arm: pd.Series, reference: pd.Series, random_return: float) -> Interval:
    """(reference - arm) / (reference - random_return), from scores indexed by seed. Both are resampled.

    There is no ratio unless the reference's interval lies above a random policy.
    """
    if not beats_random(reference, random_return):
        return Interval()

    def ratio(arm: np.ndarray, reference: np.ndarray, axis: int) -> np.ndarray:
        return (reference.mean(axis) - arm.mean(axis)) / (reference.mean(axis) - random_return)

    return _bootstrap([arm, reference], ratio)


def beats_random(reference: ArrayLike, random_return: float) -> bool:
    """Whether the interval of the reference's scores lies wholly above a random policy's return."""
    return mean_interval(reference).low > random_return


def interquartile_mean(tasks: Sequence[pd.Series]) -> Interval:
    """The mean of the middle half of all scores, with a bootstrap stratified by task.

    Each task's scores are indexed by seed, and must already be on a common scale.
    """

    def pooled(*scores: np.ndarray, axis: int) -> np.ndarray:
        return stats.trim_mean(np.concatenate(scores, axis), 0.25, axis)

    return _bootstrap(tasks, pooled)


def _bootstrap(samples: Sequence[pd.Series], statistic: Callable[..., np.ndarray]) -> Interval:
    """A percentile interval, stretched by the factor that turns that of a normal mean into Student's."""
    arrays = [sample.sort_index().to_numpy(dtype=float) for sample in samples]
    seeds = min(map(len, arrays))
    if seeds == 0 or any(np.isnan(array).any() for array in arrays):
        return Interval()
    estimate = float(statistic(*arrays, axis=-1))
    if seeds == 1:
        return Interval(estimate)
    bounds = stats.bootstrap(
        arrays,
        statistic,
        n_resamples=RESAMPLES,
        # Runs of one seed may share a trunk, so they are drawn together wherever that is possible.
        paired=len({frozenset(sample.index) for sample in samples}) == 1,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    tail = (1 - CONFIDENCE) / 2
    stretch = _student_quantile(tail, seeds) / stats.norm.isf(tail) * np.sqrt(seeds / (seeds - 1))
    return Interval(estimate, *(float(estimate + stretch * (bound - estimate)) for bound in bounds))


@cache
def _student_quantile(tail: float, seeds: int) -> float:
    return float(stats.t.isf(tail, seeds - 1))


@cache
def _resampling_weights(seeds: int, resamples: int) -> np.ndarray:
    """Each seed's share of each resample, so that one matrix product resamples a whole curve."""
    return np.random.default_rng(0).multinomial(seeds, np.full(seeds, 1 / seeds), resamples).T / seeds
