"""Intervals and paired tests that allow for other people and for other splits.

A person's images succeed and fail together, and a split can be lucky for everyone at once. So the variance of a score
is the sum of two jackknife variances: one from leaving out each person, and one from leaving out each repeat.
`benchmarks/calibration.py` checks this, and the constants below, on real faces.

Every function takes tables of shape (repeats, people). SciPy is imported late: exporting a result needs none.
"""

from fractions import Fraction
from math import ceil, lcm

import numpy as np

from facecr_core.formats.result import ALPHA

SMALLEST_P = 1e-6
ASSUMED_INFLATION = 2  # of the variance over that of independent images, where there are no errors to measure it by
ENOUGH_REPEATS = 5  # to measure how much repeats differ
GRID = 2**16
MAX_ENUMERATED = 32  # people
REACH = 7  # a sum with random signs passes this many standard deviations with a chance under 1e-10 (Hoeffding)

Interval = tuple[float, float, float]  # estimate, low, high


def _jackknife(values: np.ndarray, counts: np.ndarray) -> float:
    """The variance of Σvalues / Σcounts, from how far it moves when each entry is left out in turn."""
    used = (counts > 0) | (values != 0)
    if np.count_nonzero(counts) < 2:
        return 0.0
    without = (values.sum() - values[used]) / (counts.sum() - counts[used])
    return float(((without - values.sum() / counts.sum()) ** 2).sum() * (used.sum() - 1) / used.sum())


def _variance(values: np.ndarray, counts: np.ndarray, varies: bool) -> tuple[float, float]:
    """The variance of Σvalues / Σcounts over people and repeats, and its degrees of freedom (Satterthwaite's)."""
    sizes = counts.sum(axis=0)
    by_people = _jackknife(values.sum(axis=0), sizes)
    # A few people with many images each count as fewer people (Kish's effective number).
    freedom = max(sizes.sum() ** 2 / (sizes**2).sum() - 1, 1)
    if len(counts) == 1:
        # One repeat cannot show how much repeats differ, so their variance is taken to be as large as the people's.
        return 2 * by_people if varies else by_people, freedom
    repeats = len(counts)
    by_repeats = _jackknife(values.sum(axis=1), counts.sum(axis=1))
    if repeats < ENOUGH_REPEATS:
        # A few repeats agree or differ by chance, so those that are lacking count as differing by luck alone.
        known = (repeats - 1) / (ENOUGH_REPEATS - 1)
        by_repeats = known * by_repeats + (1 - known) * _by_luck(values, counts)
    if not (variance := by_people + by_repeats):
        return 0.0, freedom
    doubt = by_people**2 / freedom + by_repeats**2 / (max(repeats, ENOUGH_REPEATS) - 1)
    return variance, min(freedom, variance**2 / doubt)


def _by_luck(values: np.ndarray, counts: np.ndarray) -> float:
    """The variance over repeats if each person's answers vary as they did, but independently of other people's."""
    usual = values.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return float(((values - counts * usual) ** 2).sum() / counts.sum() ** 2 * len(counts) / (len(counts) - 1))


def accuracy_interval(right: np.ndarray, counts: np.ndarray, varies: bool = True) -> Interval:
    """Clopper–Pearson's 95% interval on an effective number of images (Korn & Graubard, 1998).

    `varies` says whether another repeat would have another split or other damage.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    rate = float(np.clip(right.sum() / counts.sum(), 0, 1))
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return rate, 0.0, 1.0
    variance, freedom = _variance(right, counts, varies)
    images = counts.sum() / len(counts)
    # How many times the variance is that of independent images. Near 0 or 100% it rests on very few wrong or right
    # answers, so it is averaged with an assumed value, which weighs as much as one such answer.
    rare = min(rate, 1 - rate) * images
    measured = variance * images / (rate * (1 - rate)) if rare else 0.0
    inflation = (rare * measured + ASSUMED_INFLATION) / (rare + 1)
    effective = max(1.0, images / inflation * (ndtri(ALPHA / 2) / stdtrit(freedom, ALPHA / 2)) ** 2)
    hits, misses = rate * effective, (1 - rate) * effective
    low = betaincinv(hits, misses + 1, ALPHA / 2) if hits else 0.0
    high = betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses else 1.0
    return rate, float(low), float(high)


def mean_interval(intervals: list[Interval]) -> Interval:
    """The mean of independent rates, by adding the squares of their margins (Zou & Donner, 2008)."""
    rates, lows, highs = np.array(intervals).T
    below, above = (np.linalg.norm(rates - ends) / len(rates) for ends in (lows, highs))
    return float(rates.mean()), float(rates.mean() - below), float(rates.mean() + above)


def _signed_sums(sizes: np.ndarray) -> np.ndarray:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return np.sort(sums)


def _chances(steps: np.ndarray) -> np.ndarray:
    """The chance that these whole numbers, with random signs, add up to 0, 1, 2 and so on."""
    from scipy.fft import irfft, next_fast_len, rfftfreq

    reach = int(min(steps.sum(), REACH * np.linalg.norm(steps)))
    length = next_fast_len(2 * reach + 1, real=True)
    angles = 2 * np.pi * rfftfreq(length)
    # The distribution's transform is a product of cosines. It can only shrink, so vanished terms need no more work.
    transform = np.ones(len(angles))
    for step, people in zip(*np.unique(steps, return_counts=True), strict=True):
        alive = np.abs(transform) > 1e-14
        transform[alive] *= np.cos(step * angles[alive]) ** people
    return irfft(transform, length)[: reach + 1]


def sign_flip_p(differences: np.ndarray) -> float:
    """The chance of at least so large a sum if each person's difference were as likely to have the other sign.

    It is exact for few people, or if the differences share a unit. Otherwise it is a close upper bound.
    """
    sizes = np.abs(differences[np.abs(differences) > 1e-9])
    seen = abs(differences.sum()) - 1e-9 * max(sizes.sum(), 1)  # a tie counts, whatever floats have done to it
    if seen <= 0:
        return 1.0
    sizes, seen = sizes / sizes.max(), seen / sizes.max()
    finest = ceil(GRID / min(sizes.sum(), REACH * np.linalg.norm(sizes)))
    scale = lcm(*(Fraction(size).limit_denominator(GRID).denominator for size in np.unique(sizes)))
    if scale > finest and len(sizes) <= MAX_ENUMERATED:
        left, right = _signed_sums(sizes[::2]), _signed_sums(sizes[1::2])
        return float(2 * np.searchsorted(right, left - seen, side="right").mean() / len(right))
    scale = min(scale, finest)
    steps = np.rint(sizes * scale)
    # Every sum that rounding may have moved below the one seen is counted too.
    errors = np.abs(steps - sizes * scale)
    least = ceil(seen * scale - min(errors.sum(), REACH * np.linalg.norm(errors)))
    return float(np.clip(2 * _chances(steps)[least:].sum(), 0, 1)) if least > 0 else 1.0


def paired_p(differences: np.ndarray, counts: np.ndarray, varies: bool = True) -> float:
    """Two-sided p for two methods' difference in right answers.

    It is the exact sign-flip test over people or, if repeats can differ and it is more cautious, the t test with the
    variance over people and repeats.
    """
    from scipy.special import stdtr

    p = sign_flip_p(differences.sum(axis=0))
    variance, freedom = _variance(differences, counts, varies)
    if varies and variance:
        p = max(p, 2 * stdtr(freedom, -abs(differences.sum() / counts.sum()) / variance**0.5))
    return max(float(p), SMALLEST_P)


def holm(p_values: list[float]) -> list[float]:
    """Holm's step-down correction for having made all these tests."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()
