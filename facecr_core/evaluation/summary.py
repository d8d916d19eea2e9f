"""From finished cells to a result: accuracies, intervals and paired tests."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from facecr_core import __version__
from facecr_core.digests import digest
from facecr_core.evaluation import statistics
from facecr_core.evaluation.answers import used_values
from facecr_core.evaluation.experiment import Experiment
from facecr_core.formats.addresses import by_address
from facecr_core.formats.privacy import for_result
from facecr_core.formats.protocol import PERSON, PICTURES
from facecr_core.formats.result import ALPHA, Background, Cell, Result, Row, Sizes

MAX_NOTES = 12
MAX_GROUPS = 12  # an attribute with more values gets no per-value figures


class Tested:
    """The test images of one point of the sweep, repeat after repeat and fold after fold."""

    def __init__(self, experiment: Experiment, point: int) -> None:
        splitter, self.repeats = experiment.splitter, experiment.spec.repeats
        self.trials = [
            trial for repeat in range(self.repeats) for trial in experiment.trials(experiment.points[point], repeat)
        ]
        parts = [trial.part for trial in self.trials]
        self.images = np.concatenate([part.test for part in parts])
        self.repeat = np.concatenate([np.full(len(trial.part.test), trial.repeat) for trial in self.trials])
        self.truth, self.people = splitter.targets[self.images], splitter.people[self.images]
        # Strangers of an open-set run have no right answer, and count in its curve alone.
        self.known = np.concatenate([np.isin(splitter.targets[test], splitter.targets[train]) for train, test in parts])
        self.classes = np.unique(self.truth)
        damage = self.trials[0].corruption
        self.varies = experiment.spec.split.is_random or (damage.is_random and damage.level > 0)
        self.balanced = experiment.spec.target != PERSON
        sizes = np.bincount(self.truth)
        self.weights = self.known * (sizes.max() / sizes[self.truth] if self.balanced else 1.0)

    def by_person(self, values: np.ndarray) -> np.ndarray:
        """Sums of one value per test image, as a table (repeats, people)."""
        people = self.people.max() + 1
        return np.bincount(self.repeat * people + self.people, values, self.repeats * people).reshape(-1, people)

    def credit(self, right: np.ndarray, cells: list[Cell]) -> np.ndarray:
        """What each person adds to one row's score, as a table (repeats, people).

        In an open set the threshold depends on who the strangers are. So a stranger who is accepted more often than
        the others counts against the method, by the curve's slope (the delta method). These terms add up to zero.
        """
        credit = right * self.weights
        if slope := np.mean([cell.slope for cell in cells]):
            passed, repeat = accepted(cells)[~self.known], self.repeat[~self.known]
            strangers = np.bincount(repeat)
            excess = passed - (np.bincount(repeat, passed) / strangers)[repeat]
            credit[~self.known] = -slope * excess * (np.bincount(self.repeat, self.known) / strangers)[repeat]
        return self.by_person(credit)

    def interval(self, credit: np.ndarray, among: np.ndarray) -> statistics.Interval:
        return statistics.accuracy_interval(credit, self.by_person(among), self.varies)


def accepted(cells: list[Cell]) -> np.ndarray:
    """For each test image of one row, whether it passes the threshold. Outside an open set, all do."""
    masks = [np.ones(len(cell.predicted), bool) for cell in cells]
    for mask, cell in zip(masks, cells, strict=True):
        mask[cell.rejected] = False
    return np.concatenate(masks)


def cells_of(cells: Iterable[Cell], method: int, point: int) -> list[Cell]:
    """One row's cells, repeat after repeat."""
    return sorted(
        (cell for cell in cells if (cell.method, cell.point) == (method, point)), key=lambda cell: cell.repeat
    )


def predictions_of(cells: Iterable[Cell], method: int, point: int) -> np.ndarray:
    """One row's predictions, in the order of `Tested.images`."""
    return np.concatenate([np.array(cell.predicted, int) for cell in cells_of(cells, method, point)])


