"""The classic baselines: nearest neighbour, linear regression and the linear SVM."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from sklearn import config_context
from sklearn.utils import Tags

from facecr_core.classifiers.base import VectorClassifier
from facecr_core.errors import UndefinedError, require_positive
from facecr_core.steps.base import RATE, Cost, Load
from facecr_core.steps.parameters import parameter
from facecr_core.steps.projections import FITTED_DIMS
from facecr_core.stopping import checkpoint

KERNEL_SAMPLES = 4000  # up to here, one Gram matrix shared by all the binary SVMs is the faster way
RIVALS = 150


@dataclass(eq=False)
class NearestNeighbour(VectorClassifier):
    """A class scores minus the Euclidean distance to its nearest sample."""

    unit: bool = parameter(True, "Scale to unit length first, so that only angles count.")

    def _wants_unit_length(self) -> bool:
        return self.unit

    def _precision(self, width: int) -> type:
        """It solves nothing, so at unit length float32 is ample, and twice as quick."""
        return np.float32 if self.unit and width > FITTED_DIMS else super()._precision(width)

    def _fit(self) -> None:
        self.squares_ = np.einsum("ij,ij->i", self.atoms_, self.atoms_)

    def _score(self, probes: np.ndarray) -> np.ndarray:
        squared = self.atoms_ @ probes.T
        squared *= -2
        squared += self.squares_[:, None]
        lengths = np.einsum("ij,ij->i", probes, probes)[:, None]
        nearest = self._by_class(np.minimum, squared.T) + lengths
        return -np.sqrt(np.where(nearest > 1e-14 * lengths, nearest, 0))  # less is rounding, which a root magnifies


@dataclass(eq=False)
class LRC(VectorClassifier):
    """Linear regression classification (Naseem, Togneri & Bennamoun, PAMI 2010): the nearest class subspace.

    A class that spans the whole space fits every probe exactly, which leaves the method undefined. That raises
    `UndefinedError` if `strict`. Otherwise it warns, for scikit-learn's checks, which expect
    an estimator to fit any data.
    """

    strict: bool = True

    def _fit(self) -> None:
        bases = [orth(self.atoms_[members].T) for members in self._class_slices()]
        ranks = np.array([basis.shape[1] for basis in bases])
        self.full_ = ranks >= self.n_features_in_
        if self.full_.any():
            message = (
                f"LRC is undefined here: one class's {np.diff(self.bounds_)[ranks.argmax()]} training images span all "
                f"{self.n_features_in_} dimensions, so it fits every face exactly."
            )
            if self.strict:
                raise UndefinedError(message)
            warnings.warn(message, stacklevel=3)
        self.bases_ = np.zeros_like(self.atoms_)
        for start, basis in zip(self.bounds_, bases, strict=False):
            self.bases_[start : start + basis.shape[1]] = basis.T

    def _score(self, probes: np.ndarray) -> np.ndarray:
        explained = self._by_class(np.add, (self.bases_ @ probes.T).T ** 2)
        return np.where(self.full_, 0, -np.sqrt(np.maximum((probes**2).sum(axis=1, keepdims=True) - explained, 0)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


@dataclass(eq=False)
class SVM(VectorClassifier):
    """scikit-learn's linear SVM, one class against the rest or, with `pairwise`, one against one."""

    C: float = parameter(100.0, "Cost of a margin violation.", (100.0, 10.0, 1.0), high=1e4)
    pairwise: bool = parameter(False, "The weaker form that matches the papers' figures.")

    def cost(self, load: Load) -> Cost:
        memory, seconds = super().cost(load)
        machines = load.classes * load.train * (1e5 + 100 * load.train)
        return Cost(memory + 8 * min(load.train, KERNEL_SAMPLES) ** 2, seconds + machines / RATE)

    def _fit(self) -> None:
        from sklearn.svm import SVC

        require_positive(C=self.C)
        classes, atoms = self._atom_classes(), self.atoms_.astype(np.float64)
        if self.pairwise and len(self.classes_) > 2:
            self.machine_ = SVC(C=self.C, kernel="precomputed", decision_function_shape="ovo")
            self.machine_.fit(atoms @ atoms.T, classes)
            return
        gram = atoms @ atoms.T if len(atoms) <= KERNEL_SAMPLES else None
        with config_context(assume_finite=True, skip_parameter_validation=True):
            planes = [self._against_rest(atoms, classes == k, gram) for k in range(len(self.classes_))]
        self.coef_, self.intercept_ = map(np.array, zip(*planes, strict=True))

    def _against_rest(self, atoms: np.ndarray, own: np.ndarray, gram: np.ndarray | None) -> tuple[np.ndarray, float]:
        from sklearn.svm import SVC, _libsvm

        checkpoint()
        if gram is not None:
            # What SVC calls. Its checks of the input, once for each class, would take three times as long as this.
            _libsvm.set_verbosity_wrap(0)
            support, _, _, dual, intercept, *_ = _libsvm.fit(gram, own.astype(float), kernel="precomputed", C=self.C)
            return -dual[0] @ atoms[support], -intercept[0]
        # Only samples inside the margin shape the answer. So start with the class's nearest rivals, and add
        # whoever is found inside until nobody is: the same machine, from a small part of a large set.
        chosen, scores = own.copy(), atoms @ atoms[own].mean(axis=0)
        rivals = np.flatnonzero(~own)
        while len(rivals):
            chosen[rivals[np.argsort(-scores[rivals])[: max(RIVALS, own.sum())]]] = True
            machine = SVC(C=self.C, kernel="linear").fit(atoms[chosen], own[chosen])
            scores = atoms @ machine.coef_[0] + machine.intercept_[0]
            rivals = np.flatnonzero(~chosen & (scores > machine.tol - 1))
        return machine.coef_[0], machine.intercept_[0]

    def _score(self, probes: np.ndarray) -> np.ndarray:
        if not (self.pairwise and len(self.classes_) > 2):
            return probes @ self.coef_.T + self.intercept_
        # Votes, with ties broken by the summed margins squeezed to less than a vote: scikit-learn's own rule.
        count = len(self.classes_)
        margins = np.zeros((len(probes), count, count), np.float32)
        margins[:, *np.triu_indices(count, 1)] = self.machine_.decision_function(probes @ self.atoms_.T)
        margins -= margins.transpose(0, 2, 1)
        total = margins.sum(axis=2, dtype=np.float64)
        return (margins > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))

    def _values_per_probe(self) -> int:
        return max(super()._values_per_probe(), len(self.classes_) ** 2 if self.pairwise else 0)
