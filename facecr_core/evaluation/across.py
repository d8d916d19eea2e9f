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
    from scipy.stats import friedmanchisquare, rankdata

    scores = scores.round(DECIMALS)
    pairs = list(combinations(range(scores.shape[1]), 2))
    corrected = holm([_signed_rank_p((scores[:, a] - scores[:, b]).round(DECIMALS)) for a, b in pairs])
    friedman = None
    if scores.shape[1] > 2:
        statistic, p = friedmanchisquare(*scores.T) if np.ptp(scores, axis=1).any() else (0, 1)
        friedman = float(statistic), float(p)
    wins = (scores[:, :, None] > scores[:, None, :]).sum(axis=0)
    ranks = rankdata(-scores, axis=1).mean(axis=0).tolist()
    return Comparison(ranks, wins, friedman, dict(zip(pairs, corrected, strict=True)))


def datasets_needed(methods: int) -> int:
    """With fewer, not even a method that always wins can be told from another."""
    return next(count for count in range(1, 100) if comb(methods, 2) * 2.0 ** (1 - count) < ALPHA)


def _signed_rank_p(differences: np.ndarray) -> float:
    """Exact with ties too, which SciPy's is only up to 13 datasets: the sign-flip test of the ranks."""
    from scipy.stats import rankdata

    differences = differences[differences != 0]
    return sign_flip_p(2 * rankdata(np.abs(differences)) * np.sign(differences))