def summarise(experiment: Experiment, cells: Iterable[Cell], background: Background | None = None) -> Result:
    """A row appears once all its repeats have finished, so that rows are always comparable."""
    spec, cells = experiment.spec, sorted(cells, key=lambda cell: (cell.method, cell.point, cell.repeat))
    by_row = defaultdict(list)
    for cell in cells:
        by_row[cell.method, cell.point].append(cell)
    rows, p_values, layouts = [], [], {}
    for point, values in enumerate(experiment.points):
        if (layout := (values.get("train_per_person"), bool(values.get("level")))) not in layouts:
            layouts[layout] = Tested(experiment, point)
        tested, credits = layouts[layout], []
        for method in range(len(spec.methods)):
            if len(own := by_row[method, point]) < spec.repeats:
                continue
            if failed := next((cell for cell in own if cell.undefined), None):
                rows.append(
                    Row(
                        method=method,
                        point=point,
                        **failed.model_dump(include={"undefined", "disqualified", "missing"}),
                    )
                )
                continue
            row, credit = _row(own, tested, by_address(spec.methods[method].entries_at(values)))
            rows.append(row)
            credits.append(credit)
        counts = tested.by_person(tested.weights)
        p_values.append([statistics.paired_p(a - b, counts, tested.varies) for a, b in combinations(credits, 2)])
    return Result(
        made_with=__version__,
        spec=for_result(spec),
        fingerprint=experiment.dataset.fingerprint,
        faces_digest=experiment.dataset.faces_digest,
        copies_digest=digest(experiment.dataset.copies),
        split_digest=experiment.split_digest,
        picture_digest=None if spec.corruption.picture in PICTURES else experiment.picture_digest,
        given_digest=experiment.given_digest,
        crops_digest=experiment.dataset.crops_digest,
        embeddings_digests=experiment.embeddings_digests,
        sizes=_sizes(experiment, {size: tested for (size, _), tested in layouts.items()}),
        usage=experiment.usage,
        background=background,
        rows=sorted(rows, key=lambda row: (row.method, row.point)),
        p_values=[[_rounded_p(p) for p in values] for values in p_values],
        holm_p_values=[[_rounded_p(p) for p in statistics.holm(values)] for values in p_values],
        cells=cells,
    )


def _shown_classes(tested: Tested) -> np.ndarray:
    return tested.classes if tested.balanced and len(tested.classes) <= MAX_GROUPS else tested.classes[:0]


def _sizes(experiment: Experiment, layouts: dict[object, Tested]) -> Sizes:
    spec, tested = experiment.spec, next(iter(layouts.values()))
    swept = [layouts[size] for size in spec.sweep.get("train_per_person", ())]
    first = tested.repeat == 0
    members = {code: first & (tested.truth == code) for code in _shown_classes(tested)}
    return Sizes(
        people=len(np.unique(tested.people[first])),
        train=len(tested.trials[0].part.train),
        test=int(first.sum()),
        by_training=[(len(each.trials[0].part.train), int(np.sum(each.repeat == 0))) for each in swept],
        copies=experiment.splitter.copies_across(spec.split_at(experiment.points[0]), spec.seed),
        groups=[
            (
                " ".join(experiment.splitter.classes[code].split())[:80],
                len(np.unique(tested.people[own])),
                int(own.sum()),
            )
            for code, own in members.items()
        ],
    )


def _row(cells: list[Cell], tested: Tested, asked: dict[str, Any]) -> tuple[Row, np.ndarray]:
    """The row, and its `Tested.credit`. `asked` holds the method's parameters as the spec has them."""
    predicted = predictions_of(cells, cells[0].method, cells[0].point)
    right = (predicted == tested.truth) & accepted(cells)
    credit = tested.credit(right, cells)
    members, shown = [tested.truth == code for code in tested.classes if tested.balanced], _shown_classes(tested)
    groups = [tested.interval(tested.by_person(right & own), own) for own in members]
    by_repeat = (
        [_score(right, tested, tested.repeat == repeat) for repeat in range(tested.repeats)]
        if tested.repeats > 1
        else []
    )
    timed = cells[0].fit_seconds is not None
    row = Row(
        method=cells[0].method,
        point=cells[0].point,
        score=_percent(statistics.mean_interval(groups) if groups else tested.interval(credit, tested.known)),
        sd=round(float(np.std(by_repeat, ddof=1)), 2) if by_repeat and (tested.varies or np.ptp(by_repeat)) else None,
        by_repeat=[round(score, 2) for score in by_repeat],
        used=used_values([cell.used or {} for cell in cells], asked),
        notes=sorted({note for cell in cells for note in cell.notes})[:MAX_NOTES],
        fit_seconds=_rounded(np.median([cell.fit_seconds or 0 for cell in cells])) if timed else None,
        ms_per_image=_rounded(np.median([cell.ms_per_image or 0 for cell in cells])) if timed else None,
        curves={name: _mean_curve([cell.curves[name] for cell in cells]) for name in cells[0].curves},
        groups=[_percent(interval) for interval in groups[: len(shown)]],
        confusion=[[int(np.sum((tested.truth == true) & (predicted == said))) for said in shown] for true in shown],
    )
    return row, credit


def _score(right: np.ndarray, tested: Tested, among: np.ndarray) -> float:
    among = among & tested.known
    if not among.any():
        return 0.0
    weights = 1 / np.bincount(tested.truth[among])[tested.truth[among]] if tested.balanced else None
    return 100 * float(np.average(right[among], weights=weights))


def _mean_curve(curves: list[list[float | None]]) -> list[float | None]:
    means = np.array(curves, float).mean(axis=0)
    return [None if np.isnan(value) else round(value, 2) for value in means.tolist()]


def _percent(interval: statistics.Interval) -> tuple[float, float, float]:
    rate, low, high = (round(min(max(100 * value, 0), 100), 2) for value in interval)
    return rate, low, high


def _rounded(value: float | np.floating) -> float:
    return float(f"{value:.2g}")


def _rounded_p(p: float) -> float:
    """Two figures, but never across the line between real and chance."""
    return min(_rounded(p), ALPHA - 0.001) if p < ALPHA else _rounded(p)
