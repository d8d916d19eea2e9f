"""Do the intervals cover, and do the tests cry wolf or miss a real lead? Run `python -m benchmarks.calibration`.

Each protocol is run on many splits, which gives a table of right answers for each method, split and person. That table
is then taken for the whole truth, and experiments are drawn from it: people and splits, both with replacement.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import heading, report
from benchmarks.protocols import Case, faces_named, preset
from facecr_core import run
from facecr_core.evaluation.local import execute, prepare
from facecr_core.evaluation.statistics import accuracy_interval, paired_p
from facecr_core.evaluation.summary import Tested, predictions_of
from facecr_core.formats.result import ALPHA

METHODS = ["nn", "crc_rls", "kcrc", ["gradients", "eigenfaces", "crc"]]
SPLITS = 40
REPEATS = (1, 2, 5, 10, 30)
RUNS = 4000
LEAD = 0.05  # power is measured on the pair of methods whose true lead is nearest to this
NEAR_PERFECT = 0.95  # above this accuracy, widths are not compared

BLOCK, PIXELS = ({"kind": kind, "level": 0.3} for kind in ("block", "pixels"))
AR_SIZE, LFW_SIZE = (60, 43), (56, 40)


def trained_on(faces: str, train: int, **more: Any) -> Case:
    return Case(faces, {"split": {"train_per_person": train}, **more})


def shared_lightings(count: int) -> Case:
    split = {"kind": "shared", "attribute": "light_position", "train_values": count}
    return Case("yaleb", {"split": split, "size": (48, 42)})


PROTOCOLS = {
    "ORL, 2 train": trained_on("orl", 2),
    "ORL, 5 train": trained_on("orl", 5),
    "ORL, 8 train": trained_on("orl", 8),
    "ORL, 5 train, block 30%": trained_on("orl", 5, corruption=BLOCK),
    "ORL, fixed split, pixels 30%": Case("orl", {"split": {"kind": "first"}, "corruption": PIXELS}),
    "AR, 2 train": trained_on("ar", 2, size=AR_SIZE),
    "AR, 13 train": trained_on("ar", 13, size=AR_SIZE),
    "AR, fixed split, block 30%": preset("ar_block", 0.3, size=AR_SIZE),
    "Yale B, 2 train": trained_on("YaleB", 2),
    "Yale B, 32 train": trained_on("YaleB", 32),
    "Yale B, 10 train, pixels 30%": trained_on("YaleB", 10, corruption=PIXELS),
    "FERET, 1 train": trained_on("FERET", 1),
    "FERET, 5 train": trained_on("FERET", 5),
    "LFW, 2 train": trained_on("lfw", 2, size=LFW_SIZE),
    "LFW, 8 train": trained_on("lfw", 8, size=LFW_SIZE),
}
HARD_PROTOCOLS = {
    "Yale B, the same 8 lightings for everybody": shared_lightings(8),
    "LFW, 5 train, 10 to 530 photos a person": trained_on("lfw_all", 5, size=LFW_SIZE),
}


class Answers(NamedTuple):
    right: np.ndarray  # (methods, splits, people)
    counts: np.ndarray  # (splits, people)

    @property
    def accuracies(self) -> np.ndarray:
        return self.right.sum(axis=(1, 2)) / self.counts.sum()

    def pair(self, lead: float) -> tuple[np.ndarray, float]:
        """The differences of the two methods whose true lead is nearest to this one, and that lead."""
        best_first = self.right[np.argsort(-self.accuracies)]
        pairs = [(a - b, float((a - b).sum() / self.counts.sum())) for a, b in combinations(best_first, 2)]
        return min(pairs, key=lambda pair: abs(pair[1] - lead))


class Intervals(NamedTuple):
    coverage: float  # of the method for which it is lowest
    excess: float  # the mean width over that of the true central 95%, at most; NaN if all are near 100%
    widths: np.ndarray  # the mean width, for each method


def answers_of(case: Case, splits: int = SPLITS) -> Answers:
    experiment = prepare(case.spec | {"methods": METHODS, "repeats": splits}, faces_named(case.faces))
    cells, tested = execute(experiment).cells, Tested(experiment, 0)
    right = [tested.by_person(predictions_of(cells, method, 0) == tested.truth) for method in range(len(METHODS))]
    return Answers(np.array(right), tested.by_person(tested.known))


def experiments(answers: Answers, repeats: int, runs: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Indices into a table: so many splits, and as many people as it has."""
    random, (splits, people) = np.random.default_rng(repeats), answers.counts.shape
    for _ in range(runs):
        yield np.ix_(random.integers(splits, size=repeats), random.integers(people, size=people))


