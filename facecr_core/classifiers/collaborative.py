"""Collaborative representation: CRC_RLS, and its probabilistic and non-negative forms."""

from dataclasses import dataclass

import numpy as np

from facecr_core.classifiers.coding import CodingClassifier, thin_svd
from facecr_core.errors import require_positive
from facecr_core.steps.base import RATE, Cost, Load
from facecr_core.steps.parameters import parameter, penalty
from facecr_core.stopping import checkpoint


def ridge_projection(atoms: np.ndarray, lam: float) -> np.ndarray:
    """P = (XᵀX + λI)⁻¹Xᵀ, of shape (n_train, n_features), solved in the smaller of the two spaces."""
    if len(atoms) > atoms.shape[1]:
        return ridge_projection(atoms.T, lam).T
    precise = atoms.astype(np.float64, copy=False)
    system = precise @ precise.T + lam * np.eye(len(atoms))
    if atoms.dtype == np.float64:
        return np.linalg.solve(system, precise)
    del precise  # wide features are in float32 to save memory, and solving for them would take two more copies
    inverse = np.linalg.inv(system)
    parts = np.array_split(atoms, 16, axis=1)
    return np.hstack([(inverse @ part).astype(atoms.dtype) for part in parts])


@dataclass(eq=False)
class CRC(CodingClassifier):
    """CRC_RLS (Zhang, Yang & Feng, ICCV 2011): ρ = Py, and the class with the least ‖y − Xₖρₖ‖ / ‖ρₖ‖.

    Samples are expected at unit length.

    Attributes
    ----------
    projection_ : (n_train, n_features), P.
    """

    lam: float = penalty(cv_for_attributes=True)

    def _fit(self) -> None:
        require_positive(lam=self.lam)
        super()._fit()
        self.projection_ = ridge_projection(self.atoms_, self.lam)

    def _code(self, probes: np.ndarray) -> np.ndarray:
        return (self.projection_ @ probes.T).T

    def _score(self, probes: np.ndarray) -> np.ndarray:
        codes = self._code(probes)
        return -self._residuals(probes, codes) / np.sqrt(self._by_class(np.add, codes**2) + 1e-30)


@dataclass(eq=False)
class ProCRC(CodingClassifier):
    """Probabilistic CRC (Cai, Zhang, Zuo & Feng, CVPR 2016).

    Minimises ‖y − Xα‖² + λ‖α‖² + (γ/K) Σₖ ‖Xα − Xₖαₖ‖² and picks the least ‖Xα − Xₖαₖ‖. Public code leaves out the
    division by the number of classes K, so its γ is ours divided by K.
    """

    lam: float = penalty(cv_for_attributes=True)
    gamma: float = parameter(0.1, "Pull towards the whole.", (0.1, 0.03, 0.01, 1.0))

    def _fit(self) -> None:
        require_positive(lam=self.lam, gamma=self.gamma)
        super()._fit()
        if self.atoms_.shape[1] <= len(self.atoms_):
            self.projection_ = self._projection(self.atoms_)
        else:  # only the space that the atoms span matters
            left, values, right = thin_svd(self.atoms_)
            self.projection_ = self._projection(left * values) @ right

    def _projection(self, points: np.ndarray) -> np.ndarray:
        # The system is a·XᵀX + D with D block-diagonal, so Woodbury's identity moves it to feature space.
        atoms, share = points.astype(np.float64), self.gamma / len(self.classes_)
        solved = np.concatenate([ridge_projection(atoms[m], self.lam / share) for m in self._class_slices()]) / share
        inner = np.eye(atoms.shape[1]) + (1 + share * (len(self.classes_) - 2)) * (atoms.T @ solved)
        return np.linalg.solve(inner, solved.T).T.astype(points.dtype)

    def _code(self, probes: np.ndarray) -> np.ndarray:
        return (self.projection_ @ probes.T).T

    def _score(self, probes: np.ndarray) -> np.ndarray:
        codes = self._code(probes)
        return -self._residuals(codes @ self.atoms_, codes)


@dataclass(eq=False)
class NRC(CodingClassifier):
    """Non-negative representation (Xu, An, Zhang & Zhang, Pattern Recognition 2019).

    Least squares with α ≥ 0, by ADMM with penalty `rho`. Stopping after few `rounds` is its regulariser.
    """

    rho: float = parameter(0.1, "ADMM's penalty.", (0.1, 0.01, 1.0))
    rounds: int = parameter(5, "Stopping early regularises.", (5, 2, 20), 1, 500)

    def cost(self, load: Load) -> Cost:
        memory, seconds = super().cost(load)
        return Cost(memory, seconds + 4 * load.test * load.train * load.width * self.rounds / RATE)

    def _fit(self) -> None:
        require_positive(rho=self.rho, rounds=self.rounds)
        super()._fit()
        self.projection_ = ridge_projection(self.atoms_, self.rho / 2)

    def _code(self, probes: np.ndarray) -> np.ndarray:
        codes = np.zeros((len(probes), len(self.atoms_)), probes.dtype)
        dual = np.zeros_like(codes)
        for _ in range(self.rounds):
            checkpoint()
            anchor = codes - dual
            dual += anchor + (probes - anchor @ self.atoms_) @ self.projection_.T
            codes = np.maximum(dual, 0)
            dual -= codes
        return codes
