"""Sparse representation classification."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from facecr_core.classifiers.base import CHUNK_BYTES
from facecr_core.classifiers.coding import CodingClassifier, thin_svd
from facecr_core.errors import require_positive
from facecr_core.steps.base import RATE, Cost, Load
from facecr_core.steps.parameters import parameter
from facecr_core.stopping import checkpoint

RELAXATION = 1.8
PENALTY = 40  # ADMM's ρ as a multiple of λ
CHECK_EVERY = 10

Pull = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(eq=False)
class SRC(CodingClassifier):
    """SRC (Wright, Yang, Ganesh, Sastry & Ma, PAMI 2009): the lasso ½‖y − Xα‖² + λ‖α‖₁, then the least residual.

    ADMM runs on all probes at once. Each probe leaves the batch when it has converged, so its code does not
    depend on the others. float32 samples are twice as fast, and precise enough.

    Parameters
    ----------
    lam : λ, for samples of unit length.
    identity : append an identity block to the dictionary, which absorbs occluded pixels. The residual is then
        taken after that error is removed. A projection would smear such pixels over every feature, so a method
        then leaves its projections out.
    tol : a probe has converged when ADMM's step is this small beside its code.
    """

    lam: float = parameter(5e-4, "Strength of the l1 penalty.", (5e-4, 5e-3, 0.05), 1e-4, 1)
    identity: bool = parameter(False, "For occlusion: lets some pixels be wrong, and skips any projection.")
    tol: float = 5e-4
    max_rounds: int = 5000

    def skips_projections(self) -> bool:
        return self.identity

    def cost(self, load: Load) -> Cost:
        memory, seconds = super().cost(load)
        columns, rounds = (load.train + load.width, 300) if self.identity else (load.train, 150)
        products = 2 * load.test * min(load.train, load.width) * columns * rounds * max(1, 5e-4 / self.lam) ** 0.5
        return Cost(memory + CHUNK_BYTES, seconds + products / RATE)

    def _precision(self, width: int) -> type:
        return np.float32

    def _fit(self) -> None:
        require_positive(lam=self.lam, tol=self.tol, max_rounds=self.max_rounds)
        super()._fit()
        self.left_, self.values_, self.right_ = thin_svd(self.atoms_)

    def _code(self, probes: np.ndarray) -> np.ndarray:
        return self._solve(probes)[:, : len(self.atoms_)]

    def _score(self, probes: np.ndarray) -> np.ndarray:
        codes, errors = np.hsplit(self._solve(probes), [len(self.atoms_)])
        return -self._residuals(probes - errors if self.identity else probes, codes)

    def _solve(self, probes: np.ndarray) -> np.ndarray:
        """Codes, followed by the identity block's coefficients if there is one."""
        rho = PENALTY * self.lam
        threshold = self.lam / rho
        tol = self.tol * min(1, self.lam / 5e-4)  # the objective shrinks with λ, and so must its error
        targets, pull = self._pull_of(probes, rho)
        columns = len(self.atoms_) + (probes.shape[1] if self.identity else 0)
        # One array carries ADMM's state: its part beyond ±threshold is the code, the rest is the scaled dual.
        state = np.zeros((len(probes), columns), probes.dtype)
        solution = np.empty_like(state)
        active = np.arange(len(probes))
        for done in range(1, self.max_rounds + 1):
            checkpoint()
            dual = state.clip(-threshold, threshold)
            anchor = state - dual
            anchor -= dual
            step = pull(anchor, targets)
            step -= dual
            step *= RELAXATION
            state += step
            if done % CHECK_EVERY == 0 or done == self.max_rounds:
                codes = state - state.clip(-threshold, threshold)
                solution[active] = codes
                moving = _lengths(step) > tol * _lengths(codes) + 1e-4 * threshold
                active, state, targets = active[moving], state[moving], targets[moving]
                if not len(active):
                    return solution
        warnings.warn(f"SRC stopped short on {len(active)} probes; raise max_rounds.", ConvergenceWarning, stacklevel=2)
        return solution

    def _pull_of(self, probes: np.ndarray, rho: float) -> tuple[np.ndarray, Pull]:
        """The move from an anchor to the minimum of ‖y − Bw‖² + ρ‖w − anchor‖², by Woodbury's identity.

        It is a function of the anchors and of what is returned first, which has a row for each probe.
        """
        count, left, values, right = len(self.atoms_), self.left_, self.values_, self.right_

        def with_identity(anchor: np.ndarray, targets: np.ndarray) -> np.ndarray:
            explained = (anchor[:, :count] @ left) * values
            rest = (targets - anchor[:, count:]) / (1 + rho)
            along = rest @ right.T
            gain = (along * (1 + rho) - explained) / (values**2 + 1 + rho)
            return np.hstack([(gain * values) @ left.T, rest + (gain - along) @ right])

        if self.identity:
            return probes, with_identity
        wanted, damped = (probes @ right.T) * (values / (values**2 + rho)), left * (values**2 / (values**2 + rho))
        if count > 2 * len(values):
            return wanted, lambda anchor, targets: (targets - anchor @ damped) @ left.T
        square = damped @ left.T  # with so few atoms, one product is less work than two
        return wanted @ left.T, lambda anchor, targets: targets - anchor @ square


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))
