"""Comparing methods across datasets (Demšar, JMLR 2006; Benavoli, Corani & Mangili, JMLR 2016)."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from facecr_core.evaluation.statistics import holm, sign_flip_p
from facecr_core.formats.result import ALPHA

DECIMALS = 6  # so that equal differences are equal


class Comparison(NamedTuple):
    mean_ranks: list[float]  # 1 is the best
    wins: np.ndarray  # [a, b]: on how many datasets a beats b
    friedman: tuple[float, float] | None  # χ² and p; it needs three methods
    p_values: dict[tuple[int, int], float]  # Wilcoxon's signed-rank test of each pair, Holm-corrected

    @property
    def datasets_needed(self) -> int:
        return datasets_needed(len(self.mean_ranks))

    def differ(self, first: int, second: int) -> bool:
        overall = self.friedman is None or self.friedman[1] < ALPHA
        return overall and self.p_values[min(first, second), max(first, second)] < ALPHA

    def order(self) -> list[int]:
        return sorted(range(len(self.mean_ranks)), key=self.mean_ranks.__getitem__)

    def cliques(self) -> list[list[int]]:
        """The longest runs of methods, in order of rank, of which no two differ."""
        order, runs, reached = self.order(), [], 0
        for start in range(len(order)):
            end = start + 1
            while end < len(order) and not any(self.differ(order[end], other) for other in order[start:end]):
                end += 1
            if end > max(reached, start + 1):
                runs.append(order[start:end])
            reached = max(reached, end)
        return runs


def compare_across(scores: np.ndarray) -> Comparison:
    """`scores` has a row for each independent dataset and a column for each method."""
    scores = scores.round(DECIMALS)
    pairs = list(combinations(range(scores.shape[1]), 2))
    corrected = holm([_signed_rank_p((scores[:, a] - scores[:, b]).round(DECIMALS)) for a, b in pairs])
    ranks = _ranks(-scores)
    friedman = _friedman(ranks) if scores.shape[1] > 2 else None
    wins = (scores[:, :, None] > scores[:, None, :]).sum(axis=0)
    return Comparison(ranks.mean(axis=0).tolist(), wins, friedman, dict(zip(pairs, corrected, strict=True)))


def datasets_needed(methods: int) -> int:
    """With fewer, not even a method that always wins can be told from another."""
    return next(count for count in range(1, 100) if comb(methods, 2) * 2.0 ** (1 - count) < ALPHA)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Along the last axis, from 1; equal values share the mean of theirs. `scipy.stats` is slow to import."""
    signs = np.sign(values[..., :, None] - values[..., None, :])
    return (signs.sum(axis=-1) + values.shape[-1] + 1) / 2


def _friedman(ranks: np.ndarray) -> tuple[float, float]:
    """χ² and p, in the form that allows for ties."""
    from scipy.special import chdtrc

    centred, freedom = ranks - ranks.mean(), ranks.shape[1] - 1
    statistic = freedom * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1)
    return float(statistic), float(chdtrc(freedom, statistic))


def _signed_rank_p(differences: np.ndarray) -> float:
    """Exact with ties too, which SciPy's is only up to 13 datasets: the sign-flip test of the ranks."""
    differences = differences[differences != 0]
    return sign_flip_p(2 * _ranks(np.abs(differences)) * np.sign(differences))
