"""What every classifier shares: decisions from class scores, input checks, and probes taken in chunks."""

import warnings
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from facecr_core.errors import FaceCRError
from facecr_core.images import Picture, Size
from facecr_core.steps.base import RATE, Cost, Described, Form, Load, Step
from facecr_core.stopping import batches
from facecr_core.threads import blas_for

CHUNK_VALUES = 2_000_000  # numbers in one (probes × training samples) work array
CHUNK_BYTES = 30e6  # all such arrays together


class ScoreClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that picks the class with the highest of its `class_scores`."""

    classes_: np.ndarray

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        """Scores of shape (n_samples, n_classes), in the order of `classes_`. Higher is a better match."""
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """`class_scores`, but for two classes their difference, as scikit-learn expects."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _group_by_class(self, y: ArrayLike) -> np.ndarray:
        """Learn the classes; return the order that puts class k's samples at `bounds_[k]:bounds_[k + 1]`."""
        if np.asarray(y).dtype.kind not in "iu":  # whole numbers, as in every run, need no check
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes")  # one image each is no regression
                check_classification_targets(y)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.classes_) < 2:
            raise FaceCRError(f"The training set has one class only ('{self.classes_[0]}'). At least two are needed.")
        self.bounds_ = np.concatenate([[0], np.cumsum(counts)])
        return np.argsort(codes, kind="stable")

    def _class_slices(self) -> Iterator[slice]:
        return map(slice, self.bounds_[:-1], self.bounds_[1:])


class ClassifierStep(ScoreClassifier, Step):
    """The last step of a method."""

    def gives(self, given: Form) -> Form:
        return Form.SCORES

    def learn(self, samples: np.ndarray, targets: np.ndarray, **known: Described) -> np.ndarray:
        self.fit(samples, targets, **known)
        return np.empty(0)

    def code(self, X: ArrayLike) -> np.ndarray | None:
        """If it rebuilds probes from the training samples: their coefficients, in the order of their classes."""
        return None

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        return []


class VectorClassifier(ClassifierStep):
    """A classifier of feature vectors, (n_samples, n_features). In a method, it gets them at unit length.

    Attributes
    ----------
    atoms_ : (n_train, n_features), the training samples grouped by class.
    order_ : (n_train,), each atom's position in the training set as given.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.order_ = self._group_by_class(y)
        self.atoms_ = samples[self.order_]
        with blas_for(len(samples)):
            self._fit()
        return self

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        return self._in_chunks(self._score, X)

    def cost(self, load: Load) -> Cost:
        side = min(load.train, load.width)
        memory = self._intake_bytes(load) + 12 * load.train * load.width + 32 * side**2
        return Cost(memory, load.train * load.width * (4 * side + 6 * load.test) / RATE)

    def intake(self, samples: np.ndarray, given: Form) -> np.ndarray:
        rows = super().intake(samples, given)
        return rows.astype(self._precision(rows.shape[1]), copy=False)

    def _wants_unit_length(self) -> bool:
        return True

    def _fit(self) -> None:
        """Precompute whatever `_score` needs from `atoms_`."""

    def _score(self, probes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The classes of each size, (n,), and their atoms, (n, size): one batch of work, where a loop would be slow."""
        sizes = np.diff(self.bounds_)
        for size in np.unique(sizes):
            classes = np.flatnonzero(sizes == size)
            yield classes, self.bounds_[classes, None] + np.arange(size)

    def _by_class(self, combine: np.ufunc, values: np.ndarray) -> np.ndarray:
        """(n_probes, n_train) as (n_probes, n_classes). It is fastest if each atom's values lie together."""
        combined = np.empty((len(self.classes_), len(values)), values.dtype)
        for classes, members in self._blocks():
            combined[classes] = combine.reduce(values.T[members], axis=1)
        return combined.T

    def _atom_classes(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.classes_)), np.diff(self.bounds_))

    def _values_per_probe(self) -> int:
        return max(self.atoms_.shape)

    def _in_chunks(self, function: Callable[[np.ndarray], np.ndarray], X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        probes = validate_data(self, X, reset=False, dtype=self.atoms_.dtype)
        output = np.empty(0)
        for chunk in batches(len(probes), CHUNK_VALUES // self._values_per_probe()):
            with blas_for(len(self.atoms_)):
                part = function(probes[chunk])
            if not chunk.start:
                output = np.empty((len(probes), *part.shape[1:]), part.dtype)
            output[chunk] = part
        return output
