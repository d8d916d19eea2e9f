"""Regularised robust coding."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from facecr_core.classifiers.base import CHUNK_BYTES
from facecr_core.classifiers.coding import CodingClassifier, thin_svd
from facecr_core.errors import FaceCRError, require_positive
from facecr_core.formats.model import Value
from facecr_core.steps.base import RATE, Cost, Load, Sample, unit_length
from facecr_core.steps.parameters import dimensions, parameter, penalty
from facecr_core.steps.projections import Eigenfaces, wanted_dims
from facecr_core.stopping import checkpoint

SETTLED = 0.01  # a probe is done when its weights move by less than this share of their length
EIGENFACE_ROUNDS = 2
MAX_STEPS = 150


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)[:, None]


@dataclass(eq=False)
class RRC(CodingClassifier):
    """RRC_L2 (Yang, Zhang, Yang & Zhang, IEEE TIP 2013): ridge regression that learns which pixels to ignore.

    A pixel with error e has weight w = 1 / (1 + exp(8 (e²/δ − 1))), δ being the `tau`-quantile of the probe's e².
    Each round minimises ‖W(y − Xα)‖² + λ‖α‖², with y and the atoms at unit length, and weighs the new errors.

    Three things follow the authors' code for this method's predecessor (RSC, CVPR 2011), not the paper's text. The
    first error is that of the raw probe from the raw mean face, so give samples as they are, all on one scale. Rows
    are multiplied by w, not √w. Eigenfaces come from the raw samples, and what is projected on them is scaled to
    unit length again.

    Parameters
    ----------
    tol : on pixels, a round's solver stops when its gradient is this small beside the probe's remaining error.

    Attributes
    ----------
    atoms_ : (n_train, n_features), at unit length. `code` gives their coefficients for the probe at unit length.
    """

    changes = ("it now weighs pixels, scales them and stops as its authors' code does",)

    dims: int | str = dimensions()
    lam: float = penalty()
    tau: float = parameter(0.8, "Share of pixels trusted: 0.8 clean, 0.6 occluded.", (0.8, 0.6), 0.05, 1)
    rounds: int = parameter(
        50, "The most reweightings; it stops when they settle, or on eigenfaces after 2.", (50, 2), 1, 200
    )
    eigenfaces: bool = parameter(False, "Solve on eigenfaces, as in the paper's tables of clean faces.")
    tol: float = 0.03

    def cost(self, load: Load) -> Cost:
        memory, seconds = super().cost(load)
        if self.eigenfaces:
            each = min(self.rounds, EIGENFACE_ROUNDS) * min(wanted_dims(self.dims, load.train), load.train)
        else:
            memory, each = memory + 4 * load.train * load.width, 200 + 5 * self.rounds
        return Cost(memory + CHUNK_BYTES, seconds + load.test * load.train * load.width * each / RATE)

    def used(self, sample: Sample, fitted: Self) -> dict[str, Value | None]:
        if not self.eigenfaces:
            return {"dims": None}
        return {"dims": len(fitted.axes_), "rounds": min(self.rounds, EIGENFACE_ROUNDS)}

    def notes(self, sample: Sample, fitted: Self) -> list[str]:
        if len(sample) > 1:
            return []
        return ["is made for pixels: it ignores the features with the largest errors, which may be the best ones"]

    def _wants_unit_length(self) -> bool:
        return False

    def _precision(self, width: int) -> type:
        return np.float32

    def _values_per_probe(self) -> int:
        return 2 * super()._values_per_probe()  # it works in float64

    def _fit(self) -> None:
        require_positive(lam=self.lam, tau=self.tau, rounds=self.rounds, tol=self.tol)
        if self.tau > 1:
            raise FaceCRError(f"tau is a share of the pixels, at most 1, but is {self.tau}.")
        raw, self.atoms_ = self.atoms_, unit_length(self.atoms_)
        self.mean_ = raw.mean(axis=0)
        if self.eigenfaces:
            self.axes_ = Eigenfaces(self.dims).fit(raw / (np.abs(raw).max() or 1)).components_
        else:
            # The rounds magnify float32's rounding, which varies with a probe's place in the batch, into other answers.
            self.left_, self.values_, self.right_ = thin_svd(self.atoms_.astype(np.float64))

    def _code(self, probes: np.ndarray) -> np.ndarray:
        return self._solve(probes)[0]

    def _score(self, probes: np.ndarray) -> np.ndarray:
        return -self._solve(probes)[1]

    def _solve(self, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Codes, and each class's weighted residual."""
        solver = self._on_eigenfaces if self.eigenfaces else self._on_pixels
        return solver(unit_length(probes), self._weights(unit_length(probes - self.mean_)))

    def _weights(self, errors: np.ndarray) -> np.ndarray:
        squared, rank = errors**2, max(int(self.tau * errors.shape[1]) - 1, 0)
        squared *= 8 / (np.partition(squared, rank, axis=1)[:, [rank]] + 1e-20)
        return 1 / (1 + np.exp(np.minimum(squared - 8, 20)))

    def _on_eigenfaces(self, probes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        codes = np.empty((len(probes), len(self.atoms_)), probes.dtype)
        residuals = np.empty((len(probes), len(self.classes_)))
        ridge = self.lam * np.eye(len(self.axes_))
        owners = self._atom_classes() == np.arange(len(self.classes_))[:, None]
        for _ in range(min(self.rounds, EIGENFACE_ROUNDS)):
            for row, (probe, weight) in enumerate(zip(probes, weights, strict=True)):
                checkpoint()
                axes = self.axes_ * weight
                atoms, (target,) = (unit_length(rows @ axes.T) for rows in (self.atoms_, probe[None]))
                precise = atoms.astype(np.float64)
                codes[row] = precise @ cho_solve(cho_factor(precise.T @ precise + ridge), target)
                residuals[row] = np.linalg.norm(target - (owners * codes[row]) @ atoms, axis=1)
            weights = self._weights(probes - codes @ self.atoms_)
        return codes, residuals

    def _on_pixels(self, probes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probes, weights = probes.astype(np.float64), weights.astype(np.float64)
        fits = np.zeros((len(probes), len(self.values_)))  # Xα, on the atoms' orthonormal basis
        errors, active = probes.copy(), np.arange(len(probes))
        for _ in range(self.rounds):
            old = weights[active]
            fits[active] = self._descend(fits[active], errors, old**2)
            weights[active] = new = self._weights(errors)
            moving = (_dot(change := new - old, change) > SETTLED**2 * _dot(old, old))[:, 0]
            if not moving.any():
                break
            errors, active = errors[moving], active[moving]
        codes = (fits / self.values_) @ self.left_.T
        misses = (weights * (probes - codes[:, members] @ self.atoms_[members]) for members in self._class_slices())
        return codes, np.sqrt(np.hstack([_dot(miss, miss) for miss in misses]))

    def _descend(self, fits: np.ndarray, errors: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """Move `fits`, whose `errors` count by the weights' `squares`, to the ridge solution. Both change in place.

        Every probe has its own system. Instead of forming them, all probes take conjugate-gradient steps
        together, on the atoms' orthonormal basis, where the systems are well conditioned. Each stops on its own.
        """
        ridge, weighted = self.lam / self.values_**2, errors * squares
        cost = _dot(weighted, errors) + _dot(ridge * fits, fits)
        gradient = weighted @ self.right_.T - ridge * fits
        scale = 1 / (squares.mean(axis=1, keepdims=True) + ridge)
        direction, active = gradient * scale, np.arange(len(fits))
        size = _dot(gradient, direction)
        for _ in range(MAX_STEPS):
            checkpoint()
            move = direction @ self.right_
            curvature = (move * squares) @ self.right_.T + ridge * direction
            length = size / (_dot(direction, curvature) + 1e-30)
            fits[active] += length * direction
            move *= length
            errors[active if len(active) < len(errors) else slice(None)] -= move
            gradient -= length * curvature
            cost -= length * size
            size, last = _dot(gradient, gradient * scale), size
            direction = gradient * scale + size / (last + 1e-30) * direction
            if not (going := (size > self.tol**2 * np.abs(cost))[:, 0]).any():
                break
            if not going.all():
                state = active, squares, gradient, scale, direction, size, cost
                active, squares, gradient, scale, direction, size, cost = (each[going] for each in state)
        return fits
