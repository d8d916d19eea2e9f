"""Curves of one test set, in percent, at fixed points so that repeats can be averaged and links stay short."""

from typing import NamedTuple

import numpy as np

from facecr_core.formats.result import FALSE_ACCEPTS, OPEN_SET_FALSE_ACCEPTS, RANKS

Curve = list[float | None]


class Rejection(NamedTuple):
    rejected: np.ndarray  # the places of the test images that are turned away
    slope: float  # how much the share of known people rightly named grows with the share of strangers accepted


def _threshold(impostor: np.ndarray, share: float) -> float:
    """The lowest that at most this share of the sorted scores are above."""
    allowed = int(share * len(impostor) + 1e-9)
    return impostor[-1 - allowed] if allowed < len(impostor) else -np.inf


def _accepted(genuine: np.ndarray, impostor: np.ndarray, false_accepts: tuple[float, ...]) -> Curve:
    """The share of genuine scores accepted by the lowest threshold that keeps to each false-accept rate.

    `impostor` is sorted. None where there are too few of them to measure so low a rate.
    """
    return [
        100 * float(np.mean(genuine > _threshold(impostor, rate / 100))) if rate * len(impostor) > 100 - 1e-7 else None
        for rate in false_accepts
    ]


def _equal_error_rate(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """Where the ROC curve, joined by straight lines, has as many false rejects as false accepts. Both are sorted."""
    levels = np.unique(genuine)

    def rates(side: str) -> list[np.ndarray]:
        return [scores.searchsorted(levels, side) / len(scores) for scores in (genuine, impostor)]  # type: ignore[call-overload]

    rejects, kept_out = (
        np.r_[0, np.column_stack(pair).ravel(), 1] for pair in zip(rates("left"), rates("right"), strict=True)
    )
    return 100 * float(np.interp(0, rejects - (1 - kept_out), rejects))


def closed_set_curves(scores: np.ndarray, truth: np.ndarray, overwrite: bool = False) -> dict[str, Curve]:
    """CMC, ROC and EER. Each probe makes one genuine claim, and a false one to every other class that is not NaN.

    With thousands of people the scores are most of a run's memory, and `overwrite` sorts them where they are.
    """
    own = np.arange(len(truth)), truth
    genuine = scores[own]
    ranks = np.where(np.isneginf(genuine), np.inf, (scores >= genuine[:, None]).sum(axis=1))  # a tie counts against
    claims = scores if overwrite else scores.copy()
    claims[own] = np.nan
    claims = claims.ravel("K")
    claims.sort()
    impostor = claims[: claims.searchsorted(claims[-1])]  # NaN sorts last
    return {
        "cmc": [100 * float(np.mean(ranks <= rank)) if rank <= scores.shape[1] else None for rank in RANKS],
        "roc": _accepted(genuine, impostor, FALSE_ACCEPTS),
        "eer": [_equal_error_rate(np.sort(genuine), impostor)],
    }


def open_set_curve(scores: np.ndarray, truth: np.ndarray, known: np.ndarray) -> Curve:
    """Known people accepted and rightly named, against strangers accepted."""
    best, named = _best_and_named(scores, truth)
    return _accepted(named[known], np.sort(best[~known]), OPEN_SET_FALSE_ACCEPTS)


def rejection(scores: np.ndarray, truth: np.ndarray, known: np.ndarray, share: float) -> Rejection:
    """The point of `open_set_curve` at which at most this share of the strangers' images are accepted."""
    best, named = _best_and_named(scores, truth)
    strangers = np.sort(best[~known])
    # The slope is that of the chord from half the share to twice the share, and at least one image long.
    low, high = share / 2, min(2 * share + 1 / len(strangers), 1)
    rise = np.mean(named[known] > _threshold(strangers, high)) - np.mean(named[known] > _threshold(strangers, low))
    return Rejection(np.flatnonzero(best <= _threshold(strangers, share)), float(rise / (high - low)))


def _best_and_named(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each image's best score, and the same with −∞ where that score names the wrong person."""
    best = np.fmax.reduce(scores, axis=1)
    return best, np.where((scores == best[:, None]).argmax(axis=1) == truth, best, -np.inf)
