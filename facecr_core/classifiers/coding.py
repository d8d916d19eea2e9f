"""Classifiers that write a probe as a combination of all training samples, and ask which class did the work."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from facecr_core.classifiers.base import VectorClassifier
from facecr_core.stopping import batches

QR_VALUES = 100_000


def thin_svd(atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(left, singular values, right) with atoms = left · diag · right, through the smaller Gram matrix."""
    if len(atoms) > atoms.shape[1]:
        right, values, left = thin_svd(atoms.T)
        return left.T, values, right.T
    precise = atoms.astype(np.float64, copy=False)
    squares, left = np.linalg.eigh(precise @ precise.T)
    del precise
    keep = squares > 1e-8 * squares[-1]  # weaker directions are lost in float32, and far below any λ
    values, left = np.sqrt(squares[keep]).astype(atoms.dtype), left[:, keep].astype(atoms.dtype)
    return left, values, (left / values).T @ atoms


def _triangles(atoms: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The R of each class's QR decomposition, for classes of one size."""
    parts = batches(len(members), QR_VALUES // (members.shape[1] * atoms.shape[1]))
    return np.concatenate([np.linalg.qr(atoms[members[part]].mT, mode="r") for part in parts])


class CodingClassifier(VectorClassifier):
    """Subclasses find the code. The score is minus the residual ‖y − Xₖαₖ‖ unless they say otherwise."""

    def code(self, X: ArrayLike) -> np.ndarray:
        """Coefficients of shape (n_samples, n_train), in the order of `atoms_`."""
        return self._in_chunks(self._code, X)

    def _code(self, probes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _fit(self) -> None:
        # ‖Xₖα‖ = ‖Rₖα‖, and Rₖ is no larger than the class's block of the Gram matrix.
        self.factors_ = [_triangles(self.atoms_, members) for _, members in self._blocks()]

    def _score(self, probes: np.ndarray) -> np.ndarray:
        return -self._residuals(probes, self._code(probes))

    def _residuals(self, targets: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """‖y − Xₖαₖ‖ for every probe and class, without forming any reconstruction."""
        squared = -2 * self._by_class(np.add, codes * (self.atoms_ @ targets.T).T)
        squared += np.einsum("ij,ij->i", targets, targets)[:, None]
        for (classes, members), factors in zip(self._blocks(), self.factors_, strict=True):
            parts = factors @ codes.T[members]
            squared.T[classes] += np.einsum("kip,kip->kp", parts, parts)
        return np.sqrt(np.maximum(squared, 0))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # classes are subspaces, which says little about blobs in a plane
        return tags
