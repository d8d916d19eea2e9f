"""Curves of one test set, in percent, at fixed points so that repeats can be averaged and links stay short."""

import numpy as np

from facecr_core.formats.result import FALSE_ACCEPTS, OPEN_SET_FALSE_ACCEPTS, RANKS

Curve = list[float | None]


def _accepted(genuine: np.ndarray, impostor: np.ndarray, false_accepts: tuple[float, ...]) -> Curve:
    """The share of genuine scores accepted by the lowest threshold that keeps to each false-accept rate.

    `impostor` is sorted. None where there are too few of them to measure so low a rate.
    """
    allowed = [int(rate * len(impostor) / 100 + 1e-9) for rate in false_accepts]
    thresholds = {count: impostor[-1 - count] if count < len(impostor) else -np.inf for count in allowed}
    return [100 * float(np.mean(genuine > thresholds[count])) if count else None for count in allowed]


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
    best = np.fmax.reduce(scores, axis=1)
    named = np.where((scores == best[:, None]).argmax(axis=1) == truth, best, -np.inf)
    return _accepted(named[known], np.sort(best[~known]), OPEN_SET_FALSE_ACCEPTS)
