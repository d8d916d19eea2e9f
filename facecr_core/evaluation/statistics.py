"""Intervals and paired tests in which the person, not the image, is the unit.

A person's images succeed and fail together, and random splits test the same people again and again. So counts
are pooled by person over all repeats: more repeats average out the luck of the split, but add no people.
Every function takes tables of shape (repeats, people). SciPy is imported late: exporting a result needs none.
"""

from fractions import Fraction
from math import ceil, lcm

import numpy as np

from facecr_core.formats.result import ALPHA

SMALLEST_P = 1e-6
PRIOR_CORRELATION = 0.4  # between a person's images, assumed until there are errors enough to measure it
PRIOR_ERRORS = 6
PRIOR_SHIFT = 0.25  # in log odds: how far a split is assumed to move all of a method's answers
PRIOR_REPEATS = 4  # what that assumption is worth beside the repeats that were run
GRID = 2**16
MAX_ENUMERATED = 32  # people
REACH = 7  # a sum with random signs passes this many standard deviations with a chance under 1e-10 (Hoeffding)

Interval = tuple[float, float, float]  # estimate, low, high


def _variances(values: np.ndarray, counts: np.ndarray, methods: int) -> tuple[float, float]:
    """Variance of Σvalues / Σcounts from the choice of people, and further from what a repeat's people share.

    `methods` is 1 for an accuracy and 2 for a difference.
    """
    shares = (values - counts * values.sum() / counts.sum()) / counts.sum()
    repeats, people = len(counts), np.count_nonzero(counts.sum(axis=0))
    by_people = (shares.sum(axis=0) ** 2).sum() * people / max(people - 1, 1)
    if repeats == 1:
        return by_people, 0.0
    # Two-way clustering (Cameron, Gelbach & Miller, 2011), with each person's own level taken out first.
    within = shares - counts * shares.sum(axis=0) / np.maximum(counts.sum(axis=0), 1e-300)
    by_repeats = (within.sum(axis=1) ** 2).sum() * repeats / (repeats - 1)
    by_luck = (within**2).sum() * repeats / (repeats - 1)  # already a part of both the others
    # A shift in log odds moves a method's accuracy in proportion to the variance of one answer.
    shift = PRIOR_SHIFT * by_luck * counts.sum() / methods
    assumed = methods * shift**2 / repeats
    # Few repeats can agree or differ by chance, so what they show is averaged with what is assumed. Taking degrees of
    # freedom away instead would give tails so heavy that even a huge lead could not be called real.
    moderated = np.average([by_repeats - by_luck, assumed], weights=[repeats - 1, PRIOR_REPEATS])
    return by_people, max(0.0, float(moderated))


def accuracy_interval(right: np.ndarray, counts: np.ndarray) -> Interval:
    """Clopper–Pearson's 95% interval on an effective number of images (Korn & Graubard, 1998)."""
    from scipy.special import betaincinv, ndtri, stdtrit

    rate = right.sum() / counts.sum()
    sizes = counts.sum(axis=0) / np.maximum(np.count_nonzero(counts, axis=0), 1)
    people, images = np.count_nonzero(sizes), sizes.sum()
    if people < 2:
        return float(rate), 0.0, 1.0
    rare = min(rate, 1 - rate) * images
    measured = sum(_variances(right, counts, methods=1)) * images / (rate * (1 - rate)) if rare else 0.0
    assumed = 1 + ((sizes**2).sum() / images - 1) * PRIOR_CORRELATION
    inflation = max(1.0, (rare * measured + PRIOR_ERRORS * assumed) / (rare + PRIOR_ERRORS))
    effective = max(1.0, images / inflation * (ndtri(ALPHA / 2) / stdtrit(people - 1, ALPHA / 2)) ** 2)
    hits, misses = rate * effective, (1 - rate) * effective
    low = betaincinv(hits, misses + 1, ALPHA / 2) if hits else 0.0
    high = betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses else 1.0
    return float(rate), float(low), float(high)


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


def paired_p(differences: np.ndarray, counts: np.ndarray) -> float:
    """Two-sided p for two methods' difference in right answers.

    It is the sign-flip test over people, or a t test over people that also allows for whole repeats favouring one
    method or the other, whichever is the more cautious.
    """
    from scipy.special import stdtr

    p = sign_flip_p(differences.sum(axis=0))
    by_people, by_repeats = _variances(differences, counts, methods=2)
    if by_repeats > 1e-18:
        freedom = max(np.count_nonzero(counts.sum(axis=0)) - 1, 1)
        p = max(p, 2 * stdtr(freedom, -abs(differences.sum() / counts.sum()) / (by_people + by_repeats) ** 0.5))
    return max(float(p), SMALLEST_P)


def holm(p_values: list[float]) -> list[float]:
    """Holm's step-down correction for having made all these tests."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()
