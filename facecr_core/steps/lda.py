"""Linear discriminant analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from facecr_core.errors import UndefinedError, require_positive
from facecr_core.formats.model import Value
from facecr_core.images import Picture, Size, stretched
from facecr_core.steps.base import RATE, Cost, Load, Sample, Step
from facecr_core.steps.parameters import parameter
from facecr_core.steps.projections import Eigenfaces


@dataclass(eq=False)
class LDA(TransformerMixin, Step):
    """The directions that best tell the classes apart (Belhumeur, Hespanha & Kriegman, PAMI 1997).

    They are those of scikit-learn's "eigen" solver, without its loop over the classes. With more features than
    samples, it works in the space that the training samples span.

    Attributes
    ----------
    scalings_ : (n_features, n_kept), the best direction first.
    """

    projects = True

    shrinkage: float = parameter(
        0.1,
        "Pulls the within-class scatter, which few images cannot estimate, towards a sphere.",
        (0.1, 0.01, 0.5),
        1e-6,
        1,
    )
    directions: int = parameter(0, "The most to keep; 0 keeps all, one fewer than the classes.", (0, 10, 30), 0, 3000)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        require_positive(shrinkage=self.shrinkage)
        samples, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
        if all(np.array_equal(sample, samples[first]) for sample, first in zip(samples, firsts[codes], strict=True)):
            raise UndefinedError("LDA needs more than 1 sample of some class, and here no class has two that differ.")
        span = Eigenfaces(len(samples)) if samples.shape[1] > len(samples) else None
        points = span.fit_transform(samples) if span else samples
        points = points - points.mean(axis=0, dtype=np.float64)
        means = np.zeros((len(firsts), points.shape[1]))
        np.add.at(means, codes, points / np.bincount(codes)[codes, None])
        total, within = self._scatter(points), self._scatter(points - means[codes])
        directions = eigh(total - within, within, check_finite=False)[1][:, ::-1]
        scalings = directions[:, : min(self.directions or len(firsts), len(firsts) - 1)].astype(samples.dtype)
        self.scalings_ = span.components_.T @ scalings if span else scalings
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32]) @ self.scalings_

    def output(self, load: Load) -> Sample:
        return (min(load.width, self.directions or load.classes, max(1, load.classes - 1)),)

    def used(self, sample: Sample, fitted: Self) -> dict[str, Value | None]:
        return {"directions": fitted.scalings_.shape[1]}

    def cost(self, load: Load) -> Cost:
        side = min(load.train, load.width)
        span = Eigenfaces(load.train).cost(load) if load.width > load.train else Cost(0, 0)
        memory = self._intake_bytes(load) + 24 * load.train * side + 64 * side**2
        return Cost(
            span.bytes + memory, span.seconds + side**2 * (4 * load.train + 20 * load.classes + 12 * side) / RATE
        )

    def gallery(self, size: Size | None) -> list[Picture]:
        axes = self.scalings_.T[:10] if size else []
        return [Picture(str(number), stretched(axis.reshape(size))) for number, axis in enumerate(axes, 1)]

    def _scatter(self, deviations: np.ndarray) -> np.ndarray:
        plain = deviations.T @ deviations / len(deviations)
        return (1 - self.shrinkage) * plain + self.shrinkage * plain.diagonal().mean() * np.eye(len(plain))

    def _wants_unit_length(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
