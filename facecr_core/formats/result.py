"""What a run found. A result holds no pixels, file names or person names, so it can be shared."""

from bisect import bisect_left
from collections import Counter
from itertools import combinations
from math import comb, prod
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from facecr_core.errors import SpecError
from facecr_core.formats.model import Keyed, Many, Model, Name, Text, Value, Version
from facecr_core.formats.privacy import for_result
from facecr_core.formats.reading import MOST_EMBEDDINGS
from facecr_core.formats.spec import MAX_CELLS, FrozenSpec

NO_DECISION = -1
ALPHA = 0.05
# Where each curve is measured: ranks, or false accepts in percent.
RANKS = (1, 2, 3, 4, 5, 7, 10, 15, 20)
FALSE_ACCEPTS = (0.01, 0.03, 0.1, 0.3, 1.0, 2.0, 5.0, 10.0, 20.0, 40.0)
OPEN_SET_FALSE_ACCEPTS = (1.0, 2.0, 5.0, 10.0, 20.0, 35.0, 50.0, 75.0, 100.0)
CURVE_POINTS = {"cmc": RANKS, "roc": FALSE_ACCEPTS, "eer": (0,), "open_set": OPEN_SET_FALSE_ACCEPTS}

Percent = Annotated[float, Field(ge=0, le=100)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Positive = Annotated[int, Field(ge=1, le=10**9)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{16,64}$")]
Curves = Keyed[Literal["cmc", "roc", "eer", "open_set"], Many[Percent | None]]
PValues = Many[Many[Annotated[float, Field(gt=0, le=1)]]]
Used = Annotated[Keyed[Text, Many[Value]], Field(max_length=200)]
Mark = Literal["unchecked", "differs", "changed", "outside"]


def _as_list(values: Any) -> Any:
    return values.tolist() if hasattr(values, "tolist") else values


class _Figures(Model):
    method: Count
    point: Count
    undefined: Text = ""  # why there are no figures
    disqualified: bool = False  # that reason is a failed control, not a method without an answer
    missing: bool = False  # that reason is a model or embeddings that were not at hand
    # By address, each parameter that ran otherwise than the spec has it ("auto", "cv", more dimensions than there
    # are), with the distinct values that it took. A parameter that played no part has none. Before format version 3
    # this was not recorded, and is None.
    used: Used | None = None
    notes: Annotated[Many[Text], Field(max_length=200)] = []
    fit_seconds: Seconds | None = None
    ms_per_image: Seconds | None = None
    curves: Curves = {}


class Cell(_Figures):
    """One method at one point of the sweep on one repeat."""

    repeat: Count
    # For each test image, fold after fold: the index of the predicted class among the sorted class names.
    predicted: Annotated[Many[int], BeforeValidator(_as_list)] = []
    # Open set: the places in `predicted` that the threshold turns away, and how steep the curve is at that threshold.
    rejected: Annotated[Many[int], BeforeValidator(_as_list)] = []
    slope: float = 0


class Row(_Figures):
    """One method at one point of the sweep, over all repeats."""

    score: tuple[Percent, Percent, Percent] | None = None  # accuracy (balanced for an attribute), low, high
    sd: Percent | None = None  # the standard deviation of `by_repeat`, where repeats can differ
    by_repeat: Annotated[Many[Percent], Field(max_length=200)] = []  # if several; a link too long leaves them out
    groups: Many[tuple[Percent, Percent, Percent]] = []  # for an attribute: each value's accuracy, low, high
    confusion: Many[Many[Count]] = []  # for an attribute: [true][predicted], over all repeats

    @property
    def note(self) -> str:
        return self.undefined or "; ".join(self.notes)


class Sizes(Model):
    """Of the first repeat at the first point; training images are those of one fold."""

    people: Positive
    train: Positive
    test: Positive
    groups: Many[tuple[Name, Positive, Positive]] = []  # for an attribute: value, people, test images
    by_training: Many[tuple[Positive, Positive]] = []  # training and test images at each swept training size
    copies: Count = 0  # test images that are copies of training images: left out, or kept by `separate_copies`


class Usage(Model):
    """How much of the dataset the splits use: the least, over all settings and repeats."""

    people: Positive  # who are tested; for an attribute, who are on either side
    of_people: Positive
    images: Positive  # on either side
    of_images: Positive
    folds: Positive = 1
    strangers: Count = 0  # test images of people who are withheld, in the first repeat


class Background(Model):
    """The score of nearest neighbour before any damage, with whole images and with their borders alone."""

    whole: Percent
    borders: Percent
    chance: Percent


class Result(Model):
    version: Version = 3
    made_with: Name  # the version of FaceCR
    spec: FrozenSpec
    fingerprint: Digest  # of the pixels, labels and attributes
    faces_digest: Digest | None = None  # of the pixels and labels alone
    copies_digest: Digest | None = None  # of which images were taken for copies of which
    split_digest: Digest
    picture_digest: Digest | None = None  # of the author's own occluding picture
    given_digest: Digest | None = None  # of the published splits
    crops_digest: Digest | None = None  # of the faces as this machine cropped them
    embeddings_digests: Annotated[
        Keyed[Name, Digest], Field(max_length=MOST_EMBEDDINGS)
    ] = {}  # of those that methods took
    sizes: Sizes
    usage: Usage | None = None  # not recorded before format version 3
    planned_repeats: Positive | None = None  # of a run that was stopped, whose spec has the repeats that finished
    background: Background | None = None
    rows: Annotated[Many[Row], Field(max_length=MAX_CELLS)]  # a run that was stopped lacks some
    # For each point, the p of every pair of rows with a score, in `itertools.combinations` order.
    p_values: PValues
    holm_p_values: PValues  # the same, corrected over the pairs of a point
    mark: Mark | None = None  # on someone else's figures that a fresh run has not confirmed
    cells: Annotated[Many[Cell], Field(max_length=MAX_CELLS)] = []  # a link leaves them out

    @property
    def complete(self) -> bool:
        return len(self.rows) == len(self.spec.methods) * len(self.p_values)

    @property
    def stopped(self) -> bool:
        """Whether it lacks some rows or some of the repeats that were asked for."""
        return not self.complete or self.planned_repeats is not None

    @property
    def not_run(self) -> set[int]:
        """The methods that are not built in, or whose model or embeddings were not at hand."""
        outside = {index for index, method in enumerate(self.spec.methods) if method.external}
        return outside | {row.method for row in self.rows if row.missing}

    def at(self, point: int) -> list[Row]:
        """The rows of one point, in the order of the spec's methods."""
        places = [(method, point) for method in range(len(self.spec.methods))]
        found = (bisect_left(self.rows, place, key=_place) for place in places)
        return [
            row
            for at, place in zip(found, places, strict=True)
            for row in self.rows[at : at + 1]
            if _place(row) == place
        ]

    def finished(self, point: int) -> bool:
        """Whether every method has been run at one point."""
        return len(self.at(point)) == len(self.spec.methods)

    def scored(self, point: int) -> list[Row]:
        return [row for row in self.at(point) if row.score]

    def pairs(self, point: int, corrected: bool = False) -> dict[tuple[int, int], float]:
        """The p at one point, by pair of methods, the earlier first."""
        methods = [row.method for row in self.scored(point)]
        values = self.holm_p_values if corrected else self.p_values
        return dict(zip(combinations(methods, 2), values[point], strict=True))

    def seconds(self, row: Row) -> float:
        """To fit and test once."""
        return (row.fit_seconds or 0) + (row.ms_per_image or 0) * self.sizes.test / 1000

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Results arrive from strangers, and tables and charts index by these numbers."""
        spec, places = self.spec, list(map(_place, self.rows))
        points, groups = prod(map(len, spec.sweep.values())), len(self.sizes.groups)
        scored = Counter(row.point for row in self.rows if row.score)
        pairs = [comb(scored[point], 2) for point in range(points)]
        if (
            (spec.size is None and not spec.vectors)
            or spec != for_result(spec)
            or places != sorted(set(places))
            or any(method >= len(spec.methods) or point >= points for method, point in places)
            or any([len(values) for values in table] != pairs for table in (self.p_values, self.holm_p_values))
            or len(self.sizes.by_training) not in (0, len(spec.sweep.get("train_per_person", ())))
            or not all(_fits(row, groups) for row in self.rows)
        ):
            raise SpecError("The figures do not fit their spec.")
        return self


def _place(row: Row) -> tuple[int, int]:
    return row.method, row.point


def _fits(row: Row, groups: int) -> bool:
    if not all(len(curve) == len(CURVE_POINTS[name]) for name, curve in row.curves.items()):
        return False
    shapes = [len(row.groups), len(row.confusion), *map(len, row.confusion)]
    return row.score is None or (row.score[1] <= row.score[0] <= row.score[2] and set(shapes) == {groups})
