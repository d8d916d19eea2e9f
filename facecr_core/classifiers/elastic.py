"""Elastic KCRC: collaborative representation over a kernel in which each region of a face may move to match."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import dsyrk

from facecr_core.classifiers import elastic_kernel as elastic
from facecr_core.classifiers.cells import CHUNK_IMAGES, CellClassifier
from facecr_core.classifiers.elastic_pictures import at_each_pixel, with_movements
from facecr_core.errors import require_positive
from facecr_core.formats.model import Value
from facecr_core.images import Picture, Size
from facecr_core.steps.base import RATE, Cost, Described, Describer, Load, Sample
from facecr_core.steps.gradients import EDGES, EDGES_AND_LINES, mirror
from facecr_core.steps.parameters import parameter
from facecr_core.steps.patches import LAYOUT, learnt_whitenings
from facecr_core.stopping import batches

SAMPLE_IMAGES = 700  # from which the whitening is learnt
SAMPLE_PAIRS = 60  # from which the reach is learnt
MIRROR_WEIGHT = 0.5
TRUST_POWER = 2
CLASS_SIZE_POWER = 0.4  # a class's score grows with its number of images, but less than in proportion


@dataclass(eq=False)
class ElasticKCRC(CellClassifier):
    """Face recognition from few training images, under pose, lighting, occlusion and impulse noise.

    Takes stacks (n, height, width) of any size, in grey levels 0–255. A face y becomes k(y), its elastic kernel with
    each landmark, and these vectors are coded as in CRC_RLS: with the training faces' as the rows of K,
    α = K(KᵀK + λI)⁻¹k(y). A class's score is the sum of its coefficients. This form needs no symmetric or positive
    definite kernel, and the elastic kernel is neither. See docs/regional-crc.md.

    Attributes
    ----------
    reach_ : how many cells a region may move.
    whitenings_ : (patches, features, dimensions), or None.
    gallery_ : (patches, dimensions, n_landmarks), the landmarks as the kernel takes them.
    landmark_classes_ : (n_landmarks,), indices into `classes_`.
    weights_ : (n_landmarks, n_classes), from k(y) to the scores.
    filter_ : the fitted `ImpulseFilter`.
    """

    lam: float = parameter(0.01, "Strength of the penalty on the code.", (0.01, 0.001, 0.1, 1.0))
    reach: float | str = parameter(
        "auto", "How many cells, of 28×20, a region may move.", (1.0, 0.0, 2.0, 3.0), 0, 3, words=("auto",)
    )
    landmarks: int = parameter(3000, "The most training images that a face is compared with.", (3000, 1000), 2, 10_000)
    denoise: bool = parameter(True, "Clean a probe that has impulse noise.")
    lines: bool = parameter(True, "Describe dark and bright lines as well as edges.")
    whiten: bool = parameter(True, "Play down what all faces share, and what varies within a person.")
    mirror: bool = parameter(True, "Also match the mirror image.")
    trust: bool = parameter(True, "A region counts as far as some training face matches it.")

    def describer(self) -> Describer:
        return EDGES_AND_LINES if self.lines else EDGES

    def cost(self, load: Load) -> Cost:
        side = min(load.train, self.landmarks)
        # The sample's cells and one batch of probes in every shift; then, for each landmark, what is kept.
        memory = 70e6 + (100e3 + 4 * load.width) * min(max(load.train, load.test), SAMPLE_IMAGES)
        memory += side * ((30e3 if self.whiten else 70e3) + 8 * side + 8 * load.classes)
        reach = elastic.USUAL_REACH if isinstance(self.reach, str) else self.reach
        poses = len(elastic.shifts_within(reach)) * (2 if self.mirror else 1)
        products = poses * (2e6 + side * (6e3 if self.whiten else 2e4)) + side * load.classes
        return Cost(memory, 0.5 + load.samples * (1e-3 + products / RATE) + 2 * load.train * side**2 / RATE)

    def used(self, sample: Sample, fitted: Self) -> dict[str, Value | None]:
        return {"reach": int(fitted.reach_), "landmarks": len(fitted.landmark_classes_)}

    def notes(self, sample: Sample, fitted: Self) -> list[str]:
        if len(fitted.landmark_classes_) == fitted.bounds_[-1]:
            return []
        return [f"Elastic KCRC learnt from every training image, but compared faces with {self.landmarks:,} of them."]

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        restored = self.restore(before[None])[0]
        return [
            Picture("any impulse noise removed", restored),
            Picture("where each region moved to match", with_movements(restored, self.movements(before))),
            Picture("ignored regions in red", before, self.trust_map(before)),
        ]

    def _fit(self, cells_of: Described, order: np.ndarray) -> None:
        require_positive(lam=self.lam, landmarks=self.landmarks)
        classes = np.repeat(np.arange(len(self.classes_)), np.diff(self.bounds_))

        sample = _neighbouring_pairs(len(order), SAMPLE_IMAGES)
        known = cells_of(order[sample])
        self.whitenings_ = learnt_whitenings(known, classes[sample]) if self.whiten else None
        self.reach_ = self._reach(known, classes[sample])

        def in_order(rows: np.ndarray) -> np.ndarray:
            """A large set's cells are computed again when needed, because they are too many to keep."""
            return known[rows] if len(sample) == len(order) else cells_of(order[rows])

        # Every class's first image, then every class's second, and so on.
        turns = np.arange(len(order)) - self.bounds_[classes]
        landmarks = np.sort(np.argsort(turns, kind="stable")[: self.landmarks])
        self.landmark_classes_ = classes[landmarks]
        self.gallery_ = elastic.as_gallery(map(in_order, _chunks(landmarks)), len(landmarks), self.whitenings_)
        self.weights_ = self._ridge((in_order(rows), classes[rows]) for rows in _chunks(np.arange(len(order))))

    def _score(self, cells: np.ndarray) -> np.ndarray:
        return self._kernel(cells) @ self.weights_

    def trust_map(self, image: ArrayLike) -> np.ndarray:
        """For one image (height, width), the regions' trust at each pixel, as a share of the highest."""
        trust = elastic.trust_in(self._matches(image).max(axis=0), self._trust_power())
        return at_each_pixel(trust, np.shape(image))

    def movements(self, image: ArrayLike) -> np.ndarray:
        """(7, 5, 2): the cells down and across that each region of one image moved, to match the predicted class."""
        matches = self._matches(image)[:, :, 0]
        own = self.landmark_classes_ == self.class_scores(np.asarray(image)[None]).argmax()
        likeness = matches.max(axis=0).sum(axis=0)
        nearest = np.lexsort((likeness, own))[-1]
        # A patch that is read from below its place has moved up.
        return -np.array(elastic.shifts_within(self.reach_))[matches[..., nearest].argmax(axis=0)].reshape(*LAYOUT, 2)

    def _reach(self, cells: np.ndarray, classes: np.ndarray) -> float:
        if self.reach != "auto":
            return float(self.reach)
        pairs = np.flatnonzero(np.diff(classes) == 0)
        pairs = pairs[_spread(len(pairs), SAMPLE_PAIRS)]
        return elastic.learnt_reach(cells[pairs], cells[pairs + 1])

    def _ridge(self, chunks: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The weights, from all training faces as chunks of cells and classes. K is never held whole."""
        side = len(self.landmark_classes_)
        gram, sums = np.zeros((side, side), order="F"), np.zeros((len(self.classes_), side))
        for cells, classes in chunks:
            kernel = self._kernel(cells).astype(np.float64)
            gram = dsyrk(1.0, kernel.T, 1.0, gram, overwrite_c=True)
            np.add.at(sums, classes, kernel)
        # A λ below the rounding error of KᵀK would leave the sum singular wherever two images are alike.
        gram[np.diag_indices(side)] += max(self.lam, 1e-13 * np.trace(gram))
        sums /= np.diff(self.bounds_)[:, None] ** CLASS_SIZE_POWER
        factor = cho_factor(gram, overwrite_a=True, check_finite=False)
        return cho_solve(factor, sums.T, overwrite_b=True, check_finite=False)

    def _trust_power(self) -> float:
        return TRUST_POWER if self.trust else 0

    def _kernel(self, cells: np.ndarray) -> np.ndarray:
        settings = self.gallery_, self.whitenings_, self.reach_, self._trust_power()
        kernel = elastic.elastic_kernel(cells, *settings)
        return kernel + MIRROR_WEIGHT * elastic.elastic_kernel(mirror(cells), *settings) if self.mirror else kernel

    def _matches(self, image: ArrayLike) -> np.ndarray:
        """(shifts, regions, 1, n_landmarks) for one image."""
        probe = elastic.describe(self._cells_of_one(image), self.whitenings_, elastic.shifts_within(self.reach_))
        return np.stack(list(elastic.matches(probe, self.gallery_, self.reach_)))


def _chunks(items: np.ndarray) -> list[np.ndarray]:
    return [items[chunk] for chunk in batches(len(items), CHUNK_IMAGES)]


def _spread(total: int, most: int) -> np.ndarray:
    """At most `most` indices below `total`, evenly spread."""
    return np.linspace(0, total, min(total, most), endpoint=False).astype(int)


def _neighbouring_pairs(total: int, most: int) -> np.ndarray:
    """All indices below `total`, or `most` of them in evenly spread pairs, which mostly share a class."""
    return np.arange(total) if total <= most else (2 * _spread(total // 2, most // 2)[:, None] + [0, 1]).ravel()