def intervals(answers: Answers, repeats: int, runs: int = RUNS) -> Intervals:
    found = [
        [accuracy_interval(right[drawn], answers.counts[drawn]) for right in answers.right]
        for drawn in experiments(answers, repeats, runs)
    ]
    (rates, lows, highs), truth = np.moveaxis(np.array(found), 2, 0), answers.accuracies
    widths, compared = (highs - lows).mean(axis=0), truth < NEAR_PERFECT
    central = np.ptp(np.quantile(rates[:, compared], [ALPHA / 2, 1 - ALPHA / 2], axis=0), axis=0)
    coverage = ((lows <= truth) & (truth <= highs)).mean(axis=0).min()
    return Intervals(float(coverage), max(widths[compared] / central, default=np.nan), widths)


def leads_found(answers: Answers, lead: float, repeats: int, swapped: str = "", runs: int = RUNS) -> float:
    """How often two methods are told apart. Swapped at random by "person", "split" or "both", they are equally good."""
    random, differences, found = np.random.default_rng(0), answers.pair(lead)[0], 0
    for drawn in experiments(answers, repeats, runs):
        by_person = random.choice([-1, 1], answers.counts.shape[1]) if swapped in ("person", "both") else 1
        by_split = random.choice([-1, 1], (repeats, 1)) if swapped in ("split", "both") else 1
        found += paired_p(by_person * by_split * differences[drawn], answers.counts[drawn]) < ALPHA
    return found / runs


def fresh_runs(name: str, people: int, spec: dict[str, Any], runs: int = 500) -> tuple[float, float]:
    """Coverage and excess width with no resampling: each run is a real one, on its own people and splits."""
    faces, random, scores = faces_named(name), np.random.default_rng(0), []
    for seed in range(runs):
        rows = np.isin(faces.labels, random.choice(np.unique(faces.labels), people, replace=False))
        own = {key: getattr(faces, key)[rows] for key in ("images", "labels", "files")}
        some = replace(faces, **own, copies=np.arange(rows.sum()), attributes={}, positions=None)
        scores.append(run(spec | {"methods": ["crc_rls"], "seed": seed}, some).rows[0].score)
    rates, lows, highs = np.array(scores).T
    central = np.ptp(np.quantile(rates, [ALPHA / 2, 1 - ALPHA / 2]))
    return np.mean((lows <= rates.mean()) & (rates.mean() <= highs)), np.mean(highs - lows) / central


def _percents(shares: list[float]) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def _protocol_row(answers: Answers) -> list[str]:
    found = [intervals(answers, repeats) for repeats in REPEATS]
    widening = max((more.widths / fewer.widths).max() for fewer, more in combinations(found, 2))
    swaps = product((0, 1), REPEATS, ("person", "both"))  # of the closest pair, and of the farthest
    by_person = max(leads_found(answers, *swap) for swap in swaps)
    return [
        _percents([each.coverage for each in found]),
        f"{np.fmax.reduce([each.excess for each in found]):.2f}".replace("nan", "near 100%"),
        f"{widening:.2f}",
        _percents([by_person]),
        *(_percents([leads_found(answers, lead, repeats, "split") for repeats in REPEATS]) for lead in (0, 1)),
        f"{100 * answers.pair(LEAD)[1]:.1f}",
        " / ".join(f"{100 * leads_found(answers, LEAD, repeats):.0f}" for repeats in REPEATS),
    ]


def main() -> None:
    print(f"Figures with slashes are for {' / '.join(map(str, REPEATS))} repeats.")
    alarms = "False alarms by person or both (%)", "By split, closest pair (%)", "By split, farthest pair (%)"
    heading("Protocol", "Coverage (%)", "Width", "Widening", *alarms, "Lead (points)", "Power (%)")
    for name, case in (PROTOCOLS | HARD_PROTOCOLS).items():
        report(name, *_protocol_row(answers_of(case)))
    heading("Fresh runs on 30 of FERET's 200 people, 3 train", "Repeats", "Coverage (%)", "Width")
    for name, split in {"Closed set": {}, "Open set": {"withhold": 0.3}}.items():
        for repeats in (1, 5):
            coverage, excess = fresh_runs("FERET", 30, {"split": split | {"train_per_person": 3}, "repeats": repeats})
            report(name, repeats, _percents([coverage]), f"{excess:.2f}")


if __name__ == "__main__":
    main()
